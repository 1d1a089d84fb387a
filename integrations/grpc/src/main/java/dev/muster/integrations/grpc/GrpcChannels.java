package dev.muster.integrations.grpc;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.Discovery;
import dev.muster.integrations.grpc.internal.ResolverProvider;
import io.grpc.ManagedChannelBuilder;

/** For a {@code muster:///service} channel that should not use the process's default registry. */
public final class GrpcChannels {
    private GrpcChannels() {}

    /** Has the builder's channels look in {@code registry}, which must stay open as long as they do. Returns the builder. */
    public static <B extends ManagedChannelBuilder<?>> B resolveWith(Discovery registry, B builder) {
        builder.setNameResolverArg(ResolverProvider.REGISTRY, requireNonNull(registry));
        return builder;
    }
}
