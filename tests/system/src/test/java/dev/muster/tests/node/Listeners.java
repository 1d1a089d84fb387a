package dev.muster.tests.node;

import dev.muster.node.Anchor;
import dev.muster.node.Codec;
import dev.muster.node.Message;
import dev.muster.node.Operation;
import dev.muster.node.PeerInfo;
import dev.muster.node.StreamSender;
import dev.muster.node.grpc.GrpcTransport;
import dev.muster.node.quic.QuicTransport;
import dev.muster.node.runtime.Node;
import dev.muster.node.runtime.StreamOptions;
import dev.muster.node.runtime.TcpTransport;
import dev.muster.node.zmq.ZmqTransport;
import java.time.Duration;
import javax.net.ssl.SSLContext;

/**
 * One kind of listener on IP, for tests that hold for each.
 *
 * @param kind a transport's key, or {@code tls} or {@code tls-stream} for TCP's two with {@code tls}
 */
record Listeners(String kind, SSLContext tls) {
    private static final Operation<String, String> ECHO = Operation.text("echo");

    String key() {
        return kind.replace("tls", "tcp");
    }

    boolean isForStreams() {
        return kind.endsWith("-stream");
    }

    Node start() {
        return start("127.0.0.1", 0, "127.0.0.1");
    }

    /** A node with such a listener. One for streams has plain TCP on loopback for its calls. */
    Node start(String bind, int port, String advertise) {
        Node.Builder node = isForStreams()
                ? Loopback.node("tcp").streams(StreamOptions.defaults().withoutMux())
                : Node.builder();
        TcpTransport.Builder tcp = TcpTransport.builder().bind(bind, port).advertise(advertise);
        GrpcTransport.Builder grpc = GrpcTransport.builder().bind(bind, port).advertise(advertise);
        Node started = (switch (kind) {
                    case "tcp" -> node.transport(tcp.build());
                    case "tls" -> node.transport(tcp.mutualTls(tls).build());
                    case "tcp-stream" -> node.streamTransport(tcp.buildForStreams());
                    case "tls-stream" -> node.streamTransport(tcp.mutualTls(tls).buildForStreams());
                    case "grpc" -> node.transport(grpc.build());
                    case "grpc-stream" -> node.streamTransport(grpc.buildForStreams());
                    case "quic" ->
                        node.transport(QuicTransport.builder()
                                .bind(bind, port)
                                .advertise(advertise)
                                .build());
                    case "zmq" ->
                        node.transport(ZmqTransport.builder()
                                .bind(bind, port)
                                .advertise(advertise)
                                .build());
                    default -> throw new IllegalArgumentException(kind);
                })
                .start();
        started.handle(ECHO, Message::body);
        return started;
    }

    String carry(Node from, Node to, String text) {
        return carry(from, to, to.peerInfo(), text);
    }

    /** Sends a text through the listener of {@code to}, known by that address, and returns what arrived. */
    String carry(Node from, Node to, PeerInfo address, String text) {
        if (!isForStreams()) {
            return from.peer(address).call(ECHO, text);
        }
        from.peer(address);
        try (Anchor<String> anchor = to.streams().anchor(Codec.text());
                StreamSender<String> sender = from.streams().attach(anchor.handle(), Codec.text())) {
            sender.send(text);
            sender.finish();
            return anchor.poll(Duration.ofSeconds(30)).orElseThrow().item();
        }
    }
}
