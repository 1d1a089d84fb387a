package dev.muster.hub.raft.internal;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.raft.internal.consensus.RaftNode;
import dev.muster.hub.raft.internal.format.Command;
import dev.muster.hub.raft.internal.state.ReplicatedState;
import dev.muster.hub.server.internal.store.EntryTable;
import dev.muster.hub.server.spi.RemovalCause;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/** What a hub does only while it leads: it keeps the TTLs, expires entries, and retires the hubs that have fallen silent. */
final class Leadership {
    /** It is above the time after which a hub that is cut off ends its watches by itself. */
    private static final Duration RETIRE_AFTER = Duration.ofSeconds(5);

    /** Caps one pass, so that a mass expiry leaves the log room for registrations. */
    private static final int MAX_EXPIRED_PER_PASS = 4096;

    private final RaftNode node;
    private final ReplicatedState state;
    private final EntryTable table;
    private final Proposals proposals;
    private volatile Term current = new Term(-1, Map.of(), Map.of());
    private CompletableFuture<?> lastPass = CompletableFuture.completedFuture(true);

    /** @param heard the log's time at each process's last check-in, which stands still while this hub is paused */
    private record Term(long number, Map<UUID, Long> heard, Map<String, Progress> members) {}

    private record Progress(long lag, Deadline stale) {}

    Leadership(RaftNode node, ReplicatedState state, EntryTable table, Proposals proposals) {
        this.node = node;
        this.state = state;
        this.table = table;
        this.proposals = proposals;
    }

    /** Renewals are not in the log, so a new leader knows of none. */
    void begin(long term) {
        table.restartTtls();
        current = new Term(term, new ConcurrentHashMap<>(), new ConcurrentHashMap<>());
    }

    /** The term in which this hub leads, or -1. */
    long term() {
        long term = current.number;
        return term == node.leadingTerm() ? term : -1;
    }

    /** Whether this hub leads and has applied all that is committed. A follower may apply a change, and answer for it, first. */
    boolean hasAppliedAll() {
        long committed = node.committedIndex();
        return term() >= 0 && state.index() >= committed;
    }

    CompletableFuture<CheckIn.Answer> answer(CheckIn checkIn) {
        Term term = current;
        if (term() < 0) {
            return CompletableFuture.failedFuture(notLeading());
        }
        return node.confirm().thenApply(confirmed -> {
            List<Boolean> renewed = checkIn.renewals().stream()
                    .map(renewal -> table.touch(renewal.instance(), renewal.incarnation()))
                    .toList();
            if (term() != term.number) {
                throw notLeading();
            }
            long index = state.index();
            term.heard.put(checkIn.process(), state.clock.nanos());
            term.members.put(
                    checkIn.member(),
                    new Progress(Math.max(0, index - checkIn.index()), Deadline.after(LeaderContact.SILENCE_LIMIT)));
            term.members.values().removeIf(progress -> progress.stale.hasPassed());
            Map<String, Long> lags = new HashMap<>();
            term.members.forEach((member, progress) -> lags.put(member, progress.lag));
            return new CheckIn.Answer(index, renewed, lags);
        });
    }

    private static HubException notLeading() {
        return HubException.notReady("this hub does not lead");
    }

    /** Proposes the removals that are due, unless the last are still on their way. Completes when all are applied. One thread calls this. */
    CompletableFuture<?> expire() {
        Term term = current;
        if (lastPass.isDone() && term.number >= 0 && term() == term.number) {
            table.expired().stream()
                    .limit(MAX_EXPIRED_PER_PASS)
                    .filter(table::beginExpiry)
                    .forEach(entry -> propose(new Command.Remove(
                            entry.instanceId(), entry.incarnation(), RemovalCause.EXPIRED, term.number)));
            retireSilent(term);
        }
        return lastPass;
    }

    private void retireSilent(Term term) {
        long now = state.clock.nanos();
        Set<UUID> processes = state.processes();
        term.heard.keySet().retainAll(processes);
        for (UUID process : processes) {
            if (now - term.heard.computeIfAbsent(process, unheard -> now) > RETIRE_AFTER.toNanos()
                    && !process.equals(proposals.process())) {
                propose(new Command.Retire(process, term.number));
            }
        }
    }

    private void propose(Command command) {
        lastPass = proposals.add(command).result;
    }
}
