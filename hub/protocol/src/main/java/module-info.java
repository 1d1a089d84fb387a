/** What the hub and its clients say to each other. */
module dev.muster.hub.protocol {
    requires transitive dev.muster.node;

    exports dev.muster.hub.protocol;
    exports dev.muster.hub.protocol.internal to
            dev.muster.hub.client,
            dev.muster.hub.server,
            dev.muster.hub.etcd,
            dev.muster.hub.raft;
}
