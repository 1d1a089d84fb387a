package dev.muster.discovery.internal.registry;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.Lease;
import dev.muster.discovery.RegistryException;
import dev.muster.discovery.internal.concurrent.TaskQueue;
import dev.muster.discovery.internal.concurrent.Tasks;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gathers the renewals of one registry's Holds into batches. A renewal after a quiet spell goes alone and at once, and those that
 * follow closely share a request. Each Hold has one renewal here at most. Thread-safe.
 */
public final class RenewalBatcher {
    private static final Logger LOG = LoggerFactory.getLogger(RenewalBatcher.class);
    private static final Duration INTERVAL = Duration.ofMillis(20);
    private static final int MAX_BATCH = 1000;

    /** A shorter lease has no time to wait for company. */
    private static final Duration MIN_TTL = Duration.ofSeconds(2);

    private final TaskQueue senders = new TaskQueue("muster-renew-batch", 8);

    /** By TTL, since a request's timeout follows from that. */
    private final Map<Duration, Set<Renewal>> waiting = new LinkedHashMap<>();

    private boolean gathering;
    private boolean senderQueued;

    /** Unless it is removed, it ends in one call of {@link #renewed}, {@link #failed} or {@link #sendAlone}. Those must not block. */
    public interface Renewal {
        Lease lease();

        /** Calls the registry for this renewal's batch, for a bounded time. */
        Set<Lease> renewTogether(List<Lease> leases);

        void renewed();

        void failed(RegistryException failure);

        void sendAlone();
    }

    public synchronized void add(Renewal renewal) {
        Duration ttl = renewal.lease().ttl();
        if (ttl.compareTo(MIN_TTL) < 0) {
            renewal.sendAlone();
        } else if (gathering) {
            waiting.computeIfAbsent(ttl, absent -> new LinkedHashSet<>()).add(renewal);
        } else {
            gathering = true;
            Tasks.onTimer(INTERVAL, this::endInterval);
            renewal.sendAlone();
        }
    }

    /** Takes a renewal back. False if it is not waiting here. */
    public synchronized boolean remove(Renewal renewal) {
        Set<Renewal> alike = waiting.get(renewal.lease().ttl());
        boolean removed = alike != null && alike.remove(renewal);
        waiting.values().removeIf(Set::isEmpty);
        return removed;
    }

    private synchronized void endInterval() {
        gathering = !waiting.isEmpty();
        if (gathering) {
            Tasks.onTimer(INTERVAL, this::endInterval);
            queueSender();
        }
    }

    private void queueSender() {
        if (!senderQueued) {
            senderQueued = true;
            senders.execute(() -> send(takeBatch()));
        }
    }

    private synchronized List<Renewal> takeBatch() {
        senderQueued = false;
        if (waiting.isEmpty()) {
            return List.of();
        }
        Duration ttl = waiting.keySet().iterator().next();
        Set<Renewal> alike = requireNonNull(waiting.remove(ttl));
        List<Renewal> batch = alike.stream().limit(MAX_BATCH).toList();
        batch.forEach(alike::remove);
        if (!alike.isEmpty()) {
            waiting.put(ttl, alike);
        }
        if (!waiting.isEmpty()) {
            queueSender();
        }
        return batch;
    }

    private static void send(List<Renewal> batch) {
        Set<Lease> renewed = Set.of();
        try {
            if (batch.size() > 1) {
                renewed = requireNonNull(batch.get(0)
                        .renewTogether(batch.stream().map(Renewal::lease).toList()));
            }
        } catch (RegistryException failure) {
            batch.forEach(renewal -> renewal.failed(failure));
            return;
        } catch (RuntimeException | Error unexpected) {
            LOG.debug("A batch of renewals failed, so each is sent alone", unexpected);
        }
        for (Renewal renewal : batch) {
            Tasks.notify(renewed.contains(renewal.lease()) ? Renewal::renewed : Renewal::sendAlone, renewal);
        }
    }
}
