package dev.muster.integrations.grpc.internal;

import dev.muster.discovery.internal.provider.LibraryVersion;
import io.grpc.NameResolver;
import io.grpc.NameResolverProvider;
import io.grpc.NameResolverRegistry;
import java.net.InetAddress;
import java.net.URI;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Gives gRPC the scheme {@code muster}. gRPC loads this class before it builds any channel, so loading it must need nothing
 * that an old grpc-java lacks.
 */
public final class ResolverProvider extends NameResolverProvider {
    private static final String SCHEME = "muster";
    private static final LibraryVersion MIN_VERSION =
            new LibraryVersion("grpc-java 1.34", "io.grpc.ChannelCredentials");

    public ResolverProvider() {
        if (MIN_VERSION.isPresentFor(ResolverProvider.class)) {
            StockPolicy.install();
        }
    }

    @Override
    public @Nullable NameResolver newNameResolver(URI target, NameResolver.Args args) {
        if (!SCHEME.equalsIgnoreCase(target.getScheme())) {
            return null;
        }
        if (target.isOpaque() && target.getRawSchemeSpecificPart().matches("[0-9]+")) {
            return forHostAndPort(target, args);
        }
        MIN_VERSION.require(ResolverProvider.class, "a muster:///SERVICE target");
        Target parsed = Target.parse(target);
        return new Resolver(
                ChannelArgs.registry(args).orElseGet(DefaultRegistry::get),
                parsed,
                args,
                ChannelArgs.dns(args).orElse(host -> List.of(InetAddress.getAllByName(host))));
    }

    /** gRPC reads {@code muster:50051} as a URI with this scheme, but it is a port of a host named {@code muster}. */
    private static @Nullable NameResolver forHostAndPort(URI target, NameResolver.Args args) {
        NameResolver.Factory resolvers =
                NameResolverRegistry.getDefaultRegistry().asFactory();
        return resolvers.newNameResolver(URI.create(resolvers.getDefaultScheme() + ":///" + target), args);
    }

    @Override
    public String getDefaultScheme() {
        return SCHEME;
    }

    @Override
    protected boolean isAvailable() {
        return true;
    }

    /** This is the lowest priority, because the highest takes the targets that have no scheme. */
    @Override
    protected int priority() {
        return 0;
    }
}
