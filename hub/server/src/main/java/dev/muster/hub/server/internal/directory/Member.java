package dev.muster.hub.server.internal.directory;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.internal.json.DiscoveryJson;
import dev.muster.discovery.internal.json.Json;
import dev.muster.node.InstanceId;

/** One instance in one service, with its endpoint encoded once for every body and event that will show it. */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record Member(InstanceId instance, Endpoint endpoint, boolean plain, byte[] json) {
    static Member of(InstanceId instance, Endpoint endpoint, boolean plain) {
        return new Member(instance, endpoint, plain, Json.bytes(DiscoveryJson.tree(endpoint)));
    }

    String id() {
        return endpoint.id();
    }
}
