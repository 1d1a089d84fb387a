package dev.muster.node.runtime.internal.transport;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.net.Hosts;
import dev.muster.discovery.internal.net.Nic;
import dev.muster.discovery.internal.net.ServerAddress;
import dev.muster.node.internal.ListenAddress;
import dev.muster.node.internal.Peers;
import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;

/** Turns a peer's entry for an IP transport into the addresses to dial. */
public final class PeerAddresses {
    private static final int MAX_ADDRESSES = 32;

    private PeerAddresses() {}

    /** Asks no resolver. */
    public static boolean canDial(String key, byte[] entry) {
        return !listed(key, entry).isEmpty();
    }

    private static List<ListenAddress> listed(String key, byte[] entry) {
        return Peers.listenAddresses(key, entry).stream()
                .filter(listen -> isHost(listen.ip()))
                .toList();
    }

    /** A name that DNS does not allow, such as {@code web-}, still counts, since a hosts file can hold it. */
    private static boolean isHost(String text) {
        try {
            Hosts.canonical(text);
            return true;
        } catch (MalformedException e) {
            return false;
        }
    }

    /**
     * At least one address, the likeliest first. One that came from a name has it as its host string. Blocks on the
     * resolver, which is asked each time.
     */
    public static List<InetSocketAddress> resolve(String key, byte[] entry) throws IOException {
        List<ListenAddress> listed = listed(key, entry);
        if (listed.isEmpty()) {
            throw new IOException("its " + key + " entry has no address to dial");
        }
        List<Endpoint> hosts = (listed.size() == 1 ? listed : rank(listed, Nic.ofThisMachine()))
                .stream()
                        .limit(MAX_ADDRESSES)
                        .map(listen -> Endpoint.of(listen.ip(), listen.port()))
                        .toList();
        List<InetSocketAddress> addresses = new ArrayList<>();
        for (ServerAddress resolved : ServerAddress.resolve(hosts)) {
            InetSocketAddress address = resolved.socketAddress();
            if (!address.isUnresolved()) {
                addresses.add(named(address, resolved.server().host()));
            }
        }
        if (addresses.isEmpty()) {
            throw new UnknownHostException("unknown host " + hosts.getFirst().host());
        }
        return addresses.stream().distinct().limit(MAX_ADDRESSES).toList();
    }

    private static InetSocketAddress named(InetSocketAddress address, String host) throws UnknownHostException {
        if (Hosts.literal(host).isPresent()) {
            return address;
        }
        InetAddress ip = address.getAddress();
        return new InetSocketAddress(
                ip instanceof Inet6Address v6 && v6.getScopeId() != 0
                        ? Inet6Address.getByAddress(host, ip.getAddress(), v6.getScopeId())
                        : InetAddress.getByAddress(host, ip.getAddress()),
                address.getPort());
    }

    /**
     * Those on a subnet of this machine, then the others, then loopback. If the best is on another machine, this machine's own
     * are left out: both may have the same loopback or bridge address, and some other program would answer here.
     */
    public static List<ListenAddress> rank(List<ListenAddress> listed, List<Nic> own) {
        Predicate<ListenAddress> isNear = listen -> Hosts.literal(listen.ip())
                .filter(ip -> own.stream().anyMatch(nic -> nic.isIn(ip, listen.prefixLength())))
                .isPresent();
        Predicate<ListenAddress> isHere = listen -> Hosts.literal(listen.ip())
                .filter(ip -> ip.isLoopbackAddress()
                        || own.stream().anyMatch(nic -> nic.address().equals(ip)))
                .isPresent();
        List<ListenAddress> ranked = listed.stream()
                .sorted(Comparator.comparingInt(
                        listen -> Hosts.isLoopback(listen.ip()) ? 2 : isNear.test(listen) ? 0 : 1))
                .toList();
        return isHere.test(ranked.getFirst())
                ? ranked
                : ranked.stream().filter(isHere.negate()).toList();
    }
}
