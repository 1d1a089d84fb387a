package dev.muster.node.quic;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.registry.Rules;
import dev.muster.node.quic.internal.QuicEndpoint;
import dev.muster.node.runtime.internal.transport.IpListener;
import dev.muster.node.spi.Transport;
import java.time.Duration;

/** Builds the {@code quic} transport. Its certificate is made at each start, and peers know it by the fingerprint in its address. */
public final class QuicTransport {
    private static final int MAX_PORTS = 16;

    private QuicTransport() {}

    public static Builder builder() {
        return new Builder();
    }

    /** Settings for QUIC. What is advertised is chosen as for TCP. */
    public static final class Builder {
        private IpListener listener = IpListener.ANYWHERE;
        private Duration grace = Duration.ofSeconds(2);
        private int udpPorts = 1;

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

        /** How long the shutdown goes on writing what is queued, and waits for peers to have it; 2 s by default. */
        public Builder teardownGrace(Duration grace) {
            this.grace = Rules.checkNotNegative("the grace", grace);
            return this;
        }

        /** How many UDP ports to listen on, so that peers' connections spread over the cores; 1 by default, and up to 16. The others follow a port that is set. */
        public Builder udpPorts(int count) {
            if (count < 1 || count > MAX_PORTS) {
                throw new MalformedException("udpPorts must be from 1 to " + MAX_PORTS);
            }
            udpPorts = count;
            return this;
        }

        public Transport build() {
            if (udpPorts > 1
                    && listener.advertising().port() != 0
                    && listener.bind().getPort() == 0) {
                throw new MalformedException("to map several UDP ports to advertised ones, bind a port that is set");
            }
            Rules.checkPort(
                    Math.max(listener.bind().getPort(), listener.advertising().port()) + udpPorts - 1);
            return new QuicEndpoint(listener, udpPorts, grace);
        }
    }
}
