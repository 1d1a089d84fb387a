package dev.muster.node.runtime;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.internal.registry.Rules;
import dev.muster.node.runtime.internal.socket.SocketTransport;
import dev.muster.node.runtime.internal.socket.TcpSockets;
import dev.muster.node.runtime.internal.socket.TcpStreams;
import dev.muster.node.runtime.internal.transport.IpListener;
import dev.muster.node.runtime.internal.transport.Outboxes;
import dev.muster.node.spi.StreamTransport;
import dev.muster.node.spi.Transport;
import java.time.Duration;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/** Builds the {@code tcp} and {@code tcp-stream} transports. */
public final class TcpTransport {
    private TcpTransport() {}

    public static Builder builder() {
        return new Builder();
    }

    /** Settings for TCP. What is advertised is, in this order: what was set, the bind address, or a chosen interface's. */
    public static final class Builder {
        private IpListener listener = IpListener.ANYWHERE;
        private @Nullable SSLContext tls;
        private boolean mutual;
        private Duration grace = Outboxes.DEFAULT_GRACE;

        private Builder() {}

        /** An IP address and a port, where 0 picks a free one; a free port of every interface by default. */
        public Builder bind(String address, int port) {
            listener = listener.boundTo(address, port);
            return this;
        }

        /** What peers dial: {@code HOST}, or {@code HOST:PORT} if the port is mapped to another. */
        public Builder advertise(String address) {
            listener = listener.advertising(address);
            return this;
        }

        /** Advertises the address on this interface, such as {@code eth0}, or in this range, such as {@code 10.0.0.0/8}. */
        public Builder advertiseNetwork(String interfaceOrCidr) {
            listener = listener.advertisingNetwork(interfaceOrCidr);
            return this;
        }

        /** TLS on every connection, in and out. A peer's certificate must name the host that it advertises. */
        public Builder tls(SSLContext context) {
            tls = requireNonNull(context);
            mutual = false;
            return this;
        }

        /** As {@link #tls}, and whoever connects must show a trusted certificate too. */
        public Builder mutualTls(SSLContext context) {
            tls(context).mutual = true;
            return this;
        }

        /** How long the shutdown goes on writing what is queued; 1 s by default. */
        public Builder teardownGrace(Duration grace) {
            this.grace = Rules.checkNotNegative("the grace", grace);
            return this;
        }

        public Transport build() {
            return new SocketTransport(kind(), grace);
        }

        /** The {@code tcp-stream} transport, which has a listener of its own and a connection for each stream. */
        public StreamTransport buildForStreams() {
            return new TcpStreams(kind());
        }

        private TcpSockets kind() {
            return new TcpSockets(listener, tls, mutual);
        }
    }
}
