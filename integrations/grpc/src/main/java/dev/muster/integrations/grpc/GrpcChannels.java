package dev.muster.integrations.grpc;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.Discovery;
import dev.muster.integrations.grpc.internal.ChannelArgs;
import io.grpc.ManagedChannelBuilder;

/** For a {@code muster:///service} channel that should not use the process's default registry. */
public final class GrpcChannels {
    private GrpcChannels() {}

    /**
     * Has the builder's channels look in {@code registry}, which must stay open as long as they do. Returns the builder.
     *
     * @throws IllegalStateException if grpc-java is older than 1.70
     */
    public static <B extends ManagedChannelBuilder<?>> B resolveWith(Discovery registry, B builder) {
        ChannelArgs.setRegistry(builder, requireNonNull(registry));
        return builder;
    }
}
