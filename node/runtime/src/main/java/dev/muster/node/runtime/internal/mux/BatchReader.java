package dev.muster.node.runtime.internal.mux;

import dev.muster.discovery.MalformedException;
import dev.muster.node.runtime.internal.stream.StreamFrames;
import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * A batch as it arrived. Integers are big-endian.
 *
 * <pre>
 * batch   version u8 | lane u8 | records u16 | epoch u64 | sequence u32 | record...
 * record  type u8 | slot u32 | sequence u32 | body length u32 | body
 *
 * 0 data       a stream frame            3 credit     added u32
 * 1 open       anchor u64 | session u64  4 heartbeat
 * 2 close      reason u8                 5 lifecycle  session u64 | 0=stop, 1=cancel u8
 * </pre>
 */
final class BatchReader {
    static final int HEADER_BYTES = 16;
    static final int RECORD_HEADER_BYTES = 13;
    static final byte DATA = 0;
    static final byte OPEN = 1;
    static final byte CLOSE = 2;
    static final byte CREDIT = 3;
    static final byte HEARTBEAT = 4;
    static final byte LIFECYCLE = 5;

    final int version;
    final int lane;
    final long epoch;
    private final int count;
    private final ByteBuffer in;

    BatchReader(byte[] bytes) {
        if (bytes.length < HEADER_BYTES || bytes[0] < 1 || bytes[0] > 2) {
            throw new MalformedException("not a batch of version 1 or 2");
        }
        in = ByteBuffer.wrap(bytes);
        version = bytes[0];
        lane = version == 1 ? 0 : bytes[1] & 0x0f;
        count = Short.toUnsignedInt(in.getShort(2));
        epoch = in.getLong(4);
    }

    /** Throws {@link MalformedException} at the first bad record, when those before it have been passed on. */
    void read(RecordSink to) {
        for (int left = count, at = HEADER_BYTES; left > 0; left--) {
            int body = at + RECORD_HEADER_BYTES;
            int length = body > in.limit() ? -1 : in.getInt(at + 9);
            if (length < 0 || length > in.limit() - body) {
                throw new MalformedException("the batch ends within a record");
            }
            read(to, in.get(at), in.getInt(at + 1), in.getInt(at + 5), body, length);
            at = body + length;
        }
    }

    private void read(RecordSink to, byte type, int slot, int sequence, int body, int length) {
        if (type == DATA) {
            to.data(slot, sequence, Arrays.copyOfRange(in.array(), body, body + length));
        } else if (type == OPEN && length == 16) {
            to.open(slot, sequence, in.getLong(body), in.getLong(body + 8));
        } else if (type == CLOSE && length == 1 && Byte.toUnsignedInt(in.get(body)) <= RecordSink.BROKE_RULES) {
            to.close(slot, sequence, in.get(body));
        } else if (type == CREDIT && length == 4) {
            to.credit(slot, Integer.toUnsignedLong(in.getInt(body)));
        } else if (type == HEARTBEAT && length == 0) {
            to.data(slot, sequence, StreamFrames.HEARTBEAT);
        } else if (type == LIFECYCLE && version > 1 && length == 9 && Byte.toUnsignedInt(in.get(body + 8)) <= 1) {
            to.lifecycle(slot, in.getLong(body), in.get(body + 8) == 1);
        } else {
            throw new MalformedException("a record of type " + type + " with " + length + " bytes is not understood");
        }
    }
}
