package dev.muster.node.runtime.internal.mux;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.muster.discovery.MalformedException;
import dev.muster.node.runtime.internal.stream.StreamFrames;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class BatchTest {
    private static final HexFormat HEX = HexFormat.of();

    private static final class Transcript implements RecordSink {
        final List<String> lines = new ArrayList<>();

        @Override
        public void data(int slot, int sequence, byte[] frame) {
            lines.add("data " + slot + " " + sequence + " " + HEX.formatHex(frame));
        }

        @Override
        public void open(int slot, int sequence, long anchor, long session) {
            lines.add("open " + slot + " " + sequence + " " + anchor + " " + session);
        }

        @Override
        public void close(int slot, int sequence, int reason) {
            lines.add("close " + slot + " " + sequence + " " + reason);
        }

        @Override
        public void credit(int slot, long added) {
            lines.add("credit " + slot + " " + added);
        }

        @Override
        public void lifecycle(int slot, long session, boolean cancel) {
            lines.add("lifecycle " + slot + " " + session + " " + cancel);
        }
    }

    private static void writeRandom(long seed, RecordSink to) {
        Random random = new Random(seed);
        for (int left = 1 + random.nextInt(30); left > 0; left--) {
            byte[] frame = new byte[random.nextInt(2000)];
            random.nextBytes(frame);
            switch (random.nextInt(5)) {
                case 0 -> to.data(random.nextInt(), random.nextInt(), frame);
                case 1 -> to.open(random.nextInt(), random.nextInt(), random.nextLong(), random.nextLong());
                case 2 -> to.close(random.nextInt(), random.nextInt(), random.nextInt(4));
                case 3 -> to.credit(random.nextInt(), random.nextLong(1L << 32));
                default -> to.lifecycle(random.nextInt(), random.nextLong(), random.nextBoolean());
            }
        }
    }

    private static List<String> expected(long seed) {
        Transcript transcript = new Transcript();
        writeRandom(seed, transcript);
        return transcript.lines;
    }

    @Test
    void theBytesAreThoseOfTheProtocol() {
        BatchWriter writer = new BatchWriter(1, 0, 1);
        writer.open(0x200, 0, 7, 3);
        assertThat(HEX.formatHex(writer.seal()))
                .isEqualTo("01000001000000000000000100000000" + "01000002000000000000000010"
                        + "00000000000000070000000000000003");
        writer.data(0x200, 2, StreamFrames.FINALIZED);
        writer.close(0x200, 3, RecordSink.FINISHED);
        assertThat(HEX.formatHex(writer.seal()))
                .isEqualTo("01000002000000000000000100000001" + "0000000200000000020000000aa946696e616c697a6564"
                        + "0200000200000000030000000100");
    }

    @Property(tries = 200, seed = "20261225")
    void everyBatchReadsBackAsItWasWritten(@ForAll long seed, @ForAll long epoch) {
        BatchWriter writer = new BatchWriter(2, (int) (seed & 15), epoch);
        for (long each = 0; each < 3; each++) {
            writeRandom(seed + each, writer);
            BatchReader batch = new BatchReader(writer.seal());
            Transcript read = new Transcript();
            batch.read(read);
            assertThat(read.lines).isEqualTo(expected(seed + each));
            assertThat(List.of(batch.epoch, (long) batch.lane)).containsExactly(epoch, seed & 15);
        }
    }

    @Property(tries = 300, seed = "20261225")
    void aBatchCutShortIsRefusedAndItsWholeRecordsStand(@ForAll long seed) {
        BatchWriter writer = new BatchWriter(2, 0, 1);
        writeRandom(seed, writer);
        byte[] whole = writer.seal();
        byte[] cut = Arrays.copyOf(whole, new Random(seed).nextInt(whole.length));
        Transcript read = new Transcript();
        assertThatThrownBy(() -> new BatchReader(cut).read(read)).isInstanceOf(MalformedException.class);
        assertThat(read.lines).isEqualTo(expected(seed).subList(0, read.lines.size()));
    }

    @Property(tries = 500, seed = "20261225")
    void aDamagedBatchIsReadOrRefusedAndNothingElse(@ForAll long seed) {
        BatchWriter writer = new BatchWriter(2, 0, 1);
        writeRandom(seed, writer);
        byte[] bytes = writer.seal();
        Random random = new Random(seed);
        random.ints(4, 0, Math.min(bytes.length, 64)).forEach(at -> bytes[at] = (byte) random.nextInt());
        assertThat(catchThrowableOfType(Throwable.class, () -> new BatchReader(bytes).read(new Transcript())))
                .matches(failure -> failure == null || failure instanceof MalformedException);
    }
}
