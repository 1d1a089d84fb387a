/** The UCX transport, and rendezvous by RDMA. */
module dev.muster.node.ucx {
    requires transitive dev.muster.node.runtime;
    requires io.netty.buffer;
    requires io.netty.common;
    requires jucx;
    requires msgpack.core;
    requires org.slf4j;

    exports dev.muster.node.ucx;
}
