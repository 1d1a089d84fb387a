package dev.muster.hub.server.internal.catalog;

import dev.muster.hub.protocol.Selector;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the matching endpoints unlisted.
 *
 * @param until when the leader is to lift it; null for never
 */
public record Cordon(
        Selector selector, Author author, @Nullable Instant until) implements Exclusion {
    @Override
    public String state() {
        return "cordoned";
    }

    @Override
    public String describe() {
        return "cordoned " + author.describe();
    }
}
