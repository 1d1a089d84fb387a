package dev.muster.hub.client.internal;

import dev.muster.hub.protocol.internal.Listing;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The names that a peer serves, and those of them that the hub may have wrong. Thread-safe. */
final class ServedNames {
    private final SortedMap<String, Listing> served = new TreeMap<>();

    /** Each with the number of its latest change, so that an answer settles only the change it was about. */
    private final Map<String, Long> unsettled = new LinkedHashMap<>();

    private long changes;

    /** A null listing is a name that is no longer served. */
    record Change(String name, @Nullable Listing listing, long number) {}

    record All(SortedMap<String, Listing> listings, long number) {}

    synchronized void add(String name, Listing listing) {
        if (served.putIfAbsent(name, listing) != null) {
            throw new IllegalStateException("this client already serves " + name);
        }
        unsettled.put(name, ++changes);
    }

    /** Returns the listing that it replaced; null if the name is not served. */
    synchronized @Nullable Listing relist(String name, Listing listing) {
        Listing before = served.replace(name, listing);
        if (before != null) {
            unsettled.put(name, ++changes);
        }
        return before;
    }

    synchronized boolean isSettled(String name) {
        return !unsettled.containsKey(name);
    }

    synchronized void remove(String name) {
        served.remove(name);
        unsettled.put(name, ++changes);
    }

    synchronized List<Change> unsettled() {
        return unsettled.entrySet().stream()
                .map(entry -> new Change(entry.getKey(), served.get(entry.getKey()), entry.getValue()))
                .toList();
    }

    synchronized void settled(Change change) {
        unsettled.remove(change.name(), change.number());
    }

    /** What a registration carries. */
    synchronized All all() {
        return new All(new TreeMap<>(served), changes);
    }

    synchronized void settled(All carried) {
        unsettled.values().removeIf(number -> number <= carried.number());
    }
}
