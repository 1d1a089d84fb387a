/** How a peer is named, reached and called. */
module dev.muster.node {
    requires transitive dev.muster.discovery;
    requires com.dynatrace.hash4j;
    requires msgpack.core;

    exports dev.muster.node;
    exports dev.muster.node.spi;
    exports dev.muster.node.internal to
            dev.muster.node.runtime,
            dev.muster.node.quic,
            dev.muster.node.grpc,
            dev.muster.node.zmq,
            dev.muster.node.ucx,
            dev.muster.hub.protocol,
            dev.muster.hub.client,
            dev.muster.hub.server,
            dev.muster.hub.etcd,
            dev.muster.hub.raft;

    uses dev.muster.node.internal.JsonCodecs;
}
