package dev.muster.hub.server.internal.store;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.muster.discovery.MonotonicClock;
import dev.muster.discovery.internal.concurrent.Monitor;
import dev.muster.hub.server.spi.HubStore;
import dev.muster.hub.server.spi.RemovalCause;
import dev.muster.hub.server.spi.StoreChange;
import dev.muster.hub.server.spi.StoreEntry;
import dev.muster.hub.server.spi.WriteResult;
import dev.muster.node.InstanceId;
import dev.muster.node.WorkerId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A store's entries and rules in memory, with their TTLs and the listener that hears of each change. Reads and touches take no lock. Each change takes
 * the table's, which a caller may {@linkplain #lock() hold} across a check and its change.
 */
public final class EntryTable {
    private static final long EXPIRING = Long.MIN_VALUE;

    private final Map<InstanceId, Slot> byInstance = new ConcurrentHashMap<>();
    private final Map<WorkerId, Slot> byWorker = new ConcurrentHashMap<>();
    private final Map<String, String> rules = new ConcurrentHashMap<>();
    private final Monitor writes = new Monitor();

    /** Slots by the 100 ms in which to look at them next. A touch leaves a slot where it is, and the reaper moves it on. */
    private final TreeMap<Long, Set<Slot>> expiryBuckets = new TreeMap<>();

    private volatile MonotonicClock clock = () -> 0;
    private @Nullable Consumer<StoreChange> listener;

    private static final class Slot {
        private final AtomicLong expiresAt = new AtomicLong();
        private volatile StoreEntry entry;
        private volatile RemovalCause removalCause = RemovalCause.EXPIRED;
        private long bucket;

        Slot(StoreEntry entry) {
            this.entry = entry;
        }
    }

    public Monitor.Held lock() {
        return writes.enter();
    }

    /** As {@link HubStore#attach}. */
    public void attach(Consumer<StoreChange> listener, MonotonicClock clock) {
        try (var held = lock()) {
            if (this.listener != null) {
                throw new IllegalStateException("this store already has a hub");
            }
            this.listener = listener;
            this.clock = clock;
            restartTtls();
            byInstance.values().forEach(slot -> listener.accept(new StoreChange.Loaded(slot.entry)));
            // The rules come last, so that a split weighs its service once and not after each entry.
            rules.forEach((key, value) -> listener.accept(new StoreChange.RuleChanged(key, value)));
        }
    }

    /** Starts every TTL afresh, and cancels each expiry that has begun. */
    public void restartTtls() {
        try (var held = lock()) {
            expiryBuckets.clear();
            byInstance.values().forEach(this::startTtl);
        }
    }

    public long incarnation(InstanceId instance) {
        StoreEntry entry = get(instance);
        return entry == null ? HubStore.ABSENT : entry.incarnation();
    }

    /** The instance's incarnation, if its current record is the one written with {@code op}. */
    public OptionalLong writtenBy(InstanceId instance, UUID op) {
        StoreEntry entry = get(instance);
        return entry != null && entry.record().op().equals(op)
                ? OptionalLong.of(entry.incarnation())
                : OptionalLong.empty();
    }

    /** Why a put that expects this incarnation cannot apply; null if it can. */
    public @Nullable WriteResult refusalOfPut(InstanceId instance, long expected) {
        long current = incarnation(instance);
        if (current != expected) {
            return new WriteResult.Stale(current);
        }
        StoreEntry holder = get(instance.workerId());
        return holder != null && current == HubStore.ABSENT ? new WriteResult.Conflict(holder.instanceId()) : null;
    }

    /** Why a change to this incarnation cannot apply; null if it can. */
    public @Nullable WriteResult refusalOfChange(InstanceId instance, long incarnation) {
        long current = incarnation(instance);
        if (current == HubStore.ABSENT) {
            return new WriteResult.NotFound();
        }
        return current == incarnation ? null : new WriteResult.Stale(current);
    }

    /** Shows an entry. A new incarnation starts its TTL, and the current one keeps it. */
    public void set(StoreEntry entry) {
        try (var held = lock()) {
            Slot prior = byInstance.get(entry.instanceId());
            if (prior != null && prior.entry.incarnation() == entry.incarnation()) {
                StoreEntry before = prior.entry;
                if (!before.equals(entry)) {
                    prior.entry = entry;
                    report(new StoreChange.Written(before, entry));
                }
                return;
            }
            if (prior != null) {
                unschedule(prior);
            }
            Slot slot = new Slot(entry);
            startTtl(slot);
            byInstance.put(entry.instanceId(), slot);
            byWorker.put(entry.instanceId().workerId(), slot);
            report(new StoreChange.Written(prior == null ? null : prior.entry, entry));
        }
    }

    /** Removes the instance's entry, if it has one. It has expired, unless another cause is {@linkplain #expectRemoval expected}. */
    public void evict(InstanceId instance) {
        try (var held = lock()) {
            Slot slot = byInstance.remove(instance);
            if (slot != null) {
                unschedule(slot);
                byWorker.remove(instance.workerId(), slot);
                report(new StoreChange.Removed(slot.entry, slot.removalCause));
            }
        }
    }

