/** The ZeroMQ transport. */
module dev.muster.node.zmq {
    requires transitive dev.muster.node.runtime;
    requires io.netty.common;
    requires org.slf4j;
    requires org.zeromq.jeromq;

    exports dev.muster.node.zmq;
}
