package dev.muster.node.ucx.internal;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.node.runtime.internal.transport.Outboxes;
import dev.muster.node.spi.Frame;
import dev.muster.node.spi.Transport;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.openucx.jucx.ucp.UcpEndpoint;

/**
 * Rust's protocol: each frame is one active message, whose id says its type and whose data is its payload.
 *
 * <pre>
 * header: sender's incarnation u64 LE | the frame's header, or a ping's token u64 LE
 * </pre>
 */
final class EagerProtocol {
    static final int FIRST_ID = 0x5645;

    private static final int PING = FIRST_ID + 5;
    private static final int PONG = FIRST_ID + 6;
    private static final int MAX_SENDERS = 16_384;

    /** Refusals and pongs that UCX has yet to send. More are dropped. */
    private static final int MAX_UNSENT_ANSWERS = 65_536;

    private final Worker worker;
    private final ProgressThread progress;
    private final Links links;
    private final Transport.Receiver receiver;
    private final Map<Long, EagerSource> sources = new HashMap<>();
    private int unsentAnswers;

    EagerProtocol(Worker worker, ProgressThread progress, Links links, Transport.Receiver receiver) {
        this.worker = worker;
        this.progress = progress;
        this.links = links;
        this.receiver = receiver;
    }

    void listen() {
        for (int next = FIRST_ID; next <= PONG; next++) {
            int id = next;
            worker.listen(id, (header, data, endpoint) -> {
                if (header.remaining() >= Long.BYTES
                        && (long) header.remaining() - Long.BYTES + data.remaining() <= receiver.maxFrameBytes()) {
                    heard(id, header.order(LITTLE_ENDIAN).getLong(), header, data, endpoint);
                }
            });
        }
    }

    private void heard(int id, long sender, ByteBuffer header, ByteBuffer data, @Nullable UcpEndpoint endpoint) {
        Frame.Type type = Frame.Type.of(id - FIRST_ID);
        if (type == Frame.Type.SHUTTING_DOWN) {
            receiver.received(new Frame(type, bytes(header), bytes(data)), new Outboxes.ReturnPath());
        } else if (type != null) {
            if (sources.size() < MAX_SENDERS || sources.containsKey(sender)) {
                sources.computeIfAbsent(sender, unknown -> new EagerSource(this, progress, sender, receiver))
                        .take(new Frame(type, bytes(header), bytes(data)), endpoint);
            }
        } else if (id == PING && header.remaining() == Long.BYTES) {
            answer(sender, endpoint, PONG, bytes(header));
        } else if (id == PONG && header.remaining() == Long.BYTES) {
            long number = header.getLong();
            progress.defer(() -> {
                Link link = links.find(sender);
                if (link != null && link.dialled.get(number) instanceof EagerConnection connection) {
                    connection.ponged();
                }
            });
        }
    }

    private static byte[] bytes(ByteBuffer buffer) {
        byte[] bytes = new byte[buffer.remaining()];
        buffer.get(bytes);
        return bytes;
    }

    private byte[] tagged(byte[] header) {
        return ByteBuffer.allocate(Long.BYTES + header.length)
                .order(LITTLE_ENDIAN)
                .putLong(worker.self.incarnation())
                .put(header)
                .array();
    }

    private boolean fits(byte[] header) {
        return Long.BYTES + header.length <= worker.ucp.getMaxAmHeaderSize();
    }

    void refuse(long sender, @Nullable UcpEndpoint endpoint, Frame echo) {
        answer(sender, endpoint, FIRST_ID + Frame.Type.SHUTTING_DOWN.code(), echo.header());
    }

    /** By the endpoint that the message came by, while UCX vouches for that, or else by the link to its sender. */
    private void answer(long sender, @Nullable UcpEndpoint endpoint, int id, byte[] header) {
        Link link = links.find(sender);
        UcpEndpoint to = endpoint == null && link != null ? link.endpoint : endpoint;
        if (to != null && fits(header) && unsentAnswers < MAX_UNSENT_ANSWERS) {
            unsentAnswers++;
            worker.send(to, id, tagged(header), Unpooled.EMPTY_BUFFER, false, failure -> unsentAnswers--);
        }
    }

    void ping(Link link, long token) {
        byte[] header = ByteBuffer.allocate(Long.BYTES)
                .order(LITTLE_ENDIAN)
                .putLong(token)
                .array();
        link.send(PING, tagged(header), Unpooled.EMPTY_BUFFER, true, failure -> {});
    }

    void send(Link link, Frame frame, Worker.Completion completion) {
        boolean isRequest = frame.type() == Frame.Type.MESSAGE;
        if (!fits(frame.header())) {
            String why = "its headers are over UCX's limit of " + worker.ucp.getMaxAmHeaderSize() + " bytes";
            if (isRequest) {
                // It is claimed, so only a refusal tells its caller at once that it did not run.
                Frame refusal = new Frame(Frame.Type.SHUTTING_DOWN, frame.header(), why.getBytes(UTF_8));
                receiver.received(refusal, new Outboxes.ReturnPath());
            }
            completion.accept(new IOException(why));
            return;
        }
        ByteBuf payload;
        try {
            payload = Worker.direct(frame.payloadBuffer());
        } catch (OutOfMemoryError full) {
            completion.accept(new IOException("the JVM has no direct memory left", full));
            return;
        }
        link.send(FIRST_ID + frame.type().code(), tagged(frame.header()), payload, isRequest, completion);
    }

    void tick() {
        sources.entrySet().removeIf(source -> source.getValue().endIfGone(links.find(source.getKey())));
    }
}
