package dev.muster.node.zmq.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.discovery.internal.net.Hosts;
import dev.muster.node.internal.ListenAddress;
import dev.muster.node.runtime.internal.socket.Handshake;
import dev.muster.node.runtime.internal.socket.SocketKind;
import dev.muster.node.runtime.internal.socket.TcpSockets;
import dev.muster.node.runtime.internal.transport.FrameFormat;
import dev.muster.node.runtime.internal.transport.PeerAddresses;
import io.netty.channel.Channel;
import io.netty.channel.ServerChannel;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** TCP sockets that speak as a ROUTER when they were accepted, and as a DEALER when they dialled. */
public record ZmqSockets(TcpSockets tcp) implements SocketKind {
    @Override
    public String key() {
        return "zmq";
    }

    @Override
    public ServerChannel newListener(boolean epoll) {
        return tcp.newListener(epoll);
    }

    @Override
    public Channel newSocket(boolean epoll) {
        return tcp.newSocket(epoll);
    }

    @Override
    public SocketAddress bindAddress(boolean epoll) {
        return tcp.bindAddress(epoll);
    }

    @Override
    public byte[] entry(SocketAddress bound) throws IOException {
        ListenAddress chosen = tcp.listener().advertised(((InetSocketAddress) bound).getPort());
        return ("tcp://" + Hosts.address(chosen.ip(), chosen.port())).getBytes(UTF_8);
    }

    @Override
    public boolean canReach(byte[] entry) {
        return PeerAddresses.canDial(key(), entry);
    }

    @Override
    public List<SocketAddress> resolve(byte[] entry, boolean epoll) throws IOException {
        return List.copyOf(PeerAddresses.resolve(key(), entry));
    }

    @Override
    public FrameFormat format() {
        return new ZmtpFormat();
    }

    @Override
    public Handshake handshake(@Nullable SocketAddress remote) {
        ZmtpHandshake handler = new ZmtpHandshake(remote == null ? ZmtpHandshake.ROUTER : ZmtpHandshake.DEALER);
        return new Handshake(handler, handler.done);
    }
}
