package dev.muster.hub.etcd.internal;

import static java.util.Objects.requireNonNullElse;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MonotonicClock;
import dev.muster.discovery.RegistryException;
import dev.muster.discovery.etcd.internal.Etcd;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.server.internal.store.EntryTable;
import dev.muster.hub.server.spi.Continuity;
import dev.muster.hub.server.spi.HubStore;
import dev.muster.hub.server.spi.RemovalCause;
import dev.muster.hub.server.spi.StoreChange;
import dev.muster.hub.server.spi.StoreEntry;
import dev.muster.hub.server.spi.StoreException;
import dev.muster.hub.server.spi.StoreRecord;
import dev.muster.hub.server.spi.WriteResult;
import dev.muster.node.InstanceId;
import dev.muster.node.WorkerId;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A hub's registrations in etcd, under a prefix that it holds alone. Reads and touches stay in this process. */
final class EtcdStore implements HubStore {
    /** Caps one pass, so that a mass expiry leaves the writer time for registrations. */
    private static final int MAX_EXPIRED_PER_PASS = 4096;

    private static final Duration REAPER_LOOK = Duration.ofMillis(50);

    private final Etcd etcd;
    private final PrefixOwnership ownership;
    private final EntryTable table = new EntryTable();
    private final WriteQueue queue = new WriteQueue();
    private final LocalCopy copy;
    private final Replicator replicator;
    private final Writes writes;

    private EtcdStore(Etcd etcd, Keys keys, PrefixOwnership ownership) {
        this.etcd = etcd;
        this.ownership = ownership;
        this.copy = new LocalCopy(table, keys, ownership);
        this.replicator = new Replicator(etcd, keys, ownership, table, copy, queue::wake);
        this.writes = new Writes(keys, ownership.custody(), table, copy);
    }

    /** If this fails, the lock is freed and the connection is still the caller's. */
    static EtcdStore load(Etcd etcd, StoreUri uri, PrefixOwnership ownership) throws InterruptedException {
        EtcdStore store = new EtcdStore(etcd, uri.keys(), ownership);
        try {
            ownership.keepLock();
            store.start();
            return store;
        } catch (InterruptedException | RuntimeException | Error e) {
            ownership.release();
            store.replicator.stopWatching();
            throw e;
        }
    }

    private void start() throws InterruptedException {
        replicator.catchUp();
        ownership.keepCustody(copy::leasesInUse);
        new Committer(replicator, queue, ownership, table).start();
        for (StoreEntry entry : list()) {
            if (entry.record().isPinned()
                    && remove(entry.instanceId(), entry.incarnation(), RemovalCause.WITHDREW)
                            instanceof WriteResult.Indeterminate) {
                throw new RegistryException("etcd did not confirm the removal of an earlier hub's own entry");
            }
        }
    }

    @Override
    public String kind() {
        return "etcd";
    }

    @Override
    public String generation() {
        return ownership.generation();
    }

    /** The time in microseconds is above every earlier revision, since no hub changes that fast. Unlike etcd's own revision, it does not go back with a restore. */
    @Override
    public long firstRevision() {
        return ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now());
    }

    @Override
    public Continuity continuity() {
        Continuity ofCopy = replicator.continuity();
        if (ownership.isFenced()) {
            return Continuity.FENCED;
        }
        return ofCopy == Continuity.LIVE && !ownership.isLockValid() ? Continuity.DEGRADED : ofCopy;
    }

    @Override
    public void attach(Consumer<StoreChange> listener, MonotonicClock clock) {
        table.attach(listener, clock);
    }

    @Override
    public WriteResult put(StoreRecord record, long expected) {
        return change(writes.put(record, expected));
    }

    @Override
    public OptionalLong resolve(InstanceId instance, UUID op) {
        Duration ttl = Deadline.longer(Duration.ofSeconds(2), etcd.timeout().multipliedBy(2));
        try {
            long lease = etcd.grant(ttl).getID();
            return run(writes.resolve(instance, op, lease))
                    .orElseThrow(() -> new StoreException("etcd did not answer the read-back"));
        } catch (RegistryException e) {
            throw new StoreException(Text.describe(e), e);
        }
    }

    @Override
    public WriteResult setServices(InstanceId instance, long incarnation, Map<String, Endpoint> services) {
        StoreEntry entry = table.get(instance);
        return entry != null && entry.incarnation() == incarnation
                ? change(writes.setServices(entry, services))
                : refusal(instance, incarnation);
    }

    @Override
    public WriteResult touch(InstanceId instance, long incarnation) {
        if (table.touch(instance, incarnation)) {
            return new WriteResult.Applied(incarnation);
        }
        return table.incarnation(instance) == incarnation
                ? change(writes.touch(instance, incarnation))
                : refusal(instance, incarnation);
    }

    /** The lock waits out a removal that is being applied, so that the listener has heard of it. */
    private WriteResult refusal(InstanceId instance, long incarnation) {
        try (var held = table.lock()) {
            return requireNonNullElse(table.refusalOfChange(instance, incarnation), new WriteResult.NotFound());
        }
    }

    @Override
    public boolean tryTouch(InstanceId instance, long incarnation) {
        return table.touch(instance, incarnation);
    }

    @Override
    public WriteResult remove(InstanceId instance, long incarnation, RemovalCause cause) {
        return change(writes.remove(instance, incarnation, cause));
    }

    @Override
    public void depart(String namespace, String service, String id) {
        table.report(new StoreChange.Departed(namespace, service, id));
    }

    @Override
    public WriteResult replaceRule(String key, @Nullable String expected, @Nullable String value) {
        return change(writes.replaceRule(key, expected, value));
    }

    @Override
    public Map<String, String> rules() {
        return table.rules();
    }

    @Override
    public void reap() {
        List<Write<Boolean>> expiries = table.expired().stream()
                .limit(MAX_EXPIRED_PER_PASS)
                .map(writes::expire)
                .toList();
        Deadline deadline = answerDeadline();
        try {
            expiries.forEach(expiry -> queue.add(expiry, deadline));
            // The hub's timer calls this, and must soon hear if the store is no longer live.
            int over = 0;
            while (over < expiries.size()
                    && !deadline.hasPassed()
                    && continuity() == Continuity.LIVE
                    && !Thread.currentThread().isInterrupted()) {
                over += expiries.get(over).await(REAPER_LOOK) ? 1 : 0;
            }
        } finally {
            expiries.forEach(queue::abandon);
        }
    }

    private WriteResult change(Write<WriteResult> write) {
        return run(write).orElseGet(WriteResult.Indeterminate::new);
    }

    /** The deadline is a little over one request's timeout, so that a request which got no answer can still be settled. */
    private Deadline answerDeadline() {
        return Deadline.after(etcd.timeout().plus(etcd.timeout().dividedBy(8)));
    }

    /** Empty if the write was sent and its outcome is not known in time. */
    private <T> Optional<T> run(Write<T> write) {
        Deadline deadline = answerDeadline();
        queue.add(write, Deadline.after(etcd.timeout().multipliedBy(3).dividedBy(4)));
        if (!write.await(deadline.remaining()) && queue.abandon(write) && !write.result.isDone()) {
            throw WriteQueue.behind();
        }
        return switch (write.result.state()) {
            case SUCCESS -> Optional.of(write.result.resultNow());
            case FAILED -> throw (RuntimeException) write.result.exceptionNow();
            case RUNNING, CANCELLED -> Optional.empty();
        };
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
    public void close() {
        try (etcd) {
            queue.close();
            ownership.release();
            replicator.stopWatching();
        }
    }
}
