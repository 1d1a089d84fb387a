package dev.muster.integrations.grpc.internal;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.provider.LibraryVersion;
import dev.muster.discovery.internal.registry.Rules;
import dev.muster.discovery.internal.text.Text;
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

    @Override
    public @Nullable NameResolver newNameResolver(URI target, NameResolver.Args args) {
        if (!SCHEME.equalsIgnoreCase(target.getScheme())) {
            return null;
        }
        if (target.isOpaque() && target.getRawSchemeSpecificPart().matches("[0-9]+")) {
            return forHostAndPort(target, args);
        }
        MIN_VERSION.require(ResolverProvider.class, "a muster:///SERVICE target");
        String service = service(target);
        return new Resolver(
                ChannelArgs.registry(args).orElseGet(DefaultRegistry::get),
                service,
                args,
                ChannelArgs.dns(args).orElse(host -> List.of(InetAddress.getAllByName(host))));
    }

    /** gRPC reads {@code muster:50051} as a URI with this scheme, but it is a port of a host named {@code muster}. */
    private static @Nullable NameResolver forHostAndPort(URI target, NameResolver.Args args) {
        NameResolver.Factory resolvers =
                NameResolverRegistry.getDefaultRegistry().asFactory();
        return resolvers.newNameResolver(URI.create(resolvers.getDefaultScheme() + ":///" + target), args);
    }

    /** No message shows the target, since a registry's URI and its password may have been put there by mistake. */
    private static String service(URI target) {
        String path = target.getPath();
        if (target.getRawAuthority() != null || target.getRawFragment() != null || path == null || path.isEmpty()) {
            throw new MalformedException("a Muster target is muster:///SERVICE, with three slashes");
        }
        if (path.contains(":") || path.contains("@")) {
            throw new MalformedException(
                    "a Muster target is muster:///SERVICE, with no host or port. If the target had no"
                            + " scheme, gRPC has lost its DNS resolver: a shaded jar must merge the files in META-INF/services");
        }
        String query = target.getRawQuery();
        if (query != null) {
            String name = query.matches("\\w+=.*") ? " " + Text.quote(query.substring(0, query.indexOf('='))) : "";
            throw new MalformedException("unknown parameter" + name + ": muster:///SERVICE takes none");
        }
        return Rules.checkService(path.substring(1));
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
