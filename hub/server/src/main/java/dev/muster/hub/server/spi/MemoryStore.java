package dev.muster.hub.server.spi;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MonotonicClock;
import dev.muster.discovery.internal.Monitor;
import dev.muster.node.InstanceId;
import dev.muster.node.WorkerId;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The default store. Its entries end with the process. Reads and touches take no lock. */
public final class MemoryStore implements HubStore {
    /** A put can be overtaken by its read-back only while its thread is held up, so few need remembering. */
    private static final int MAX_BARRED_OPS = 4096;

    private final String generation = UUID.randomUUID().toString();
    private final Map<InstanceId, Slot> byInstance = new ConcurrentHashMap<>();
    private final Map<WorkerId, Slot> byWorker = new ConcurrentHashMap<>();
    private final Monitor writes = new Monitor();
    private final Set<UUID> barredOps = new LinkedHashSet<>();

    /** Slots by the 100 ms in which to look at them next. A touch moves nothing: the reaper finds it and files again. */
    private final TreeMap<Long, Set<Slot>> calendar = new TreeMap<>();

    private volatile MonotonicClock clock = () -> 0;
    private @Nullable Consumer<StoreEntry> hook;
    private long lastIncarnation;

    private static final class Slot {
        private static final long REAPED = Long.MIN_VALUE;

        private final AtomicLong expiresAt = new AtomicLong();
        private volatile StoreEntry entry;
        private long page;

        Slot(StoreEntry entry) {
            this.entry = entry;
        }
    }

    public MemoryStore() {}

    @Override
    public String kind() {
        return "memory";
    }

    @Override
    public String generation() {
        return generation;
    }

    @Override
    public Continuity continuity() {
        return Continuity.LIVE;
    }

    @Override
    public List<StoreEntry> attach(Consumer<StoreEntry> hook, MonotonicClock clock) {
        try (var held = writes.enter()) {
            if (this.hook != null) {
                throw new IllegalStateException("this store already has a hub");
            }
            this.hook = hook;
            this.clock = clock;
            calendar.clear();
            byInstance.values().forEach(this::startTtl);
            return list();
        }
    }

    @Override
    public WriteResult put(StoreRecord record, long expected) {
        InstanceId instance = record.peer().instanceId();
        WorkerId worker = instance.workerId();
        try (var held = writes.enter()) {
            Slot prior = byInstance.get(instance);
            long current = prior == null ? ABSENT : prior.entry.incarnation();
            if (current != expected || barredOps.contains(record.op())) {
                return new WriteResult.Stale(current);
            }
            Slot holder = byWorker.get(worker);
            if (holder != null && prior == null) {
                return new WriteResult.Conflict(holder.entry.instanceId());
            }
            if (prior != null) {
                unfile(prior);
            }
            Slot slot = new Slot(new StoreEntry(record, ++lastIncarnation));
            startTtl(slot);
            byInstance.put(instance, slot);
            byWorker.put(worker, slot);
            return new WriteResult.Applied(lastIncarnation);
        }
    }

    @Override
    public OptionalLong resolve(InstanceId instance, UUID op) {
        try (var held = writes.enter()) {
            if (barredOps.add(op) && barredOps.size() > MAX_BARRED_OPS) {
                barredOps.remove(barredOps.iterator().next());
            }
            StoreEntry entry = get(instance);
            return entry != null && entry.record().op().equals(op)
                    ? OptionalLong.of(entry.incarnation())
                    : OptionalLong.empty();
        }
    }

    @Override
    public WriteResult setServices(InstanceId instance, long incarnation, Map<String, Endpoint> services) {
        return change(
                instance,
                incarnation,
                slot -> slot.entry = new StoreEntry(
                        slot.entry.record().toBuilder().services(services).build(), incarnation));
    }

    @Override
    public WriteResult touch(InstanceId instance, long incarnation) {
        Slot slot = byInstance.get(instance);
        if (slot != null && slot.entry.incarnation() == incarnation) {
            long renewed = expiry(slot);
            if (slot.expiresAt.updateAndGet(at -> at == Slot.REAPED ? at : Math.max(at, renewed)) != Slot.REAPED) {
                return new WriteResult.Applied(incarnation);
            }
        }
        // The lock waits out a removal in progress, so that the hook has heard of it before this returns.
        return change(instance, incarnation, current -> {});
    }

    @Override
    public WriteResult remove(InstanceId instance, long incarnation) {
        return change(instance, incarnation, this::evict);
    }

    private WriteResult change(InstanceId instance, long incarnation, Consumer<Slot> change) {
        try (var held = writes.enter()) {
            Slot slot = byInstance.get(instance);
            if (slot == null) {
                return new WriteResult.NotFound();
            }
            if (slot.entry.incarnation() != incarnation) {
                return new WriteResult.Stale(slot.entry.incarnation());
            }
            change.accept(slot);
            return new WriteResult.Applied(incarnation);
        }
    }

    @Override
    public void reap() {
        long now = clock.nanos();
        for (Slot slot : due(now)) {
            // One slot at a time, so that a mass expiry does not hold up registrations.
            change(slot.entry.instanceId(), slot.entry.incarnation(), current -> {
                if (current.expiresAt.updateAndGet(at -> at <= now ? Slot.REAPED : at) == Slot.REAPED) {
                    evict(current);
                } else {
                    unfile(current);
                    file(current);
                }
            });
        }
    }

    private List<Slot> due(long now) {
        try (var held = writes.enter()) {
            return hook == null
                    ? List.of()
                    : calendar.headMap(page(now), true).values().stream()
                            .flatMap(Set::stream)
                            .toList();
        }
    }

    private void evict(Slot slot) {
        unfile(slot);
        byInstance.remove(slot.entry.instanceId());
        byWorker.remove(slot.entry.instanceId().workerId());
        if (hook != null) {
            hook.accept(slot.entry);
        }
    }

    private long expiry(Slot slot) {
        return clock.nanos() + slot.entry.record().ttl().toNanos();
    }

    private void startTtl(Slot slot) {
        slot.expiresAt.set(expiry(slot));
        if (!slot.entry.record().isPinned()) {
            file(slot);
        }
    }

    private void file(Slot slot) {
        slot.page = page(slot.expiresAt.get());
        calendar.computeIfAbsent(slot.page, page -> new HashSet<>()).add(slot);
    }

    private void unfile(Slot slot) {
        calendar.computeIfPresent(slot.page, (page, slots) -> slots.remove(slot) && slots.isEmpty() ? null : slots);
    }

    private static long page(long nanos) {
        return Math.floorDiv(nanos, MILLISECONDS.toNanos(100));
    }

    @Override
    public @Nullable StoreEntry get(InstanceId instance) {
        Slot slot = byInstance.get(instance);
        return slot == null ? null : slot.entry;
    }

    @Override
    public @Nullable StoreEntry get(WorkerId worker) {
        Slot slot = byWorker.get(worker);
        return slot == null ? null : slot.entry;
    }

    @Override
    public List<StoreEntry> list() {
        return byInstance.values().stream().map(slot -> slot.entry).toList();
    }

    @Override
    public int size() {
        return byInstance.size();
    }

    @Override
    public void close() {}
}
