package dev.muster.node.internal;

import org.jspecify.annotations.Nullable;

/** One network interface that a transport listens on. The name may be empty. */
public record ListenAddress(
        String interfaceName,
        String ip,
        int port,
        int prefixLength,
        @Nullable Integer numaNode) {
    /** One host, on no known interface or subnet. */
    public static ListenAddress of(String host, int port) {
        return new ListenAddress("", host, port, host.contains(":") ? 128 : 32, null);
    }
}
