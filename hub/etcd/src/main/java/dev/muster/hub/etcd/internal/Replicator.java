package dev.muster.hub.etcd.internal;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.muster.discovery.RegistryException;
import dev.muster.discovery.etcd.internal.Etcd;
import dev.muster.discovery.etcd.internal.EtcdFailure;
import dev.muster.discovery.etcd.internal.Ops;
import dev.muster.discovery.etcd.internal.PrefixWatch;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.Monitor;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.server.internal.store.EntryTable;
import dev.muster.hub.server.spi.Continuity;
import dev.muster.hub.server.spi.StoreEntry;
import dev.muster.node.InstanceId;
import io.etcd.jetcd.ByteSequence;
import io.etcd.jetcd.KeyValue;
import io.etcd.jetcd.kv.TxnResponse;
import io.etcd.jetcd.op.Op;
import io.etcd.jetcd.options.GetOption;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the local copy in step with etcd. One thread at a time commits and catches up.
 *
 * <p>Each commit writes the barrier, and needs it to be where the copy last saw it. So a transaction that is held up on
 * its way can never apply after a later one, and once the copy shows a later barrier it shows whether that one did.
 */
final class Replicator {
    private static final Logger LOG = LoggerFactory.getLogger(Replicator.class);

    private final Etcd etcd;
    private final Keys keys;
    private final PrefixOwnership ownership;
    private final EntryTable table;
    private final LocalCopy copy;
    private final Runnable onBreak;
    private final Monitor monitor = new Monitor();
    private volatile Continuity continuity = Continuity.LOST;
    private @Nullable PrefixWatch watch;
    private @Nullable RegistryException breakage;
    private boolean restored;

    Replicator(Etcd etcd, Keys keys, PrefixOwnership ownership, EntryTable table, LocalCopy copy, Runnable onBreak) {
        this.etcd = etcd;
        this.keys = keys;
        this.ownership = ownership;
        this.table = table;
        this.copy = copy;
        this.onBreak = onBreak;
    }

    Continuity continuity() {
        return continuity;
    }

    /** Returns once the copy shows the writes, with whether each met its conditions. After a failure, catch up. */
    List<Boolean> commit(List<Op> writes) throws InterruptedException {
        long before = copy.revision();
        long sentAtNanos = System.nanoTime();
        TxnResponse answer = sendAfter(copy.barrier(), writes);
        long answeredAtNanos = System.nanoTime();
        if (answer.getHeader().getRevision() <= before) {
            noteRestore();
            throw new RegistryException("etcd's revision went back");
        }
        awaitCopyAt(answer.getHeader().getRevision());
        reportIfSlow(sentAtNanos, answeredAtNanos);
        return answer.getTxnResponses().stream().map(TxnResponse::isSucceeded).toList();
    }

    /** A slow commit leaves the store live, so nothing else would tell why the writes behind it were refused. */
    private void reportIfSlow(long sentAtNanos, long answeredAtNanos) {
        long shownAtNanos = System.nanoTime();
        if (shownAtNanos - sentAtNanos > etcd.timeout().toNanos() / 2) {
            LOG.warn(
                    "A commit held up the hub's writes: etcd answered after {} ms, and its watch showed it {} ms later",
                    NANOSECONDS.toMillis(answeredAtNanos - sentAtNanos),
                    NANOSECONDS.toMillis(shownAtNanos - answeredAtNanos));
        }
    }

    /** Makes the store live again: by the changes since the copy's revision, or if those are gone by a reload. */
    void catchUp() throws InterruptedException {
        stopWatching();
        TxnResponse found = locked(Op.get(keys.barrier(), GetOption.DEFAULT));
        long stored = found.getGetResponses().getFirst().getKvs().stream()
                .mapToLong(KeyValue::getModRevision)
                .sum();
        if (stored < copy.barrier() || found.getHeader().getRevision() < copy.revision()) {
            noteRestore();
        }
        long barrier = locked(writeBarrier()).getHeader().getRevision();
        if (restored) {
            writeBack(barrier);
        }
        if (continuity == Continuity.LOST) {
            copy.reload(etcd.list(keys.prefix()));
            restored = false;
        }
        startWatching();
        awaitCopyAt(barrier);
        // A reload shows nothing of the watch, which must work before the store counts as live.
        commit(List.of());
        monitor.change(() -> continuity = breakage == null ? Continuity.LIVE : continuity);
    }

    private TxnResponse sendAfter(long barrier, List<Op> writes) {
        TxnResponse answer = etcd.once(client -> client.getKVClient()
                .txn()
                .If(ownership.lock().isHeld())
                .If(Ops.isAt(keys.barrier(), barrier))
                .Then(writes.toArray(Op[]::new))
                .Then(writeBarrier())
                .commit());
        if (!answer.isSucceeded()) {
            throw new RegistryException("the prefix is not as this hub left it");
        }
        return answer;
    }

