package dev.muster.hub.server.internal.directory;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;

/**
 * The subscribers of one service on one event loop. A write costs one hand-off per loop however many watch, and changes
 * that pile up before the loop's turn go out as one write to each.
 */
final class Audience {
    private final String service;
    private final Executor loop;

    /** Each with the number of changes posted before it joined. Only the loop touches it. */
    private final Map<Subscriber, Long> subscribers = new HashMap<>();

    private List<Change> queue = new ArrayList<>();
    private long posted;

    Audience(String service, Executor loop) {
        this.service = service;
        this.loop = loop;
    }

    synchronized void join(Subscriber subscriber) {
        subscribers.put(subscriber, posted);
    }

    boolean leave(Subscriber subscriber) {
        return subscribers.remove(subscriber) != null;
    }

    boolean isEmpty() {
        return subscribers.isEmpty();
    }

    synchronized void post(Change change) {
        posted++;
        queue.add(change);
        if (queue.size() == 1) {
            loop.execute(this::deliver);
        }
    }

    private void deliver() {
        List<Change> changes;
        long first;
        synchronized (this) {
            changes = queue;
            first = posted - changes.size();
            queue = new ArrayList<>();
        }
        Batch whole = new Batch(service, changes);
        // A copy, because a subscriber whose connection has broken leaves while it is written to.
        Map.copyOf(subscribers)
                .forEach((subscriber, joinedAt) -> subscriber.deliver(
                        joinedAt <= first
                                ? whole
                                : new Batch(service, changes.subList((int) (joinedAt - first), changes.size()))));
    }
}
