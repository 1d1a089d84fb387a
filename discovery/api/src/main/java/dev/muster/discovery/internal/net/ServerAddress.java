package dev.muster.discovery.internal.net;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.internal.concurrent.Tasks;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;

/**
 * One way to reach a server.
 *
 * @param server as the user named it, which is what its certificate must list
 * @param host what to dial: one of the server's IP addresses, or its name
 */
public record ServerAddress(Endpoint server, String host) {
    private static final int MAX_ADDRESSES = 32;
    private static final Duration LOOKUP_TIMEOUT = Duration.ofSeconds(5);

    /** Leaves the choice among the name's addresses to whatever dials it. */
    public static ServerAddress byName(Endpoint server) {
        return new ServerAddress(server, server.host());
    }

    /**
     * Every IP address of each server, in the resolver's order. A name that does not resolve in time adds none. Blocks,
     * and an interrupt stays set.
     */
    public static List<ServerAddress> resolve(List<Endpoint> servers) {
        return servers.stream().flatMap(server -> resolve(server).stream()).toList();
    }

    public static List<ServerAddress> resolve(Endpoint server) {
        if (Hosts.literal(server.host()).isPresent()) {
            return List.of(byName(server));
        }
        try {
            return Arrays.stream(Tasks.callWithin(LOOKUP_TIMEOUT, () -> InetAddress.getAllByName(server.host())))
                    .map(ip -> new ServerAddress(server, Hosts.canonical(ip.getHostAddress())))
                    .distinct()
                    .limit(MAX_ADDRESSES)
                    .toList();
        } catch (ExecutionException | TimeoutException unresolved) {
            return List.of();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return List.of();
        }
    }

    public int port() {
        return server.port();
    }

    /** Another port of the same machine. */
    public ServerAddress withPort(int port) {
        return new ServerAddress(Endpoint.of(server.host(), port), host);
    }

    /** Blocks if the host is a name. */
    public InetSocketAddress socketAddress() {
        return new InetSocketAddress(host, port());
    }

    @Override
    public String toString() {
        return host.equals(server.host()) ? server.address() : server.address() + " (" + host + ")";
    }
}
