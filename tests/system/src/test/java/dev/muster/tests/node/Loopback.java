package dev.muster.tests.node;

import dev.muster.node.grpc.GrpcTransport;
import dev.muster.node.quic.QuicTransport;
import dev.muster.node.runtime.Node;
import dev.muster.node.runtime.TcpTransport;
import dev.muster.node.spi.StreamTransport;
import dev.muster.node.spi.Transport;
import dev.muster.node.ucx.UcxTransport;
import dev.muster.node.zmq.ZmqTransport;
import dev.muster.tests.servers.UcxLibrary;

/** Transports on loopback, by their keys. */
final class Loopback {
    private static final String HOST = "127.0.0.1";

    private Loopback() {}

    static Transport transport(String key) {
        return switch (key) {
            case "tcp" -> TcpTransport.builder().bind(HOST, 0).build();
            case "quic" -> QuicTransport.builder().bind(HOST, 0).build();
            case "grpc" -> GrpcTransport.builder().bind(HOST, 0).build();
            case "zmq" -> ZmqTransport.builder().bind(HOST, 0).build();
            case "ucx" -> {
                UcxLibrary.load();
                yield UcxTransport.builder().lanes("tcp,cma").devices("lo").build();
            }

            default -> throw new IllegalArgumentException(key);
        };
    }

    static StreamTransport forStreams(String key) {
        return switch (key) {
            case "tcp-stream" -> TcpTransport.builder().bind(HOST, 0).buildForStreams();
            case "grpc-stream" -> GrpcTransport.builder().bind(HOST, 0).buildForStreams();
            default -> throw new IllegalArgumentException(key);
        };
    }

    static Node.Builder node(String key) {
        return Node.builder().transport(transport(key));
    }
}
