package dev.muster.node;

import com.dynatrace.hash4j.hashing.Hashing;
import dev.muster.discovery.MalformedException;
import dev.muster.node.internal.AddressCodec;
import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Where a peer listens: for each transport, bytes that only that transport reads. Immutable. It keeps the bytes it was
 * given, because their key order is arbitrary and the checksum covers them as they are.
 */
public final class WorkerAddress {
    /** The address of a peer with no transport. */
    public static final WorkerAddress EMPTY = of(Map.of());

    private final byte[] bytes;

    private WorkerAddress(byte[] bytes) {
        this.bytes = bytes;
    }

    /** Encodes entries by transport name. */
    public static WorkerAddress of(Map<String, byte[]> entries) {
        return new WorkerAddress(AddressCodec.encodeEntries(new TreeMap<>(entries)));
    }

    /** Wraps encoded bytes without reading them. */
    public static WorkerAddress fromBytes(byte[] bytes) {
        return new WorkerAddress(bytes.clone());
    }

    public byte[] toBytes() {
        return bytes.clone();
    }

    /**
     * Decodes the entries, by transport name.
     *
     * @throws MalformedException if the bytes are not an address
     */
    public Map<String, byte[]> entries() {
        return AddressCodec.decodeEntries(bytes);
    }

    /** XXH3-64 of the bytes, unsigned. */
    public long checksum() {
        return Hashing.xxh3_64().hashBytesToLong(bytes);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof WorkerAddress that && Arrays.equals(bytes, that.bytes);
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(bytes);
    }

    @Override
    public String toString() {
        return "WorkerAddress[" + bytes.length + " bytes]";
    }
}
