/** The ZeroMQ transport. */
module dev.muster.node.zmq {
    requires transitive dev.muster.node.runtime;
    requires io.netty.buffer;
    requires io.netty.codec;
    requires io.netty.common;
    requires io.netty.transport;

    exports dev.muster.node.zmq;
}
