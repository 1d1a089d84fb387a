package dev.muster.hub.server.internal.concurrent;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.SequencedMap;

/**
 * A queue of tasks in which owners take turns, so that one with many tasks delays another by only one. Not thread-safe.
 *
 * @param <K> what tells owners apart
 */
public final class FairQueue<K> {
    private final SequencedMap<K, Deque<Runnable>> byOwner = new LinkedHashMap<>();

    public void add(K owner, Runnable task) {
        byOwner.computeIfAbsent(owner, unused -> new ArrayDeque<>(2)).add(task);
    }

    public boolean isEmpty() {
        return byOwner.isEmpty();
    }

    /** Takes the oldest task of the owner whose turn it is. The queue must not be empty. */
    public Runnable remove() {
        Map.Entry<K, Deque<Runnable>> next = byOwner.pollFirstEntry();
        Runnable task = next.getValue().remove();
        if (!next.getValue().isEmpty()) {
            byOwner.put(next.getKey(), next.getValue());
        }
        return task;
    }
}
