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
    requires org.slf4j;
    requires tools.jackson.databind;

    exports dev.muster.node.runtime;

    provides dev.muster.node.internal.JsonCodecs with
            dev.muster.node.runtime.internal.JacksonCodecs;
}
