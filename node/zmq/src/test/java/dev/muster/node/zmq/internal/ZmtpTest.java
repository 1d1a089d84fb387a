package dev.muster.node.zmq.internal;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.node.spi.Frame;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.DecoderException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ZmtpTest {
    private static final int MAX_BYTES = 1000;
    private static final List<Frame> FRAMES = IntStream.of(0, 1, 255, 256, MAX_BYTES - 2)
            .mapToObj(size -> new Frame(Frame.Type.MESSAGE, new byte[] {1, 2}, new byte[size]))
            .toList();

    /** All that a DEALER sends on a connection. */
    private static byte[] conversation(String socketType) {
        ByteBuf sent = new EmbeddedChannel(new ZmtpHandshake(socketType)).readOutbound();
        FRAMES.forEach(frame -> new ZmtpFormat().write(sent, frame));
        return ByteBufUtil.getBytes(sent);
    }

    private static List<Frame> read(byte[] bytes, Random cuts) throws IOException {
        EmbeddedChannel channel = new EmbeddedChannel(new ZmtpHandshake("ROUTER"));
        ZmtpDecoder decoder = new ZmtpDecoder(MAX_BYTES);
        List<Frame> frames = new ArrayList<>();
        try {
            for (int at = 0, length; at < bytes.length; at += length) {
                length = Math.min(bytes.length - at, 1 + cuts.nextInt(40));
                channel.writeInbound(Unpooled.copiedBuffer(bytes, at, length));
                for (ByteBuf piece; (piece = channel.readInbound()) != null; piece.release()) {
                    for (Frame frame; (frame = decoder.next(piece)) != null; ) {
                        frames.add(frame);
                    }
                    assertThat(piece.isReadable()).isFalse();
                    assertThat(decoder.heldBytes()).isLessThanOrEqualTo(MAX_BYTES + 1);
                }
            }
        } catch (DecoderException e) {
            throw e.getCause() instanceof IOException refusal ? refusal : fail("a crash", e);
        }
        return frames;
    }

    private static IOException fail(String what, Throwable cause) {
        throw new AssertionError(what, cause);
    }

    @Test
    void framesComeOutWholeHoweverTheStreamIsCut() throws IOException {
        for (int seed = 0; seed < 200; seed++) {
            assertThat(read(conversation("DEALER"), new Random(seed)))
                    .extracting(frame -> List.of(frame.type(), ByteBuffer.wrap(frame.header()), frame.payloadBuffer()))
                    .isEqualTo(FRAMES.stream()
                            .map(frame -> List.of(frame.type(), ByteBuffer.wrap(frame.header()), frame.payloadBuffer()))
                            .toList());
        }
    }

    @Test
    void aRefusalNamesItsCause() {
        Random cuts = new Random(1);
        assertThatThrownBy(() -> read("GET / HTTP/1.1".getBytes(US_ASCII), cuts))
                .hasMessageContaining("not ZeroMQ");
        assertThatThrownBy(() -> read(conversation("PUB"), cuts)).hasMessageContaining("no DEALER or ROUTER");
        byte[] secured = conversation("DEALER");
        System.arraycopy("CURVE".getBytes(US_ASCII), 0, secured, 12, 5);
        assertThatThrownBy(() -> read(secured, cuts)).hasMessageContaining("authentication");
        for (long length : new long[] {MAX_BYTES + 1, 1L << 32, -1}) {
            ByteBuf part = Unpooled.buffer().writeByte(ZmtpFormat.LONG).writeLong(length);
            assertThatThrownBy(() -> new ZmtpDecoder(MAX_BYTES).next(part)).hasMessageContaining("maxFrameBytes");
        }
    }

    @Test
    void damagedBytesAreReadWithinTheLimitOrRefused() {
        Random random = new Random(1);
        int refused = 0;
        for (int run = 0; run < 3000; run++) {
            byte[] bytes = conversation("DEALER");
            for (int flips = 1 + random.nextInt(3); flips > 0; flips--) {
                bytes[random.nextInt(130)] = (byte) random.nextInt();
            }
            try {
                assertThat(read(bytes, random)).allMatch(frame -> frame.size() <= MAX_BYTES);
            } catch (IOException expected) {
                refused++;
            }
        }
        assertThat(refused).isBetween(100, 2900);
    }
}
