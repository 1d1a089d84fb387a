package dev.muster.node.zmq.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.discovery.internal.net.Hosts;
import dev.muster.node.internal.ListenAddress;
import dev.muster.node.runtime.internal.socket.Handshake;
import dev.muster.node.runtime.internal.socket.IpSockets;
import dev.muster.node.runtime.internal.transport.FrameFormat;
import dev.muster.node.runtime.internal.transport.IpListener;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import org.jspecify.annotations.Nullable;

/** TCP sockets that speak as a ROUTER when they were accepted, and as a DEALER when they dialled. */
public record ZmqSockets(IpListener listener) implements IpSockets {
    @Override
    public String key() {
        return "zmq";
    }

    @Override
    public byte[] entry(SocketAddress bound) throws IOException {
        ListenAddress chosen = listener.advertised(((InetSocketAddress) bound).getPort());
        return ("tcp://" + Hosts.address(chosen.ip(), chosen.port())).getBytes(UTF_8);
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
