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
    /** The author of a cordon that a provider has set on itself, through a frontend. */
    public static final String PROVIDER = "its provider";

    /** Such a cordon is only for a member that came through a frontend, even if another has its id. */
    public boolean isProviders() {
        return author.name().equals(PROVIDER) && selector.id().isPresent();
    }

    @Override
    public String state() {
        return "cordoned";
    }

    @Override
    public String describe() {
        return "cordoned " + author.describe();
    }
}
