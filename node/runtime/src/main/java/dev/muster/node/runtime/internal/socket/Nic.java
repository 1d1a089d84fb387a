package dev.muster.node.runtime.internal.socket;

import dev.muster.discovery.internal.Hosts;
import dev.muster.node.internal.ListenAddress;
import java.math.BigInteger;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** One address of one network interface. */
record Nic(String name, InetAddress address) {
    private static final Pattern LOCAL_BRIDGE =
            Pattern.compile("(docker|br-|veth|virbr|cni|flannel|cali|vmnet|vboxnet|podman).*");

    /** Those that are up. Link-local addresses are left out: they mean nothing to another machine. */
    static List<Nic> ofThisMachine() {
        try {
            List<Nic> all = new ArrayList<>();
            for (NetworkInterface nic : NetworkInterface.networkInterfaces().toList()) {
                if (nic.isUp()) {
                    nic.inetAddresses()
                            .filter(address -> !address.isLinkLocalAddress())
                            .forEach(address -> all.add(new Nic(nic.getName(), address)));
                }
            }
            return all;
        } catch (SocketException none) {
            return List.of();
        }
    }

    /** The peer's address that shares a subnet with this machine, else its first beyond loopback, else its first. */
    static ListenAddress nearest(List<ListenAddress> offered, List<Nic> own) {
        Predicate<ListenAddress> shared = listen -> Hosts.literal(listen.ip())
                .filter(ip -> own.stream().anyMatch(nic -> nic.isIn(ip, listen.prefixLength())))
                .isPresent();
        return offered.stream()
                .min(Comparator.comparingInt(listen -> Hosts.isLoopback(listen.ip()) ? 2 : shared.test(listen) ? 0 : 1))
                .orElseThrow();
    }

    /** Lower is likelier to be reachable from other machines. */
    int rank() {
        int kind = address.isLoopbackAddress() ? 4 : LOCAL_BRIDGE.matcher(name).matches() ? 2 : 0;
        return kind + (address instanceof Inet6Address ? 1 : 0);
    }

    boolean isIn(InetAddress network, int prefixLength) {
        int hostBits = Math.max(0, 8 * address.getAddress().length - prefixLength);
        return network.getAddress().length == address.getAddress().length
                && new BigInteger(1, address.getAddress())
                                .xor(new BigInteger(1, network.getAddress()))
                                .shiftRight(hostBits)
                                .signum()
                        == 0;
    }

    /** Without a zone, which is this machine's alone. */
    String ip() {
        return address.getHostAddress().replaceFirst("%.*", "");
    }
}
