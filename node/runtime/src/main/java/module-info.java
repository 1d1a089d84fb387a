/** The messaging node. */
module dev.muster.node.runtime {
    requires transitive dev.muster.node;
    requires io.netty.buffer;
    requires io.netty.codec;
    requires io.netty.common;
    requires io.netty.handler;
    requires io.netty.transport;
    requires io.netty.transport.classes.epoll;
    requires io.netty.transport.unix.common;
    requires msgpack.core;
    requires org.slf4j;
    requires tools.jackson.databind;

    exports dev.muster.node.runtime;
    exports dev.muster.node.runtime.internal to
            dev.muster.node.quic,
            dev.muster.node.grpc,
            dev.muster.node.ucx;
    exports dev.muster.node.runtime.internal.transport to
            dev.muster.node.quic,
            dev.muster.node.grpc,
            dev.muster.node.zmq,
            dev.muster.node.ucx;
    exports dev.muster.node.runtime.internal.socket to
            dev.muster.node.quic,
            dev.muster.node.zmq;
    exports dev.muster.node.runtime.internal.stream to
            dev.muster.node.grpc;
    exports dev.muster.node.runtime.internal.codec to
            tools.jackson.databind;

    provides dev.muster.node.internal.JsonCodecs with
            dev.muster.node.runtime.internal.codec.JacksonCodecs;
}
