package dev.muster.node.runtime.internal.mux;

import dev.muster.tests.fuzz.Target;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

public final class MuxTargets {
    private MuxTargets() {}

    public static List<Target<?>> all() {
        BatchWriter sample = new BatchWriter(2, 3, 9);
        sample.open(256, 0, 4, 5);
        sample.data(256, 1, new byte[] {1, 2, 3});
        sample.credit(256, 8);
        sample.lifecycle(256, 5, true);
        sample.close(256, 2, RecordSink.FINISHED);
        return List.of(Target.ofBytes("node/batch", Heard::new)
                .writtenBy(heard -> heard.copy.seal())
                .comparedBy(heard -> heard.values)
                .fromBytes(sample.seal()));
    }

    /** Every value that a batch gave, and a batch written from them. */
    private static final class Heard implements RecordSink {
        final List<List<Object>> values = new ArrayList<>();
        final BatchWriter copy;

        Heard(byte[] bytes) {
            BatchReader batch = new BatchReader(bytes);
            copy = new BatchWriter(batch.version, batch.lane, batch.epoch);
            values.add(List.of(batch.version, batch.lane, batch.epoch));
            batch.read(this);
        }

        private void note(Consumer<RecordSink> record, Object... fields) {
            record.accept(copy);
            values.add(List.of(fields));
        }

        @Override
        public void data(int slot, int sequence, byte[] frame) {
            note(to -> to.data(slot, sequence, frame), "data", slot, sequence, ByteBuffer.wrap(frame));
        }

        @Override
        public void open(int slot, int sequence, long anchor, long session) {
            note(to -> to.open(slot, sequence, anchor, session), "open", slot, sequence, anchor, session);
        }

        @Override
        public void close(int slot, int sequence, int reason) {
            note(to -> to.close(slot, sequence, reason), "close", slot, sequence, reason);
        }

        @Override
        public void credit(int slot, long added) {
            note(to -> to.credit(slot, added), "credit", slot, added);
        }

        @Override
        public void lifecycle(int slot, long session, boolean cancel) {
            note(to -> to.lifecycle(slot, session, cancel), "lifecycle", slot, session, cancel);
        }
    }
}