    /** Sets the cause to report if this incarnation is evicted. */
    public void expectRemoval(InstanceId instance, long incarnation, RemovalCause cause) {
        Slot slot = slot(instance, incarnation);
        if (slot != null) {
            slot.removalCause = cause;
        }
    }

    /** As {@link HubStore#replaceRule}. */
    public WriteResult replaceRule(String key, @Nullable String expected, @Nullable String value) {
        try (var held = lock()) {
            if (!Objects.equals(rules.get(key), expected)) {
                return new WriteResult.Stale(HubStore.ABSENT);
            }
            setRule(key, value);
            return new WriteResult.Applied(HubStore.ABSENT);
        }
    }

    /** Shows a rule, or with null none. */
    public void setRule(String key, @Nullable String value) {
        try (var held = lock()) {
            if (!Objects.equals(value == null ? rules.remove(key) : rules.put(key, value), value)) {
                report(new StoreChange.RuleChanged(key, value));
            }
        }
    }

    /** Shows these rules, and no others. */
    public void setRules(Map<String, String> all) {
        try (var held = lock()) {
            all.forEach(this::setRule);
            rules.keySet().stream()
                    .filter(key -> !all.containsKey(key))
                    .toList()
                    .forEach(key -> setRule(key, null));
        }
    }

    /** As {@link HubStore#rules}. */
    public Map<String, String> rules() {
        return Collections.unmodifiableMap(rules);
    }

    /** Tells the listener of a change, in order with the table's own. */
    public void report(StoreChange change) {
        try (var held = lock()) {
            if (listener != null) {
                listener.accept(change);
            }
        }
    }

    /** Starts a TTL again. False if that incarnation is not current, or its expiry has begun. */
    public boolean touch(InstanceId instance, long incarnation) {
        Slot slot = slot(instance, incarnation);
        if (slot == null) {
            return false;
        }
        long renewed = expiry(slot);
        return slot.expiresAt.updateAndGet(at -> at == EXPIRING ? at : Math.max(at, renewed)) != EXPIRING;
    }

    /** The entries whose TTL has run out. It takes the lock one slot at a time, so as not to hold up registrations. */
    public List<StoreEntry> expired() {
        long now = clock.nanos();
        List<StoreEntry> expired = new ArrayList<>();
        for (Slot slot : due(now)) {
            try (var held = lock()) {
                if (slot.expiresAt.get() <= now) {
                    expired.add(slot.entry);
                } else if (slot.equals(byInstance.get(slot.entry.instanceId()))) {
                    unschedule(slot);
                    schedule(slot);
                }
            }
        }
        return expired;
    }

    private List<Slot> due(long now) {
        try (var held = lock()) {
            return listener == null
                    ? List.of()
                    : expiryBuckets.headMap(bucket(now), true).values().stream()
                            .flatMap(Set::stream)
                            .toList();
        }
    }

    /** Makes touches of an entry fail, if it is current and still expired. The caller then evicts it, or cancels this. */
    public boolean beginExpiry(StoreEntry entry) {
        Slot slot = slot(entry.instanceId(), entry.incarnation());
        long now = clock.nanos();
        return slot != null && slot.expiresAt.updateAndGet(at -> at <= now ? EXPIRING : at) == EXPIRING;
    }

    /** Lets touches of an entry succeed again. It stays expired until one comes. */
    public void cancelExpiry(StoreEntry entry) {
        Slot slot = slot(entry.instanceId(), entry.incarnation());
        if (slot != null) {
            slot.expiresAt.compareAndSet(EXPIRING, clock.nanos());
        }
    }

    private @Nullable Slot slot(InstanceId instance, long incarnation) {
        Slot slot = byInstance.get(instance);
        return slot != null && slot.entry.incarnation() == incarnation ? slot : null;
    }

    private long expiry(Slot slot) {
        return clock.nanos() + slot.entry.record().ttl().toNanos();
    }

    private void startTtl(Slot slot) {
        slot.expiresAt.set(expiry(slot));
        if (!slot.entry.record().isPinned()) {
            schedule(slot);
        }
    }

    private void schedule(Slot slot) {
        slot.bucket = bucket(slot.expiresAt.get());
        expiryBuckets.computeIfAbsent(slot.bucket, bucket -> new HashSet<>()).add(slot);
    }

    private void unschedule(Slot slot) {
        expiryBuckets.computeIfPresent(
                slot.bucket, (bucket, slots) -> slots.remove(slot) && slots.isEmpty() ? null : slots);
    }

    private static long bucket(long nanos) {
        return Math.floorDiv(nanos, MILLISECONDS.toNanos(100));
    }

    public @Nullable StoreEntry get(InstanceId instance) {
        Slot slot = byInstance.get(instance);
        return slot == null ? null : slot.entry;
    }

    public @Nullable StoreEntry get(WorkerId worker) {
        Slot slot = byWorker.get(worker);
        return slot == null ? null : slot.entry;
    }

    public List<StoreEntry> list() {
        return byInstance.values().stream().map(slot -> slot.entry).toList();
    }

    public int size() {
        return byInstance.size();
    }
}
