package dev.muster.node.runtime.internal.peer;

import dev.muster.node.InstanceId;
import dev.muster.node.PeerInfo;
import dev.muster.node.WorkerAddress;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** This node as its peers know it. Its address is empty until the transports have started. */
public final class LocalPeer {
    public final InstanceId id = InstanceId.random();

    private final @Nullable String callerName;
    private volatile PeerInfo info = PeerInfo.of(id, WorkerAddress.EMPTY);

    /** @param callerName this node's name in the hub's withdrawals */
    public LocalPeer(@Nullable String callerName) {
        this.callerName = callerName;
    }

    public void listensAt(WorkerAddress address) {
        info = PeerInfo.of(id, address);
    }

    public PeerInfo info() {
        return info;
    }

    /** Adds the caller's name, if there is one, to a greeting or to the answer to one. */
    public Map<String, @Nullable Object> withCallerName(Map<String, @Nullable Object> fields) {
        if (callerName != null) {
            fields.put("caller", callerName);
        }
        return fields;
    }
}
