package dev.muster.hub.server.spi;

import org.jspecify.annotations.Nullable;

/**
 * A change that a store has applied. These alone alter what a hub lists. A later release may add kinds.
 */
public sealed interface StoreChange {
    /** The store already held this entry when the hub attached. */
    record Loaded(StoreEntry entry) implements StoreChange {}

    /** An entry was put, or its services were changed, in which case both entries have the same incarnation. */
    record Written(@Nullable StoreEntry before, StoreEntry after) implements StoreChange {}

    /** An entry was removed. A replacement is no removal. */
    record Removed(StoreEntry before, RemovalCause cause) implements StoreChange {}

    /** An endpoint that a service had already stopped listing has now left it on purpose. */
    record Departed(String namespace, String service, String id) implements StoreChange {}

    /** A rule has a new value, or with null none. The rules that the store held when the hub attached are reported so too. */
    record RuleChanged(String key, @Nullable String value) implements StoreChange {}
}
