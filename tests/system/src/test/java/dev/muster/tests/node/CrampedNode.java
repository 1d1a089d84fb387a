package dev.muster.tests.node;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.muster.discovery.internal.security.Tls;
import dev.muster.node.Codec;
import dev.muster.node.Message;
import dev.muster.node.Operation;
import dev.muster.node.runtime.Node;
import dev.muster.node.runtime.TcpTransport;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.concurrent.CountDownLatch;

/** A node with its default limits, in a process that has little memory. Given a certificate's three files, it uses TLS. */
public final class CrampedNode {
    static final Operation<byte[], byte[]> ECHO = Operation.bytes("echo");
    static final Operation<byte[], byte[]> SLOW = Operation.bytes("slow");
    static final Operation<byte[], byte[]> SLOW_STREAM = Operation.bytes("slow stream");
    static final Operation<byte[], byte[]> LARGE_REPLY = Operation.bytes("large");
    static final Operation<byte[], byte[]> STAGE = Operation.bytes("stage");
    static final Operation<String, String> RELEASE = Operation.text("release");
    static final Operation<String, String> LIVE_BYTES = Operation.text("live bytes");
    static final Operation<byte[], String> LENGTH = Operation.of("length", Codec.bytes(), Codec.text());
    static final Operation<Object, Object> JSON = Operation.json("json", Object.class, Object.class);
    static final Operation<Object, String> PACKED =
            Operation.of("packed", Codec.positional(Object.class), Codec.text());

    static final Operation<Boolean, Boolean> STOP_CLOCK = Operation.json("stop clock", Boolean.class, Boolean.class);

    private static volatile Long stoppedAtNanos;

    private CrampedNode() {}

    static Node.Builder secured(Path ca, Path cert, Path key) {
        return Node.builder()
                .transport(TcpTransport.builder()
                        .bind("127.0.0.1", 0)
                        .tls(Tls.fromFiles(ca, cert, key).context())
                        .build());
    }

    public static void main(String[] args) throws IOException {
        Node node = (args.length == 0
                        ? Loopback.node("tcp")
                        : secured(Path.of(args[0]), Path.of(args[1]), Path.of(args[2])))
                .clock(() -> requireNonNullElse(stoppedAtNanos, System.nanoTime()))
                .start();
        node.handle(STOP_CLOCK, request -> {
            stoppedAtNanos = request.body() ? System.nanoTime() : null;
            return request.body();
        });
        CountDownLatch release = new CountDownLatch(1);
        node.handle(ECHO, Message::body);
        node.handle(LENGTH, request -> String.valueOf(request.body().length));
        node.handle(LIVE_BYTES, request -> {
            ManagementFactory.getMemoryMXBean().gc();
            return String.valueOf(
                    ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed());
        });
        node.handle(JSON, Message::body);
        node.handle(PACKED, request -> "read");
        node.handle(LARGE_REPLY, request -> new byte[200_000]);
        node.handle(
                STAGE,
                request -> node.rendezvous().stage(request.body()).toString().getBytes(UTF_8));
        node.handle(SLOW, request -> {
            release.await();
            return new byte[] {(byte) request.body().length};
        });
        node.handleStream(SLOW_STREAM, (request, replies) -> {
            release.await();
            replies.send(request.body());
        });
        node.handle(RELEASE, request -> {
            release.countDown();
            return String.valueOf(node.stats().requestsHandled());
        });
        System.out.println("event " + node.events().create().handle());
        System.out.println("peer " + node.peerInfo().toJson());
        System.in.read();
    }
}
