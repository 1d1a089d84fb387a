package dev.muster.hub.server.spi;

import dev.muster.node.InstanceId;

/** A record as a store holds it. */
public record StoreEntry(StoreRecord record, long incarnation) {
    public InstanceId instanceId() {
        return record.instanceId();
    }
}
