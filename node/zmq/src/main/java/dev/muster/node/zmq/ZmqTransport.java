package dev.muster.node.zmq;

import dev.muster.discovery.internal.registry.Rules;
import dev.muster.node.runtime.internal.socket.SocketTransport;
import dev.muster.node.runtime.internal.transport.IpListener;
import dev.muster.node.runtime.internal.transport.Outboxes;
import dev.muster.node.spi.Transport;
import dev.muster.node.zmq.internal.ZmqSockets;
import java.time.Duration;

/** Builds the {@code zmq} transport, over ZeroMQ's TCP and in plain text. */
public final class ZmqTransport {
    private ZmqTransport() {}

    public static Builder builder() {
        return new Builder();
    }

    /** Settings for ZeroMQ. What is advertised is chosen as for TCP. */
    public static final class Builder {
        private IpListener listener = IpListener.ANYWHERE;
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

        /** Advertises the address on this interface, or in this CIDR range. */
        public Builder advertiseNetwork(String interfaceOrCidr) {
            listener = listener.advertisingNetwork(interfaceOrCidr);
            return this;
        }

        /** How long the shutdown goes on writing what is queued; 1 s by default. */
        public Builder teardownGrace(Duration grace) {
            this.grace = Rules.checkNotNegative("the grace", grace);
            return this;
        }

        public Transport build() {
            return new SocketTransport(new ZmqSockets(listener), grace);
        }
    }
}
