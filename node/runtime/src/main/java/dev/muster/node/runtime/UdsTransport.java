package dev.muster.node.runtime;

import dev.muster.discovery.internal.registry.Rules;
import dev.muster.node.runtime.internal.socket.SocketTransport;
import dev.muster.node.runtime.internal.socket.UnixSockets;
import dev.muster.node.runtime.internal.transport.Outboxes;
import dev.muster.node.spi.Transport;
import java.nio.file.Path;
import java.time.Duration;

/** Builds the {@code uds} transport, over a Unix domain socket. */
public final class UdsTransport {
    private UdsTransport() {}

    /** A socket that a dead process left at the path is replaced. Anything else there is an error. */
    public static Builder builder(Path socket) {
        return new Builder(socket.toAbsolutePath());
    }

    /** Settings for a Unix domain socket. */
    public static final class Builder {
        private final Path socket;
        private Duration grace = Outboxes.DEFAULT_GRACE;

        private Builder(Path socket) {
            this.socket = socket;
        }

        /** How long the shutdown goes on writing what is queued; 1 s by default. */
        public Builder teardownGrace(Duration grace) {
            this.grace = Rules.checkNotNegative("the grace", grace);
            return this;
        }

        public Transport build() {
            return new SocketTransport(new UnixSockets(socket), grace);
        }
    }
}