    private TxnResponse locked(Op op) {
        TxnResponse answer = etcd.call(client -> client.getKVClient()
                .txn()
                .If(ownership.lock().isHeld())
                .Then(op)
                .commit());
        if (!answer.isSucceeded()) {
            ownership.fence("its lock has gone");
            throw new RegistryException("another hub may hold the prefix " + keys);
        }
        return answer;
    }

    private Op writeBarrier() {
        return Ops.put(keys.barrier(), ByteSequence.EMPTY, 0);
    }

    private void noteRestore() {
        if (!restored) {
            LOG.warn("etcd has gone back to an earlier state, so this hub writes its own entries back");
        }
        monitor.change(() -> continuity = Continuity.LOST);
        restored = true;
        copy.revisionsWentBack();
    }

    /** Writes the local copy over a restored etcd. The backup has this store's lock, so it was taken under this hub and is older than the copy. */
    private void writeBack(long barrier) {
        Etcd.Listing restoredState = etcd.list(keys.prefix());
        Set<InstanceId> instances = new HashSet<>(copy.unknownIn(restoredState));
        table.list().forEach(entry -> instances.add(entry.instanceId()));
        Set<String> rules = new HashSet<>(copy.rulesIn(restoredState).keySet());
        rules.addAll(table.rules().keySet());
        Iterator<SizedOp> writes = Stream.concat(
                        rules.stream().map(this::writeBackRule),
                        instances.stream().map(this::writeBackRecord))
                .iterator();
        TxnBatch<Op> batch = new TxnBatch<>();
        long last = barrier;
        while (writes.hasNext()) {
            SizedOp write = writes.next();
            while (!batch.add(write.op, write.bytes)) {
                last = sendAfter(last, batch.take()).getHeader().getRevision();
            }
        }
        sendAfter(last, batch.take());
    }

    private record SizedOp(Op op, int bytes) {}

    private SizedOp writeBackRule(String key) {
        String value = table.rules().get(key);
        return new SizedOp(
                Writes.ofRule(keys, key, value),
                value == null ? 0 : Etcd.bytes(value).size());
    }

    private SizedOp writeBackRecord(InstanceId instance) {
        StoreEntry entry = table.get(instance);
        ByteSequence value = entry == null ? ByteSequence.EMPTY : ByteSequence.from(RecordJson.write(entry.record()));
        Op record = entry == null
                ? Ops.delete(keys.record(instance))
                : Ops.put(keys.record(instance), value, ownership.custody());
        return new SizedOp(Ops.when(List.of(), record, Ops.delete(keys.services(instance))), value.size());
    }

    private void startWatching() {
        PrefixWatch started = PrefixWatch.open(etcd, keys.prefix(), copy.revision(), events -> {
            copy.apply(events);
            monitor.signal();
        });
        monitor.change(() -> {
            watch = started;
            breakage = null;
        });
        Thread.ofPlatform().daemon().name("muster-etcd-watch").start(() -> {
            try {
                started.awaitClosed();
            } catch (InterruptedException | RuntimeException e) {
                watchBroke(
                        started,
                        e instanceof RegistryException known ? known : new RegistryException("the watch failed", e));
            }
        });
    }

    private void watchBroke(PrefixWatch broken, RegistryException cause) {
        monitor.change(() -> {
            if (broken.equals(watch)) {
                breakage = cause;
                lostTouch(cause);
            }
        });
        onBreak.run();
    }

    void lostTouch(RuntimeException cause) {
        monitor.change(() -> {
            if (continuity == Continuity.LIVE && !ownership.isOver()) {
                LOG.warn("The store is degraded, so the hub answers only lookups: {}", Text.describe(cause));
            }
            boolean missedChanges =
                    cause instanceof EtcdFailure failure && failure.kind() == EtcdFailure.Kind.COMPACTED;
            if (missedChanges) {
                LOG.info("etcd has compacted changes that the store missed, so it loads the prefix again");
            }
            continuity = missedChanges || continuity == Continuity.LOST ? Continuity.LOST : Continuity.DEGRADED;
        });
    }

    /** Waits for the copy to reach a revision. The timeout starts again whenever the watch makes progress. */
    private void awaitCopyAt(long revision) throws InterruptedException {
        try (var held = monitor.enter()) {
            while (copy.revision() < revision) {
                long before = copy.revision();
                if (breakage != null) {
                    throw breakage;
                }
                if (!monitor.await(
                        Deadline.after(etcd.timeout()), () -> breakage != null || copy.revision() != before)) {
                    throw new RegistryException("the watch showed nothing within " + Text.duration(etcd.timeout()));
                }
            }
        }
    }

    void stopWatching() {
        PrefixWatch last;
        try (var held = monitor.enter()) {
            last = watch;
            watch = null;
        }
        if (last != null) {
            last.close();
        }
    }
}
