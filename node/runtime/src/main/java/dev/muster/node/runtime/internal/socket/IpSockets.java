package dev.muster.node.runtime.internal.socket;

import dev.muster.node.runtime.internal.transport.IpListener;
import dev.muster.node.runtime.internal.transport.PeerAddresses;
import io.netty.channel.Channel;
import io.netty.channel.ServerChannel;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import java.io.IOException;
import java.net.SocketAddress;
import java.util.List;

/** TCP sockets, whatever is spoken on them. */
public interface IpSockets extends SocketKind {
    IpListener listener();

    @Override
    default ServerChannel newListener(boolean epoll) {
        return epoll ? new EpollServerSocketChannel() : new NioServerSocketChannel();
    }

    @Override
    default Channel newSocket(boolean epoll) {
        return epoll ? new EpollSocketChannel() : new NioSocketChannel();
    }

    @Override
    default SocketAddress bindAddress(boolean epoll) {
        return listener().bind();
    }

    @Override
    default boolean canReach(byte[] entry) {
        return PeerAddresses.canDial(key(), entry);
    }

    @Override
    default List<SocketAddress> resolve(byte[] entry, boolean epoll) throws IOException {
        return List.copyOf(PeerAddresses.resolve(key(), entry));
    }
}
