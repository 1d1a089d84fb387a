package dev.muster.node.runtime.internal;

import dev.muster.discovery.internal.provider.LibraryVersion;
import java.util.List;

/** The libraries of which an application may have pinned a version that is too old for a node. */
public final class NodeLibraries {
    private static final List<LibraryVersion> LEAST = List.of(
            new LibraryVersion("Netty 4.2", "io.netty.channel.MultiThreadIoEventLoopGroup"),
            new LibraryVersion("SLF4J 2.0", "org.slf4j.spi.LoggingEventBuilder"));

    private NodeLibraries() {}

    public static void require() {
        LEAST.forEach(version -> version.require(NodeLibraries.class, "a node"));
    }
}
