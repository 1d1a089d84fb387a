package dev.muster.hub.testkit;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MonotonicClock;
import dev.muster.hub.server.spi.Continuity;
import dev.muster.hub.server.spi.HubStore;
import dev.muster.hub.server.spi.MemoryStore;
import dev.muster.hub.server.spi.RemovalCause;
import dev.muster.hub.server.spi.StoreChange;
import dev.muster.hub.server.spi.StoreEntry;
import dev.muster.hub.server.spi.StoreException;
import dev.muster.hub.server.spi.StoreRecord;
import dev.muster.hub.server.spi.WriteResult;
import dev.muster.node.InstanceId;
import dev.muster.node.WorkerId;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** An in-memory store that fails, stalls or loses answers on request. With no fault set it keeps the contract. */
public final class FaultStore implements HubStore {
    /** The calls that can be made to fail. */
    public enum Call {
        PUT,
        RESOLVE,
        SET_SERVICES,
        TOUCH,
        REMOVE,
        REPLACE_RULE
    }

    /** What happens to a call. {@link #resolve} has no indeterminate answer, so it throws for each of these. */
    public enum Fault {
        /** It throws {@link StoreException} and changes nothing. */
        FAIL,
        /** It answers Indeterminate, and changes nothing. */
        LOSE_REQUEST,
        /** It applies, and answers Indeterminate. */
        LOSE_ANSWER
    }

    private final MemoryStore entries = new MemoryStore();
    private final String generation;
    private final Map<Call, Queue<Fault>> faults = new ConcurrentHashMap<>();
    private final Map<Call, Queue<Gate>> gates = new ConcurrentHashMap<>();
    private volatile Continuity continuity = Continuity.LIVE;
    private volatile boolean closed;

    public FaultStore() {
        generation = entries.generation();
    }

    private FaultStore(String generation) {
        this.generation = generation;
    }

    /** A store with the records, rules and generation of another, as a durable store would be found by the next hub. */
    public static FaultStore copyOf(HubStore store) {
        FaultStore copy = new FaultStore(store.generation());
        store.list().forEach(entry -> copy.entries.put(entry.record(), ABSENT));
        store.rules().forEach((key, value) -> copy.entries.replaceRule(key, null, value));
        return copy;
    }

    /** Queues a fault for the next call of that kind that has none. */
    public FaultStore failNext(Call call, Fault fault) {
        queue(faults, call).add(fault);
        return this;
    }

    /** Stops the next call of that kind at a gate, before it does anything. */
    public Gate gateNext(Call call) {
        Gate gate = new Gate();
        queue(gates, call).add(gate);
        return gate;
    }

    /** Drops the faults that no call has met. */
    public void clearFaults() {
        faults.clear();
    }

    public void setContinuity(Continuity continuity) {
        this.continuity = continuity;
    }

    /** Removes an instance's entry, if it has one, as if its TTL had run out. */
    public void expire(InstanceId instance) {
        StoreEntry entry = entries.get(instance);
        if (entry != null) {
            entries.remove(instance, entry.incarnation(), RemovalCause.EXPIRED);
        }
    }

    public boolean isClosed() {
        return closed;
    }

    private static <T> Queue<T> queue(Map<Call, Queue<T>> queues, Call call) {
        return queues.computeIfAbsent(call, unused -> new ConcurrentLinkedQueue<>());
    }

    private @Nullable Fault arrive(Call call) {
        Fault fault = queue(faults, call).poll();
        Gate gate = queue(gates, call).poll();
        if (gate != null) {
            gate.pass();
        }
        if (fault == Fault.FAIL || (fault != null && call == Call.RESOLVE)) {
            throw new StoreException(call + " failed on request");
        }
        return fault;
    }

    private WriteResult change(Call call, Supplier<WriteResult> change) {
        Fault fault = arrive(call);
        WriteResult result = fault == Fault.LOSE_REQUEST ? new WriteResult.Indeterminate() : change.get();
        return fault == null ? result : new WriteResult.Indeterminate();
    }

    @Override
    public String kind() {
        return "fault";
    }

    @Override
    public String generation() {
        return generation;
    }

    @Override
    public Continuity continuity() {
        return continuity;
    }

    @Override
    public void attach(Consumer<StoreChange> listener, MonotonicClock clock) {
        entries.attach(listener, clock);
    }

    @Override
    public WriteResult put(StoreRecord record, long expected) {
        return change(Call.PUT, () -> entries.put(record, expected));
    }

    @Override
    public OptionalLong resolve(InstanceId instance, UUID op) {
        arrive(Call.RESOLVE);
        return entries.resolve(instance, op);
    }

    @Override
    public WriteResult setServices(InstanceId instance, long incarnation, Map<String, Endpoint> services) {
        return change(Call.SET_SERVICES, () -> entries.setServices(instance, incarnation, services));
    }

    @Override
    public WriteResult touch(InstanceId instance, long incarnation) {
        return change(Call.TOUCH, () -> entries.touch(instance, incarnation));
    }

    @Override
    public WriteResult remove(InstanceId instance, long incarnation, RemovalCause cause) {
        return change(Call.REMOVE, () -> entries.remove(instance, incarnation, cause));
    }

    @Override
    public void depart(String namespace, String service, String id) {
        entries.depart(namespace, service, id);
    }

    @Override
    public WriteResult replaceRule(String key, @Nullable String expected, @Nullable String value) {
        return change(Call.REPLACE_RULE, () -> entries.replaceRule(key, expected, value));
    }

    @Override
    public Map<String, String> rules() {
        return entries.rules();
    }

    @Override
    public void reap() {
        entries.reap();
    }

    @Override
    public @Nullable StoreEntry get(InstanceId instance) {
        return entries.get(instance);
    }

    @Override
    public @Nullable StoreEntry get(WorkerId worker) {
        return entries.get(worker);
    }

    @Override
    public List<StoreEntry> list() {
        return entries.list();
    }

    @Override
    public int size() {
        return entries.size();
    }

    @Override
    public void close() {
        closed = true;
    }
}
