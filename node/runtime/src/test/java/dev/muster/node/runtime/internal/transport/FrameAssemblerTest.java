package dev.muster.node.runtime.internal.transport;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.node.spi.Frame;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FrameAssemblerTest {
    @ParameterizedTest
    @ValueSource(ints = {1, 2, 11, 12, 1000, 1 << 20})
    void framesComeOutWholeHoweverTheStreamIsCut(int longestPiece) throws IOException {
        Random random = new Random(longestPiece);
        List<Frame> sent = new ArrayList<>();
        ByteBuf stream = Unpooled.buffer();
        for (int header : new int[] {0, 1, 300}) {
            for (int payload : new int[] {0, 1, 9, 70_000}) {
                sent.add(new Frame(Frame.Type.of(random.nextInt(5)), bytes(random, header), bytes(random, payload)));
                Framing.write(stream, sent.getLast());
            }
        }
        FrameAssembler assembler = new FrameAssembler();
        List<Frame> read = new ArrayList<>();
        while (stream.isReadable()) {
            ByteBuf piece = stream.readSlice(Math.min(stream.readableBytes(), 1 + random.nextInt(longestPiece)));
            for (Frame frame = assembler.next(piece); frame != null; frame = assembler.next(piece)) {
                read.add(frame);
            }
        }
        assertThat(read)
                .extracting(FrameAssemblerTest::parts)
                .isEqualTo(sent.stream().map(FrameAssemblerTest::parts).toList());
        assertThat(assembler.isMidFrame()).isFalse();
    }

    @Test
    void anAnnouncedLengthTakesNoMemoryOfItself() throws IOException {
        var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        ByteBuf start = Unpooled.buffer()
                .writeShort(1)
                .writeByte(0)
                .writeInt(0)
                .writeInt(Frame.MAX_BYTES)
                .writeZero(100);
        FrameAssembler assembler = new FrameAssembler();
        long before = threads.getCurrentThreadAllocatedBytes();
        Frame frame = assembler.next(start);
        assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(1 << 20);
        assertThat(frame).isNull();
        assertThat(assembler.isMidFrame()).isTrue();
    }

    private static byte[] bytes(Random random, int length) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return bytes;
    }

    private static List<Object> parts(Frame frame) {
        return List.of(frame.type(), ByteBuffer.wrap(frame.header()), frame.payloadBuffer());
    }
}
