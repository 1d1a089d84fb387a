package dev.muster.hub.raft.internal.state;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.MonotonicClock;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.Monitor;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.raft.internal.format.Batch;
import dev.muster.hub.raft.internal.format.Command;
import dev.muster.hub.raft.internal.format.Snapshot;
import dev.muster.hub.raft.internal.format.Snapshot.HubProcess;
import dev.muster.hub.server.internal.callers.CallerEvent;
import dev.muster.hub.server.internal.cluster.Replica;
import dev.muster.hub.server.internal.history.Event;
import dev.muster.hub.server.internal.store.EntryTable;
import dev.muster.hub.server.spi.StoreChange;
import dev.muster.hub.server.spi.StoreEntry;
import dev.muster.hub.server.spi.StoreRecord;
import dev.muster.hub.server.spi.WriteResult;
import dev.muster.node.InstanceId;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Applies the log's entries. What it does depends on them alone, so every member has the same state after the same entry.
 * Thread-safe.
 */
public final class ReplicatedState {
    public final LogClock clock;
    private final EntryTable table;
    private final Replica replica;
    private final Observer observer;
    private final RecentChanges recent = new RecentChanges();
    private final Map<UUID, HubProcess> processes = new ConcurrentHashMap<>();
    private final Monitor applied = new Monitor();
    private volatile long index = -1;
    private volatile long position;
    private long nanos;

    /** Hears what was applied, on the thread that applies it, so it must not block. */
    public interface Observer {
        /** Each command's result is its {@link WriteResult}, its refusal, or what {@link Replica#apply} gave. */
        void applied(Batch batch, List<@Nullable Object> results);

        /** If a snapshot brought this, batches may have been {@code skipped}: applied, but not seen here. */
        void processesChanged(Map<UUID, HubProcess> processes, boolean skipped);
    }

    public ReplicatedState(EntryTable table, Replica replica, MonotonicClock clock, Observer observer) {
        this.table = table;
        this.replica = replica;
        this.clock = new LogClock(clock);
        this.observer = observer;
    }

    /** Of the last entry that was applied. */
    public long index() {
        return index;
    }

    /** Counts the commands whose every effect can be read. */
    public long position() {
        return position;
    }

    public Set<UUID> processes() {
        return Set.copyOf(processes.keySet());
    }

    public boolean awaitIndex(long wanted, Deadline deadline) throws InterruptedException {
        return index >= wanted || applied.await(deadline, () -> index >= wanted);
    }

    /** For an entry that has no commands. */
    public synchronized void advanceTo(long entryIndex) {
        applied.change(() -> index = Math.max(index, entryIndex));
    }

    /** An entry that was applied before, as when the log is opened again, changes nothing. */
    public synchronized void apply(long term, long entryIndex, byte[] entry) {
        if (entryIndex > index) {
            Batch batch = Batch.decode(entry);
            nanos = Math.max(nanos, batch.nanos());
            clock.saw(nanos);
            replica.setTime(batch.date());
            apply(term, batch);
            advanceTo(entryIndex);
        }
    }

    /** The batches of a retired process are void. It learns that, and sends them again as a new one. */
    private void apply(long term, Batch batch) {
        HubProcess sender = processes.get(batch.process());
        if (sender == null && batch.commands().getFirst() instanceof Command.Join(String member)) {
            sender = new HubProcess(member, 0, null);
        }
        if (sender == null || batch.number() <= sender.lastBatch()) {
            return;
        }
        processes.put(batch.process(), new HubProcess(sender.member(), batch.number(), sender.node()));
        List<@Nullable Object> results = new ArrayList<>();
        for (Command command : batch.commands()) {
            long next = position + 1;
            results.add(processes.containsKey(batch.process()) ? run(command, batch.process(), term, next) : null);
            position = next;
        }
        observer.applied(batch, results);
        if (batch.commands().stream()
                .anyMatch(command -> command instanceof Command.Join || command instanceof Command.Retire)) {
            observer.processesChanged(processes, false);
        }
    }

