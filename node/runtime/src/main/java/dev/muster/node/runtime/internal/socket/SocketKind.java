package dev.muster.node.runtime.internal.socket;

import io.netty.channel.Channel;
import io.netty.channel.ServerChannel;
import io.netty.handler.ssl.SslHandler;
import java.io.IOException;
import java.net.SocketAddress;
import java.util.List;
import javax.net.ssl.SSLSession;
import org.jspecify.annotations.Nullable;

/** What differs between TCP and Unix sockets. {@code epoll} says whether the native transport is in use. */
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

    /** Null for plain text. {@code remote} is null for a connection that was accepted. */
    default @Nullable SslHandler secure(@Nullable SocketAddress remote) {
        return null;
    }

    /** Throws if the certificate of a handshake with {@code remote} is another host's. */
    default void checkHost(SSLSession session, SocketAddress remote) throws IOException {}

    /** Tidies up after a listener that was bound. */
    default void closed() throws IOException {}
}
