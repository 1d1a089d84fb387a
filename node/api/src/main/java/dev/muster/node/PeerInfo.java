package dev.muster.node;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.internal.json.Json;
import dev.muster.node.internal.Peers;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** All that it takes to reach a peer. Immutable. */
public final class PeerInfo {
    private final InstanceId instanceId;
    private final WorkerAddress address;

    private PeerInfo(InstanceId instanceId, WorkerAddress address) {
        this.instanceId = requireNonNull(instanceId);
        this.address = requireNonNull(address);
    }

    public static PeerInfo of(InstanceId instanceId, WorkerAddress address) {
        return new PeerInfo(instanceId, address);
    }

    /** Reads what {@link #toJson()} writes. */
    public static PeerInfo fromJson(String json) {
        return Peers.read(Json.parse(json));
    }

    public InstanceId instanceId() {
        return instanceId;
    }

    public WorkerId workerId() {
        return instanceId.workerId();
    }

    public WorkerAddress address() {
        return address;
    }

    /** A JSON object of {@code instance_id} and {@code worker_address}, an array of numbers from 0 to 255. */
    public String toJson() {
        return Json.text(Peers.tree(this));
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof PeerInfo that && instanceId.equals(that.instanceId) && address.equals(that.address);
    }

    @Override
    public int hashCode() {
        return Objects.hash(instanceId, address);
    }

    @Override
    public String toString() {
        return "PeerInfo[" + instanceId + "]";
    }
}