    private @Nullable Object run(Command command, UUID process, long term, long at) {
        switch (command) {
            case Command.Put put -> {
                return put(put, process, at);
            }
            case Command.SetServices change -> {
                return setServices(change, at);
            }
            case Command.Remove removal -> {
                return isOfTerm(removal.term(), term)
                        ? remove(removal, at)
                        : HubException.notReady("this hub no longer leads");
            }
            case Command.ReplaceRule change -> {
                WriteResult result = table.replaceRule(change.key(), change.expected(), change.value());
                if (result instanceof WriteResult.Applied) {
                    change.events().forEach(replica::note);
                }
                return result;
            }
            case Command.Note(Event event) -> replica.note(event);
            case Command.AboutCallers(CallerEvent event) -> {
                return replica.apply(event, process, nanos);
            }
            case Command.Join(String member) ->
                new TreeMap<>(processes).forEach((other, known) -> {
                    if (known.member().equals(member) && !other.equals(process)) {
                        retire(other);
                    }
                });
            case Command.Retire(UUID silent, long leaderTerm) -> {
                if (isOfTerm(leaderTerm, term)) {
                    retire(silent);
                }
            }
            case Command.Depart(String namespace, String service, String id) ->
                table.report(new StoreChange.Departed(namespace, service, id));
            case Command.Barrier() -> {}
        }
        return null;
    }

    /** A leader that was held up, and has been replaced, must not act on the silence that it saw. */
    private static boolean isOfTerm(long wanted, long term) {
        return wanted == Command.ANY_TERM || wanted == term;
    }

    private Object put(Command.Put put, UUID process, long at) {
        InstanceId instance = put.record().instanceId();
        Object refusal = recent.mayHaveChanged(instance, put.seen())
                ? outdated(instance)
                : table.refusalOfPut(instance, put.expected());
        if (refusal != null) {
            return refusal;
        }
        if (put.record().isPinned()) {
            processes.computeIfPresent(process, (id, own) -> new HubProcess(own.member(), own.lastBatch(), instance));
        }
        recent.note(instance, at);
        table.set(new StoreEntry(put.record(), at));
        return new WriteResult.Applied(at);
    }

    private Object setServices(Command.SetServices change, long at) {
        InstanceId instance = change.instance();
        Object refusal = recent.mayHaveChanged(instance, change.seen())
                ? outdated(instance)
                : table.refusalOfChange(instance, change.incarnation());
        if (refusal != null) {
            return refusal;
        }
        StoreRecord record = requireNonNull(table.get(instance)).record();
        recent.note(instance, at);
        table.set(new StoreEntry(record.toBuilder().services(change.services()).build(), change.incarnation()));
        return new WriteResult.Applied(change.incarnation());
    }

    private static HubException outdated(InstanceId instance) {
        return new HubException(
                ErrorCode.BUSY, "instance " + instance + " has just changed through another hub: try again");
    }

    private WriteResult remove(Command.Remove removal, long at) {
        WriteResult refusal = table.refusalOfChange(removal.instance(), removal.incarnation());
        if (refusal != null) {
            return refusal;
        }
        recent.note(removal.instance(), at);
        table.expectRemoval(removal.instance(), removal.incarnation(), removal.cause());
        table.evict(removal.instance());
        return new WriteResult.Applied(removal.incarnation());
    }

    private void retire(UUID process) {
        HubProcess gone = processes.remove(process);
        if (gone != null) {
            StoreEntry own = gone.node() == null ? null : table.get(gone.node());
            if (own != null && own.record().isPinned()) {
                table.evict(own.instanceId());
            }
            replica.apply(new CallerEvent.HubGone(), process, nanos);
        }
    }

    public synchronized Snapshot snapshot() {
        return new Snapshot(
                position,
                table.list(),
                Map.copyOf(table.rules()),
                new Snapshot.Running(nanos, Map.copyOf(processes), recent.positions(), recent.older(), replica.save()));
    }

    public synchronized Snapshot backup() {
        return new Snapshot(
                position,
                table.list().stream()
                        .filter(entry -> !entry.record().isPinned())
                        .toList(),
                Map.copyOf(table.rules()),
                null);
    }

    /** Takes a snapshot's state in place of its own. A backup comes only before any entry, so the rest is then as new. */
    public synchronized void restore(long snapshotIndex, Snapshot snapshot) {
        Snapshot.Running running = snapshot.running() != null
                ? snapshot.running()
                : new Snapshot.Running(0, Map.of(), Map.of(), 0, replica.save());
        nanos = running.nanos();
        clock.saw(nanos);
        recent.restore(running.recentChanges(), running.olderChanges());
        processes.clear();
        processes.putAll(running.processes());
        replica.restore(running.hub(), snapshot.entries(), snapshot.rules(), () -> {
            table.setRules(snapshot.rules());
            load(snapshot.entries());
        });
        position = snapshot.position();
        observer.processesChanged(processes, true);
        advanceTo(snapshotIndex);
    }

    private void load(List<StoreEntry> entries) {
        Set<InstanceId> kept = entries.stream().map(StoreEntry::instanceId).collect(Collectors.toSet());
        table.list().stream()
                .map(StoreEntry::instanceId)
                .filter(id -> !kept.contains(id))
                .forEach(table::evict);
        entries.forEach(table::set);
    }
}
