/** The gRPC transports. */
module dev.muster.node.grpc {
    requires transitive dev.muster.node.runtime;
    requires com.google.protobuf;
    requires io.grpc;
    requires io.grpc.netty;
    requires io.netty.buffer;
    requires io.netty.common;
    requires io.netty.transport;

    exports dev.muster.node.grpc;
}
