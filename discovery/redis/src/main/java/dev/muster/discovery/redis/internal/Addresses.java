package dev.muster.discovery.redis.internal;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.internal.concurrent.Tasks;
import dev.muster.discovery.internal.net.Hosts;
import dev.muster.discovery.internal.net.ServerAddress;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.SocketAddressResolver;
import io.netty.resolver.AbstractAddressResolver;
import io.netty.resolver.AddressResolver;
import io.netty.resolver.AddressResolverGroup;
import io.netty.util.concurrent.EventExecutor;
import io.netty.util.concurrent.Promise;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.net.SocketAddress;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * Makes Lettuce dial the addresses that the JVM's resolver gives. By itself it would ask DNS through Netty, which knows nothing
 * of the system's other sources of names, and would try only a name's first address.
 */
final class Addresses {
    private Addresses() {}

    static ClientResources.Builder configure(ClientResources.Builder resources) {
        return resources.socketAddressResolver(new ByUri()).addressResolverGroup(new AnnouncedNames());
    }

    /** Every address of each server, as of now. Blocks, and throws if there is none. */
    static List<ServerAddress> resolve(List<Endpoint> servers) {
        List<ServerAddress> addresses = ServerAddress.resolve(servers);
        if (addresses.isEmpty()) {
            throw unresolved(servers.get(0));
        }
        return addresses;
    }

    static RedisConnectionException unresolved(Endpoint server) {
        return new RedisConnectionException("the name " + server.host() + " does not resolve");
    }

    /** The host for a {@link RedisURI} that leads to just this address: the IP address, after {@code NAME/} if it has one. */
    static String uriHost(ServerAddress address) {
        String name = address.server().host();
        return name.equals(address.host()) ? name : name + "/" + address.host();
    }

    /** Lettuce checks a certificate against the name that the socket address carries. */
    private static final class ByUri extends SocketAddressResolver {
        @Override
        public SocketAddress resolve(RedisURI uri) {
            String[] parts = uri.getHost().split("/", 2);
            if (parts.length == 1) {
                return InetSocketAddress.createUnresolved(parts[0], uri.getPort());
            }
            try {
                byte[] ip = InetAddress.getAllByName(parts[1])[0].getAddress();
                return new InetSocketAddress(
                        InetAddress.getByAddress(Hosts.certificateName(parts[0]), ip), uri.getPort());
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    /**
     * Lettuce itself dials the names that a cluster's nodes announce, and takes one address for each. Looking a name up blocks, so
     * it is done away from Netty's threads.
     */
    private static final class AnnouncedNames extends AddressResolverGroup<InetSocketAddress> {
        @Override
        protected AddressResolver<InetSocketAddress> newResolver(EventExecutor executor) {
            return new AbstractAddressResolver<>(executor, InetSocketAddress.class) {
                @Override
                protected boolean doIsResolved(InetSocketAddress address) {
                    return !address.isUnresolved();
                }

                @Override
                protected void doResolve(InetSocketAddress name, Promise<InetSocketAddress> result) {
                    Tasks.start("muster-redis-resolve", () -> {
                        try {
                            result.trySuccess(choose(name).socketAddress());
                        } catch (RuntimeException e) {
                            result.tryFailure(e);
                        }
                    });
                }

                @Override
                protected void doResolveAll(InetSocketAddress name, Promise<List<InetSocketAddress>> result) {
                    throw new UnsupportedOperationException("a client dials one address");
                }
            };
        }

        /** One that takes connections. The order is random, so that one that then stays silent is not chosen each time. */
        private static ServerAddress choose(InetSocketAddress name) {
            List<ServerAddress> addresses =
                    new ArrayList<>(Addresses.resolve(List.of(Endpoint.of(name.getHostString(), name.getPort()))));
            Collections.shuffle(addresses);
            return addresses.size() == 1
                    ? addresses.get(0)
                    : AddressRace.run(addresses, AnnouncedNames::probe, address -> {})
                            .address();
        }

        private static ServerAddress probe(ServerAddress address) {
            try (Socket socket = new Socket(Proxy.NO_PROXY)) {
                socket.connect(address.socketAddress(), (int) Redis.DEFAULT_TIMEOUT.toMillis());
                return address;
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}
