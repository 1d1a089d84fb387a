package dev.muster.node.runtime.internal.mux;

import java.nio.ByteBuffer;
import java.util.Arrays;

/** Writes one {@link BatchReader} after another, in a buffer that it keeps. Not thread-safe. */
final class BatchWriter implements RecordSink {
    /** A larger record goes alone. */
    static final int FULL_BYTES = 60 * 1024;

    private static final int FIRST_BYTES = 512;

    private final int version;
    private final int lane;
    private final long epoch;
    private ByteBuffer out = ByteBuffer.allocate(FIRST_BYTES).position(BatchReader.HEADER_BYTES);
    private int count;
    private int batches;

    BatchWriter(int version, int lane, long epoch) {
        this.version = version;
        this.lane = lane;
        this.epoch = epoch;
    }

    boolean isEmpty() {
        return count == 0;
    }

    int size() {
        return out.position();
    }

    /** Returns the batch, and starts the next. */
    byte[] seal() {
        out.put(0, (byte) version)
                .put(1, (byte) lane)
                .putShort(2, (short) count)
                .putLong(4, epoch)
                .putInt(12, batches++);
        byte[] batch = Arrays.copyOf(out.array(), out.position());
        if (out.capacity() > 2 * FULL_BYTES) {
            out = ByteBuffer.allocate(FIRST_BYTES);
        }
        out.position(BatchReader.HEADER_BYTES);
        count = 0;
        return batch;
    }

    private ByteBuffer begin(byte type, int slot, int sequence, int length) {
        int needed = out.position() + BatchReader.RECORD_HEADER_BYTES + length;
        if (needed > out.capacity()) {
            out = ByteBuffer.allocate(Math.max(needed, 2 * out.capacity())).put(out.flip());
        }
        count++;
        return out.put(type).putInt(slot).putInt(sequence).putInt(length);
    }

    @Override
    public void data(int slot, int sequence, byte[] frame) {
        begin(BatchReader.DATA, slot, sequence, frame.length).put(frame);
    }

    @Override
    public void open(int slot, int sequence, long anchor, long session) {
        begin(BatchReader.OPEN, slot, sequence, 16).putLong(anchor).putLong(session);
    }

    @Override
    public void close(int slot, int sequence, int reason) {
        begin(BatchReader.CLOSE, slot, sequence, 1).put((byte) reason);
    }

    @Override
    public void credit(int slot, long added) {
        begin(BatchReader.CREDIT, slot, 0, 4).putInt((int) added);
    }

    @Override
    public void lifecycle(int slot, long session, boolean cancel) {
        begin(BatchReader.LIFECYCLE, slot, 0, 9).putLong(session).put((byte) (cancel ? 1 : 0));
    }
}
