package dev.muster.node;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.text.Text;

/**
 * The 64-bit hash of an {@link InstanceId}.
 *
 * @param bits an unsigned number, so half of all ids are negative as a {@code long}
 */
public record WorkerId(long bits) {
    /** Reads the unsigned decimal form. */
    public static WorkerId parse(String text) {
        try {
            return new WorkerId(Long.parseUnsignedLong(text));
        } catch (NumberFormatException e) {
            throw new MalformedException("the worker id " + Text.quote(text) + " is not an unsigned 64-bit number", e);
        }
    }

    @Override
    public String toString() {
        return Long.toUnsignedString(bits);
    }
}
