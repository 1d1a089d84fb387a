package dev.muster.integrations.grpc.internal;

import static java.util.Objects.requireNonNullElseGet;

import dev.muster.discovery.Discovery;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.Rules;
import dev.muster.discovery.internal.Text;
import io.grpc.NameResolver;
import io.grpc.NameResolverProvider;
import java.net.InetAddress;
import java.net.URI;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Gives gRPC the scheme {@code muster}. */
public final class ResolverProvider extends NameResolverProvider {
    /** A channel's own registry, in place of the default. */
    public static final NameResolver.Args.Key<Discovery> REGISTRY = NameResolver.Args.Key.create("muster.registry");

    /** A channel's own way to look up host names, in place of the JVM's. */
    static final NameResolver.Args.Key<HostTable.Dns> DNS = NameResolver.Args.Key.create("muster.dns");

    private static final String SCHEME = "muster";

    @Override
    public @Nullable NameResolver newNameResolver(URI target, NameResolver.Args args) {
        if (!SCHEME.equalsIgnoreCase(target.getScheme())) {
            return null;
        }
        String service = service(target);
        Discovery registry = requireNonNullElseGet(args.getArg(REGISTRY), DefaultRegistry::get);
        HostTable.Dns dns = args.getArg(DNS);
        return new Resolver(
                registry, service, args, dns != null ? dns : host -> List.of(InetAddress.getAllByName(host)));
    }

    private static String service(URI target) {
        String path = target.getPath();
        if (target.getRawAuthority() != null || target.getRawFragment() != null || path == null || path.isEmpty()) {
            throw new MalformedException("a Muster target is muster:///SERVICE, with three slashes");
        }
        if (target.getRawQuery() != null) {
            throw new MalformedException("unknown parameter "
                    + Text.quote(target.getRawQuery().split("[=&]", 2)[0]) + ": muster:///SERVICE takes none");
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

    /** The lowest, since the highest priority takes the targets that have no scheme. */
    @Override
    protected int priority() {
        return 0;
    }
}
