package dev.muster.node.runtime.internal.rendezvous;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import dev.muster.discovery.MalformedException;
import java.nio.ByteBuffer;

/**
 * Where a payload is in its owner's memory. Integers are little-endian.
 *
 * <pre>
 * backend=1 u8 | version=1 u8 | flags=0 u8 | generation u64 | address u64 | length u64 | key length u16 | key
 * </pre>
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record RdmaDescriptor(long generation, long address, long length, byte[] key) {
    private static final int FIXED_BYTES = 29;
    private static final byte UCX = 1;
    private static final byte VERSION = 1;

    static RdmaDescriptor decode(byte[] bytes) {
        ByteBuffer in = ByteBuffer.wrap(bytes).order(LITTLE_ENDIAN);
        if (bytes.length < FIXED_BYTES || in.get() != UCX || in.get() != VERSION || in.get() != 0) {
            throw new MalformedException("the RDMA descriptor is not one of UCX's, version 1, with no flags");
        }
        RdmaDescriptor read = new RdmaDescriptor(in.getLong(), in.getLong(), in.getLong(), new byte[in.getChar()]);
        if (read.key.length != in.remaining()) {
            throw new MalformedException("the RDMA descriptor's key is not as long as it says");
        }
        if (read.address <= 0 || read.length <= 0 || read.address + read.length < 0) {
            throw new MalformedException("the RDMA descriptor names no range of memory");
        }
        in.get(read.key);
        return read;
    }

    byte[] encode() {
        return ByteBuffer.allocate(FIXED_BYTES + key.length)
                .order(LITTLE_ENDIAN)
                .put(new byte[] {UCX, VERSION, 0})
                .putLong(generation)
                .putLong(address)
                .putLong(length)
                .putChar((char) key.length)
                .put(key)
                .array();
    }
}
