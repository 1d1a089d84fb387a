package dev.muster.hub.server.spi;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MonotonicClock;
import dev.muster.hub.server.internal.store.EntryTable;
import dev.muster.node.InstanceId;
import dev.muster.node.WorkerId;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The default store. Its entries end with the process. Reads and touches take no lock. */
public final class MemoryStore implements HubStore {
    /** A put can be overtaken by its read-back only while its thread is held up, so few need remembering. */
    private static final int MAX_BARRED_OPS = 4096;

    private final String generation = UUID.randomUUID().toString();
    private final EntryTable table = new EntryTable();
    private final Set<UUID> barredOps = new LinkedHashSet<>();
    private long lastIncarnation;

    public MemoryStore() {}

    @Override
    public String kind() {
        return "memory";
    }

    @Override
    public Set<Capability> capabilities() {
        return Set.of(Capability.NON_BLOCKING);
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
    public void attach(Consumer<StoreChange> listener, MonotonicClock clock) {
        table.attach(listener, clock);
    }

    @Override
    public WriteResult put(StoreRecord record, long expected) {
        InstanceId instance = record.instanceId();
        try (var held = table.lock()) {
            WriteResult refusal = barredOps.contains(record.op())
                    ? new WriteResult.Stale(table.incarnation(instance))
                    : table.refusalOfPut(instance, expected);
            if (refusal != null) {
                return refusal;
            }
            table.set(new StoreEntry(record, ++lastIncarnation));
            return new WriteResult.Applied(lastIncarnation);
        }
    }

    @Override
    public OptionalLong resolve(InstanceId instance, UUID op) {
        try (var held = table.lock()) {
            if (barredOps.add(op) && barredOps.size() > MAX_BARRED_OPS) {
                barredOps.remove(barredOps.iterator().next());
            }
            return table.writtenBy(instance, op);
        }
    }

    @Override
    public WriteResult setServices(InstanceId instance, long incarnation, Map<String, Endpoint> services) {
        return change(
                instance,
                incarnation,
                () -> table.set(new StoreEntry(
                        requireNonNull(table.get(instance)).record().toBuilder()
                                .services(services)
                                .build(),
                        incarnation)));
    }

    @Override
    public WriteResult touch(InstanceId instance, long incarnation) {
        // The lock waits out a removal in progress, so that the listener has heard of it before this returns.
        return table.touch(instance, incarnation)
                ? new WriteResult.Applied(incarnation)
                : change(instance, incarnation, () -> {});
    }

    @Override
    public boolean tryTouch(InstanceId instance, long incarnation) {
        return table.touch(instance, incarnation);
    }

    @Override
    public WriteResult remove(InstanceId instance, long incarnation, RemovalCause cause) {
        return change(instance, incarnation, () -> {
            table.expectRemoval(instance, incarnation, cause);
            table.evict(instance);
        });
    }

    @Override
    public void depart(String namespace, String service, String id) {
        table.report(new StoreChange.Departed(namespace, service, id));
    }

    @Override
    public WriteResult replaceRule(String key, @Nullable String expected, @Nullable String value) {
        return table.replaceRule(key, expected, value);
    }

    @Override
    public Map<String, String> rules() {
        return table.rules();
    }

    private WriteResult change(InstanceId instance, long incarnation, Runnable change) {
        try (var held = table.lock()) {
            WriteResult refusal = table.refusalOfChange(instance, incarnation);
            if (refusal != null) {
                return refusal;
            }
            change.run();
            return new WriteResult.Applied(incarnation);
        }
    }

    @Override
    public void reap() {
        for (StoreEntry entry : table.expired()) {
            try (var held = table.lock()) {
                if (table.beginExpiry(entry)) {
                    table.evict(entry.instanceId());
                }
            }
        }
    }

    @Override
    public @Nullable StoreEntry get(InstanceId instance) {
        return table.get(instance);
    }

    @Override
    public @Nullable StoreEntry get(WorkerId worker) {
        return table.get(worker);
    }

    @Override
    public List<StoreEntry> list() {
        return table.list();
    }

    @Override
    public int size() {
        return table.size();
    }

    @Override
    public void close() {}
}
