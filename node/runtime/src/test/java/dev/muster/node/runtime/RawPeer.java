package dev.muster.node.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.muster.node.InstanceId;
import dev.muster.node.PeerInfo;
import dev.muster.node.WorkerAddress;
import dev.muster.node.WorkerId;
import dev.muster.node.spi.Frame;
import dev.muster.node.spi.Transport;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;

/** A peer with no node, which writes the protocol's bytes by hand and keeps what it is sent. */
final class RawPeer implements AutoCloseable {
    final InstanceId id = InstanceId.random();
    final PeerInfo self;
    private final Transport transport =
            TcpTransport.builder().bind("127.0.0.1", 0).build();
    private final BlockingQueue<Frame> received = new LinkedBlockingQueue<>();
    private final Set<Transport.Source> sources = ConcurrentHashMap.newKeySet();
    private final Transport.Connection connection;
    private final AtomicBoolean closed = new AtomicBoolean();

    RawPeer(Node node) throws IOException {
        byte[] entry = transport.start((frame, source) -> {
            sources.add(source);
            received.add(frame);
        });
        self = PeerInfo.of(id, WorkerAddress.of(Map.of("tcp", entry)));
        node.peer(self);
        connection = transport.connect(node.peerInfo().address().entries().get("tcp"), closing -> {});
    }

    private record Plain(Frame frame) implements Transport.Outgoing {
        @Override
        public boolean claim() {
            return true;
        }

        @Override
        public void written() {}

        @Override
        public void failed(IOException cause) {}
    }

    static String halves(WorkerId owner, long number) {
        return "{\"hi\":" + owner + ",\"lo\":" + Long.toUnsignedString(number) + "}";
    }

    static byte[] header(int mode, WorkerId sender, String handler) {
        return ByteBuffer.allocate(22 + handler.length())
                .order(ByteOrder.LITTLE_ENDIAN)
                .put(new byte[] {1, (byte) mode})
                .putLong(sender.bits())
                .putLong(0)
                .putShort((short) handler.length())
                .put(handler.getBytes(UTF_8))
                .array();
    }

    void send(int mode, String handler, byte[] body) {
        connection.send(new Plain(new Frame(Frame.Type.MESSAGE, header(mode, id.workerId(), handler), body)));
    }

    Frame call(String handler, String body) throws InterruptedException {
        send(2, handler, body.getBytes(UTF_8));
        return next(frame -> frame.type() != Frame.Type.MESSAGE);
    }

    /** {@code fields} are those of the hello beyond its address. */
    void greet(String fields) throws InterruptedException {
        call("_hello", "{\"peer_info\":" + self.toJson() + "," + fields + "}");
    }

    /** Stops reading the connections that have brought a frame. */
    void stopReading() {
        sources.forEach(Transport.Source::pause);
    }

    /** Closes the connections that have brought a frame. */
    void closeInbound() {
        sources.forEach(Transport.Source::close);
    }

    void answer(Frame request, String body) {
        byte[] header = ByteBuffer.allocate(19).put(request.header(), 2, 16).array();
        connection.send(new Plain(new Frame(Frame.Type.RESPONSE, header, body.getBytes(UTF_8))));
    }

    String ask(String handler, String body) throws InterruptedException {
        return new String(call(handler, body).payload(), UTF_8);
    }

    Frame nextTo(String handler) throws InterruptedException {
        return next(frame -> new String(frame.header(), UTF_8).contains(handler));
    }

    /** Passes over the others. */
    Frame next(Predicate<Frame> wanted) throws InterruptedException {
        Frame frame;
        do {
            frame = requireNonNull(received.poll(30, SECONDS), "no frame came");
        } while (!wanted.test(frame));
        return frame;
    }

    @Override
    public void close() {
        try {
            if (closed.compareAndSet(false, true)) {
                transport.shutdown();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
