package dev.muster.node.runtime.internal.socket;

import dev.muster.node.runtime.internal.transport.FrameFormat;
import io.netty.channel.Channel;
import io.netty.channel.ServerChannel;
import java.io.IOException;
import java.net.SocketAddress;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What differs between the transports on stream sockets. {@code epoll} says whether the native transport is in use. */
public interface SocketKind {
    String key();

    ServerChannel newListener(boolean epoll);

    Channel newSocket(boolean epoll);

    SocketAddress bindAddress(boolean epoll) throws IOException;

    /** The entry to advertise, once bound. */
    byte[] entry(SocketAddress bound) throws IOException;

    boolean canReach(byte[] entry);

    /** The peer's addresses, the likeliest first. May block on DNS. */
    List<SocketAddress> resolve(byte[] entry, boolean epoll) throws IOException;

    default boolean isSecure() {
        return false;
    }

    default FrameFormat format() {
        return FrameFormat.STANDARD;
    }

    /** Null if it has none. {@code remote} is null for a connection that was accepted. */
    default @Nullable Handshake handshake(@Nullable SocketAddress remote) {
        return null;
    }

    /** Throws if a handshake with {@code remote} that succeeded was with another host. */
    default void checkHost(Channel dialled, SocketAddress remote) throws IOException {}

    /** Tidies up after a listener that was bound. */
    default void closed() throws IOException {}
}
