package dev.muster.hub.client.internal;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeSet;

/** The names that a peer serves, and those of them that the hub may have wrong. Thread-safe. */
final class ServedNames {
    private final SortedSet<String> served = new TreeSet<>();

    /** Each with the number of its latest change, so that an answer settles only the change it was about. */
    private final Map<String, Long> unsettled = new LinkedHashMap<>();

    private long changes;

    record Change(String name, boolean served, long number) {}

    record All(List<String> names, long number) {}

    synchronized void add(String name) {
        if (!served.add(name)) {
            throw new IllegalStateException("this client already serves " + name);
        }
        unsettled.put(name, ++changes);
    }

    synchronized void remove(String name) {
        served.remove(name);
        unsettled.put(name, ++changes);
    }

    synchronized List<Change> unsettled() {
        return unsettled.entrySet().stream()
                .map(entry -> new Change(entry.getKey(), served.contains(entry.getKey()), entry.getValue()))
                .toList();
    }

    synchronized void settled(Change change) {
        unsettled.remove(change.name(), change.number());
    }

    /** What a registration carries. */
    synchronized All all() {
        return new All(List.copyOf(served), changes);
    }

    synchronized void settled(All carried) {
        unsettled.values().removeIf(number -> number <= carried.number());
    }
}
