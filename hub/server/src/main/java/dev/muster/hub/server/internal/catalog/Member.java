package dev.muster.hub.server.internal.catalog;

import dev.muster.discovery.Endpoint;
import dev.muster.hub.server.internal.limits.HeapEstimate;
import dev.muster.node.InstanceId;

/** One registration in one service. */
public final class Member extends Encodable<Member> {
    private final InstanceId instance;
    private final Endpoint endpoint;

    /** Whether its registrant chose its id. Otherwise the id is that of its instance. */
    final boolean plain;

    final long heapBytes;

    Member(InstanceId instance, Endpoint endpoint, boolean plain) {
        this.instance = instance;
        this.endpoint = endpoint;
        this.plain = plain;
        this.heapBytes = HeapEstimate.of(endpoint);
    }

    public InstanceId instance() {
        return instance;
    }

    public Endpoint endpoint() {
        return endpoint;
    }

    String id() {
        return endpoint.id();
    }
}
