package dev.muster.node.ucx.internal;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import dev.muster.discovery.MalformedException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.function.IntPredicate;

/**
 * A packed UCP remote key, which UCX reads with no regard for its length.
 *
 * <pre>
 * map of domains u64 LE | memory type u8 | for each domain: length u8, key | system devices, ended by 0xff
 * </pre>
 */
final class RemoteKey {
    private static final int ADAPTER_KEY_BYTES = 8;
    private static final int END_BYTES = 8;
    private static final byte HOST_MEMORY = 0;

    private RemoteKey() {}

    /**
     * Builds a key that is safe to unpack, of the adapters' parts alone. An adapter and the kernel check an address. A part
     * for mapped memory would have UCX copy from it unchecked, and so crash on a wrong one.
     *
     * @throws MalformedException if the key is not whole, or not for host memory
     */
    static byte[] sanitize(byte[] packed, IntPredicate isAdapterDomain) {
        ByteBuffer in = ByteBuffer.wrap(packed).order(LITTLE_ENDIAN);
        byte[] safe = new byte[packed.length + END_BYTES];
        Arrays.fill(safe, (byte) 0xff);
        try {
            long domains = in.getLong();
            if (in.get() != HOST_MEMORY) {
                throw new MalformedException("the remote key is not for host memory");
            }
            ByteBuffer out =
                    ByteBuffer.wrap(safe).order(LITTLE_ENDIAN).putLong(0).put(HOST_MEMORY);
            long kept = 0;
            for (long left = domains; left != 0; left &= left - 1) {
                byte[] part = new byte[Byte.toUnsignedInt(in.get())];
                in.get(part);
                if (part.length >= ADAPTER_KEY_BYTES && isAdapterDomain.test(Long.numberOfTrailingZeros(left))) {
                    kept |= Long.lowestOneBit(left);
                    out.put((byte) part.length).put(part);
                }
            }
            return out.putLong(0, kept).array();
        } catch (BufferUnderflowException e) {
            throw new MalformedException("the remote key ends early", e);
        }
    }
}
