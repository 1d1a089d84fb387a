package dev.muster.node.ucx.internal;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.muster.discovery.MalformedException;
import dev.muster.node.internal.Handles;
import dev.muster.node.internal.Packing;
import dev.muster.node.spi.Frame;
import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * The {@code ucx} entry of a worker address: a MessagePack array of version 2, the first message id, the largest frame, the
 * incarnation, and the UCP worker address. Muster marks its own after the end of that address, where UCX does not look.
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record UcxEntry(int maxFrameBytes, long incarnation, byte[] address, UcpAddress lanes) {
    private static final int VERSION = 2;
    private static final int FIELDS = 5;
    private static final int MAX_BYTES = 16 * 1024;
    private static final byte[] MARK = "muster/1".getBytes(US_ASCII);

    static UcxEntry own(long incarnation, ByteBuffer address) {
        byte[] marked = ByteBuffer.allocate(address.remaining() + MARK.length)
                .put(address)
                .put(MARK)
                .array();
        return new UcxEntry(Frame.MAX_BYTES, incarnation, marked, new UcpAddress(marked));
    }

    /** @throws MalformedException if it is no entry that this node speaks */
    static UcxEntry decode(byte[] bytes) {
        return Packing.decode("a ucx entry", bytes, in -> {
            if (in.unpackArrayHeader() != FIELDS
                    || in.unpackInt() != VERSION
                    || in.unpackInt() != EagerProtocol.FIRST_ID) {
                throw new MalformedException("the ucx entry is not of version " + VERSION);
            }
            int maxFrameBytes = Math.clamp(in.unpackLong(), 0, Frame.MAX_BYTES);
            long incarnation = in.unpackBigInteger().longValue();
            int length = in.unpackBinaryHeader();
            if (length > MAX_BYTES) {
                throw new MalformedException("the ucx entry's worker address has over " + MAX_BYTES + " bytes");
            }
            byte[] address = in.readPayload(length);
            return new UcxEntry(maxFrameBytes, incarnation, address, new UcpAddress(address));
        });
    }

    byte[] encode() {
        return Packing.encode(out -> out.packArrayHeader(FIELDS)
                .packInt(VERSION)
                .packInt(EagerProtocol.FIRST_ID)
                .packInt(maxFrameBytes)
                .packBigInteger(Handles.unsigned(incarnation))
                .packBinaryHeader(address.length)
                .writePayload(address));
    }

    boolean isMuster() {
        int start = Math.max(0, address.length - MARK.length);
        return Arrays.equals(address, start, address.length, MARK, 0, MARK.length);
    }
}
