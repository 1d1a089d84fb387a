package dev.muster.hub.server.spi;

import dev.muster.discovery.Endpoint;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.node.InstanceId;
import dev.muster.node.PeerInfo;
import dev.muster.node.WorkerAddress;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * One registration: an instance id, a TTL, its endpoint in each service, and an address if it is a peer. Immutable.
 *
 * <p>It holds digests and never a secret, so a copy of the store gives no authority. A digest
 * is SHA-256 of a UUID's 16 bytes, in lower-case hex.
 */
public final class StoreRecord {
    private final InstanceId instanceId;
    private final String namespace;
    private final @Nullable PeerInfo peer;
    private final UUID op;
    private final Duration ttl;
    private final @Nullable UUID epoch;
    private final @Nullable String acceptedDigest;
    private final @Nullable String pendingDigest;
    private final @Nullable String attemptDigest;
    private final long attempt;
    private final Map<String, String> extensions;
    private final Map<String, Endpoint> services;
    private final boolean pinned;
    private final @Nullable String plainId;

    private StoreRecord(Builder builder) {
        instanceId = builder.instanceId;
        namespace = builder.namespace;
        peer = builder.address == null || builder.address.equals(WorkerAddress.EMPTY)
                ? null
                : PeerInfo.of(instanceId, builder.address);
        op = builder.op;
        ttl = builder.ttl;
        epoch = builder.epoch;
        acceptedDigest = builder.acceptedDigest;
        pendingDigest = builder.pendingDigest;
        attemptDigest = builder.attemptDigest;
        attempt = builder.attempt;
        extensions = builder.extensions;
        services = builder.services;
        pinned = builder.pinned;
        plainId = builder.plainId;
    }

    public static Builder builder(InstanceId instanceId, UUID op, Duration ttl) {
        return new Builder(instanceId, op, ttl);
    }

    /** Starts with the id and the address of a peer. */
    public static Builder builder(PeerInfo peer, UUID op, Duration ttl) {
        return builder(peer.instanceId(), op, ttl).address(peer.address());
    }

    public Builder toBuilder() {
        return builder(instanceId, op, ttl)
                .namespace(namespace)
                .address(address().orElse(null))
                .epoch(epoch)
                .digests(acceptedDigest, pendingDigest)
                .attempt(attemptDigest, attempt)
                .extensions(extensions)
                .services(services)
                .pinned(pinned)
                .plainId(plainId);
    }

    public InstanceId instanceId() {
        return instanceId;
    }

    /** The namespace of the instance and of all its services; {@code default} unless another was given. */
    public String namespace() {
        return namespace;
    }

    /** Where the registrant takes messages; empty if it is no peer, or gave an empty address. */
    public Optional<WorkerAddress> address() {
        return Optional.ofNullable(peer).map(PeerInfo::address);
    }

    /** The id and the address as the base protocol sends and stores them, with an empty address in place of none. */
    public PeerInfo peer() {
        return peer != null ? peer : PeerInfo.of(instanceId, WorkerAddress.EMPTY);
    }

    /** Names the put that wrote this record. */
    public UUID op() {
        return op;
    }

    /** How long the entry outlives its last put or touch. */
    public Duration ttl() {
        return ttl;
    }

    /** Names the registration; empty for a hub's own entry. */
    public Optional<UUID> epoch() {
        return Optional.ofNullable(epoch);
    }

    /** Of the credential that the registration presented. It still recovers the entry, in case the answer was lost. */
    public Optional<String> acceptedDigest() {
        return Optional.ofNullable(acceptedDigest);
    }

    /** Of the credential that the registration was given. */
    public Optional<String> pendingDigest() {
        return Optional.ofNullable(pendingDigest);
    }

    /** Of the registrant's attempt key. */
    public Optional<String> attemptDigest() {
        return Optional.ofNullable(attemptDigest);
    }

    /** The number of the attempt that wrote this record. */
    public long attempt() {
        return attempt;
    }

    /** Each payload that was sent, as JSON text, by extension name. */
    public Map<String, String> extensions() {
        return extensions;
    }

    /** The instance's endpoint in each service that it is a member of. */
    public Map<String, Endpoint> services() {
        return services;
    }

    /** Whether this is a hub's own entry, which never expires and cannot be claimed. */
    public boolean isPinned() {
        return pinned;
    }

    /** The endpoint's id if this is a plain endpoint, which a later one replaces without the credential. */
    public Optional<String> plainId() {
        return Optional.ofNullable(plainId);
    }

    private List<@Nullable Object> fields() {
        return Arrays.<@Nullable Object>asList(
                instanceId,
                namespace,
                peer,
                op,
                ttl,
                epoch,
                acceptedDigest,
                pendingDigest,
                attemptDigest,
                attempt,
                extensions,
                services,
                pinned,
                plainId);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof StoreRecord that && fields().equals(that.fields());
    }

    @Override
    public int hashCode() {
        return op.hashCode();
    }

    @Override
    public String toString() {
        return "StoreRecord[" + instanceId + ", op " + op + ", " + services + "]";
    }

    /** Builds a {@link StoreRecord}; each method sets what the record's accessors describe. */
    public static final class Builder {
        private final InstanceId instanceId;
        private final UUID op;
        private final Duration ttl;
        private String namespace = Wire.DEFAULT_NAMESPACE;
        private @Nullable WorkerAddress address;
        private @Nullable UUID epoch;
        private @Nullable String acceptedDigest;
        private @Nullable String pendingDigest;
        private @Nullable String attemptDigest;
        private long attempt;
        private Map<String, String> extensions = Map.of();
        private Map<String, Endpoint> services = Map.of();
        private boolean pinned;
        private @Nullable String plainId;

        private Builder(InstanceId instanceId, UUID op, Duration ttl) {
            this.instanceId = instanceId;
            this.op = op;
            this.ttl = ttl;
        }

        public Builder namespace(String namespace) {
            // The records of a namespace share its name.
            this.namespace = namespace.intern();
            return this;
        }

        public Builder address(@Nullable WorkerAddress address) {
            this.address = address;
            return this;
        }

        public Builder epoch(@Nullable UUID epoch) {
            this.epoch = epoch;
            return this;
        }

        public Builder digests(@Nullable String accepted, @Nullable String pending) {
            this.acceptedDigest = accepted;
            this.pendingDigest = pending;
            return this;
        }

        public Builder attempt(@Nullable String digest, long number) {
            this.attemptDigest = digest;
            this.attempt = number;
            return this;
        }

        public Builder extensions(Map<String, String> extensions) {
            this.extensions = Map.copyOf(extensions);
            return this;
        }

        public Builder services(Map<String, Endpoint> services) {
            this.services = Map.copyOf(services);
            return this;
        }

        public Builder pinned(boolean pinned) {
            this.pinned = pinned;
            return this;
        }

        public Builder plainId(@Nullable String id) {
            this.plainId = id;
            return this;
        }

        public StoreRecord build() {
            return new StoreRecord(this);
        }
    }
}
