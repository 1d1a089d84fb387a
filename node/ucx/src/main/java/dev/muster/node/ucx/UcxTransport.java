package dev.muster.node.ucx;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.registry.Rules;
import dev.muster.node.runtime.internal.transport.Outboxes;
import dev.muster.node.spi.Transport;
import dev.muster.node.ucx.internal.UcxEndpoint;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;

/**
 * Builds the {@code ucx} transport, with which a node also pulls large payloads by RDMA. It needs UCX's native libraries on
 * Linux x86-64, and a network that is trusted: it neither encrypts nor authenticates.
 */
public final class UcxTransport {
    private UcxTransport() {}

    public static Builder builder() {
        return new Builder();
    }

    /** Settings for UCX. Those given here take precedence over its {@code UCX_} environment variables. */
    public static final class Builder {
        private final Map<String, String> settings = new HashMap<>();
        private long maxRegisteredBytes = Math.min(1 << 30, Runtime.getRuntime().maxMemory() / 2);
        private Duration grace = Outboxes.DEFAULT_GRACE;

        private Builder() {}

        /** The lanes that UCX may use, as in {@code UCX_TLS}, such as {@code "ib"} or {@code "tcp,cma"}; all by default. */
        public Builder lanes(String names) {
            return set("TLS", "the lanes", names);
        }

        /** The network devices that UCX may use, as in {@code UCX_NET_DEVICES}, such as {@code "mlx5_0:1"}; all by default. */
        public Builder devices(String names) {
            return set("NET_DEVICES", "the devices", names);
        }

        private Builder set(String key, String what, String names) {
            if (!names.matches("[!-~]{1,1024}")) {
                throw new MalformedException(what + " must be names with commas between them, and no spaces");
            }
            settings.put(key, names);
            return this;
        }

        /**
         * Lets messages between nodes on one host go through the {@code sysv} lane's shared memory, if both allow it. Off by
         * default, because a sender that is killed while it writes can block that queue for all the receiver's peers.
         */
        public Builder sharedMemoryQueues(boolean allowed) {
            settings.put("SYSV_ERROR_HANDLING", allowed ? "y" : "n");
            return this;
        }

        /**
         * Bounds the direct memory that is registered for RDMA, beyond which payloads go in chunks. By default 1 GiB, or half
         * of the JVM's largest heap if that is less. With 0, UCX's access to remote memory is off altogether.
         */
        public Builder maxRegisteredBytes(long bytes) {
            if (bytes < 0) {
                throw new MalformedException("maxRegisteredBytes must not be negative");
            }
            maxRegisteredBytes = bytes;
            return this;
        }

        /** How long the shutdown goes on writing what is queued; 1 s by default. */
        public Builder teardownGrace(Duration grace) {
            this.grace = Rules.checkNotNegative("the grace", grace);
            return this;
        }

        /** Loads nothing native. If UCX is missing, the start of the node says so. */
        public Transport build() {
            return new UcxEndpoint(Map.copyOf(settings), maxRegisteredBytes, grace);
        }
    }
}
