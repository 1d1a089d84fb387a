package dev.muster.hub.server.internal.catalog;

import dev.muster.hub.server.internal.limits.HeapEstimate;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;

/**
 * The subscribers of one service that share an executor. A change costs one hand-off to the group however large it is, and
 * changes that pile up before the executor's turn are delivered as one batch. Thread-safe.
 */
final class SubscriberGroup {
    private static final long MAX_QUEUED_BYTES = 16 << 20;
    private static final long CHANGE_BYTES = 64;

    private final Service service;
    private final Executor executor;
    private final Map<Subscriber, Subscription> subscriptions = new LinkedHashMap<>(2);
    private List<Change> queue = new ArrayList<>();
    private long queuedBytes;
    private long posted;

    /** The number of changes that had been posted when the queue was last dropped. */
    private long dropped;

    /** @param joinedAt the number of changes that had been posted when it joined */
    private record Subscription(Subscriber subscriber, long joinedAt) {}

    SubscriberGroup(Service service, Executor executor) {
        this.service = service;
        this.executor = executor;
    }

    synchronized void join(Subscriber subscriber) {
        subscriptions.put(subscriber, new Subscription(subscriber, posted));
    }

    /** Returns whether the group is now empty. */
    synchronized boolean leave(Subscriber subscriber) {
        subscriptions.remove(subscriber);
        return subscriptions.isEmpty();
    }

    synchronized void post(List<Change> changes) {
        changes.forEach(this::post);
    }

    private void post(Change change) {
        boolean isScheduled = !queue.isEmpty();
        if (queuedBytes > MAX_QUEUED_BYTES) {
            queue.clear();
            queuedBytes = 0;
            dropped = posted;
        }
        queuedBytes += change instanceof Change.OfEndpoint put && put.member() != null
                ? put.member().heapBytes / HeapEstimate.COPIES
                : CHANGE_BYTES;
        posted++;
        queue.add(change);
        if (!isScheduled) {
            executor.execute(this::deliver);
        }
    }

    synchronized void skipChanges() {
        List<Subscriber> all = List.copyOf(subscriptions.keySet());
        executor.execute(() -> all.forEach(Subscriber::missedChanges));
    }

    private void deliver() {
        List<Change> changes;
        Subscription[] recipients;
        long first;
        long lost;
        synchronized (this) {
            changes = queue;
            recipients = subscriptions.values().toArray(Subscription[]::new);
            first = posted - changes.size();
            lost = dropped;
            queue = new ArrayList<>();
            queuedBytes = 0;
        }
        ChangeBatch whole = new ChangeBatch(service, changes);
        for (Subscription recipient : recipients) {
            int earlier = (int) Math.max(0, recipient.joinedAt - first);
            if (recipient.joinedAt < lost) {
                recipient.subscriber.missedChanges();
            } else if (earlier < changes.size()) {
                recipient.subscriber.changed(
                        earlier == 0 ? whole : new ChangeBatch(service, changes.subList(earlier, changes.size())));
            }
        }
    }
}
