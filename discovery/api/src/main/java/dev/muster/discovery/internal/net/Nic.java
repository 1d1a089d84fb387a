package dev.muster.discovery.internal.net;

import java.math.BigInteger;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** One address of one network interface. */
public record Nic(String name, InetAddress address) {
    private static final Pattern LOCAL_BRIDGE =
            Pattern.compile("(docker|br-|veth|virbr|cni|flannel|cali|vmnet|vboxnet|podman).*");

    /** The addresses of the interfaces that are up. Link-local addresses are left out: they mean nothing to another machine. */
    public static List<Nic> ofThisMachine() {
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

    /** Lower is likelier to be reachable from other machines. */
    int rank() {
        int kind = address.isLoopbackAddress() ? 4 : LOCAL_BRIDGE.matcher(name).matches() ? 2 : 0;
        return kind + (address instanceof Inet6Address ? 1 : 0);
    }

    public boolean isIn(InetAddress network, int prefixLength) {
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
        return Hosts.canonical(address.getHostAddress().replaceFirst("%.*", ""));
    }
}
