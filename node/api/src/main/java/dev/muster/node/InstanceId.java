package dev.muster.node;

import static java.util.Objects.requireNonNull;

import com.dynatrace.hash4j.hashing.Hashing;
import dev.muster.discovery.internal.text.Text;
import dev.muster.node.internal.Uuids;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Names one run of one process. A UUID, ordered as its text is. */
public final class InstanceId implements Comparable<InstanceId> {
    private final UUID uuid;

    private InstanceId(UUID uuid) {
        this.uuid = uuid;
    }

    /** A new id whose worker id is not the reserved 0. */
    public static InstanceId random() {
        InstanceId id;
        do {
            id = new InstanceId(UUID.randomUUID());
        } while (id.workerId().bits() == 0);
        return id;
    }

    public static InstanceId of(UUID uuid) {
        return new InstanceId(requireNonNull(uuid));
    }

    /** Reads a UUID in either case: hyphenated, bare, in braces or as a URN. */
    public static InstanceId parse(String text) {
        return new InstanceId(Uuids.parse("the instance id " + Text.quote(text), text));
    }

    public UUID uuid() {
        return uuid;
    }

    /** The short form that messages carry: XXH3-64 of this id's 16 bytes. */
    public WorkerId workerId() {
        return new WorkerId(Hashing.xxh3_64().hashBytesToLong(Uuids.bytes(uuid)));
    }

    @Override
    public int compareTo(InstanceId other) {
        int high = Long.compareUnsigned(uuid.getMostSignificantBits(), other.uuid.getMostSignificantBits());
        return high != 0
                ? high
                : Long.compareUnsigned(uuid.getLeastSignificantBits(), other.uuid.getLeastSignificantBits());
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof InstanceId that && uuid.equals(that.uuid);
    }

    @Override
    public int hashCode() {
        return uuid.hashCode();
    }

    @Override
    public String toString() {
        return uuid.toString();
    }
}
