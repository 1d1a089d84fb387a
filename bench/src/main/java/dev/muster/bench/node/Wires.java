package dev.muster.bench.node;

import dev.muster.bench.Jvm;
import dev.muster.node.grpc.GrpcTransport;
import dev.muster.node.quic.QuicTransport;
import dev.muster.node.runtime.TcpTransport;
import dev.muster.node.runtime.UdsTransport;
import dev.muster.node.spi.Transport;
import dev.muster.node.ucx.UcxTransport;
import dev.muster.node.zmq.ZmqTransport;
import dev.muster.tests.servers.UcxLibrary;
import java.util.List;
import java.util.UUID;

/** Muster's transports on loopback, with their default settings. */
final class Wires {
    static final List<String> KEYS = List.of("tcp", "uds", "quic", "grpc", "zmq", "ucx");

    private static final String HOST = "127.0.0.1";

    private Wires() {}

    static Transport open(String key) {
        return switch (key) {
            case "tcp" -> TcpTransport.builder().bind(HOST, 0).build();
            case "uds" ->
                UdsTransport.builder(Jvm.root().resolve(".local/sockets/" + UUID.randomUUID()))
                        .build();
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
}
