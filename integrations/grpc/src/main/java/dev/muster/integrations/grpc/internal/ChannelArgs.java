package dev.muster.integrations.grpc.internal;

import dev.muster.discovery.Discovery;
import dev.muster.discovery.internal.provider.LibraryVersion;
import io.grpc.ManagedChannelBuilder;
import io.grpc.NameResolver;
import java.util.Optional;

/** What a channel's builder passes to its resolver. An older grpc-java has no way to pass anything. */
public final class ChannelArgs {
    private static final LibraryVersion MIN_VERSION =
            new LibraryVersion("grpc-java 1.70", "io.grpc.NameResolver$Args$Key");
    private static final boolean SUPPORTED = MIN_VERSION.isPresentFor(ChannelArgs.class);

    /** A class of its own, so that it is loaded only where grpc-java has such keys. */
    private static final class Keys {
        static final NameResolver.Args.Key<Discovery> REGISTRY = NameResolver.Args.Key.create("muster.registry");
        static final NameResolver.Args.Key<HostTable.Dns> DNS = NameResolver.Args.Key.create("muster.dns");
    }

    private ChannelArgs() {}

    public static void setRegistry(ManagedChannelBuilder<?> builder, Discovery registry) {
        MIN_VERSION.require(ChannelArgs.class, "GrpcChannels.resolveWith");
        builder.setNameResolverArg(Keys.REGISTRY, registry);
    }

    static ManagedChannelBuilder<?> setDns(ManagedChannelBuilder<?> builder, HostTable.Dns dns) {
        return builder.setNameResolverArg(Keys.DNS, dns);
    }

    /** The channel's own registry, in place of the default. */
    static Optional<Discovery> registry(NameResolver.Args args) {
        return SUPPORTED ? Optional.ofNullable(args.getArg(Keys.REGISTRY)) : Optional.empty();
    }

    /** The channel's own way to look up host names, in place of the JVM's. */
    static Optional<HostTable.Dns> dns(NameResolver.Args args) {
        return SUPPORTED ? Optional.ofNullable(args.getArg(Keys.DNS)) : Optional.empty();
    }
}
