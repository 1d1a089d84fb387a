package dev.muster.hub.raft.internal;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.Monitor;
import dev.muster.hub.raft.internal.consensus.MemberService;
import dev.muster.hub.raft.internal.state.ReplicatedState;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedSet;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Checks in with the leader, a few times a second and whenever a request needs it. One check-in is under way at a time, and
 * takes all the renewals that have queued up. Thread-safe.
 */
final class LeaderContact {
    /** A hub that has not been up to date within this time is not live. */
    static final Duration SILENCE_LIMIT = Duration.ofSeconds(3);

    private static final Duration INTERVAL = Duration.ofMillis(250);
    private static final Duration TIMEOUT = Duration.ofSeconds(2);
    private static final int MAX_RENEWALS = 8192;

    private final LeaderCalls leader;
    private final ReplicatedState state;
    private final Supplier<UUID> process;
    private final Monitor monitor = new Monitor();
    private final SequencedSet<Question> queue = new LinkedHashSet<>();
    private volatile long currentAtNanos = System.nanoTime() - SILENCE_LIMIT.toNanos();
    private volatile Map<String, Long> lags = Map.of();

    /** The leader's index at some moment, which this hub has yet to reach. */
    private @Nullable Mark unreached;

    private record Mark(long index, long atNanos) {}

    /** @param index as in {@link CheckIn.Answer} */
    record Reply(long index, List<Boolean> renewed) {}

    private record Question(List<CheckIn.Renewal> renewals, CompletableFuture<Reply> reply) {}

    LeaderContact(LeaderCalls leader, ReplicatedState state, Supplier<UUID> process) {
        this.leader = leader;
        this.state = state;
        this.process = process;
    }

    /** Whether, within this time, the hub had all that a leader had, and a majority confirmed that leader. */
    boolean wasCurrentWithin(Duration time) {
        return System.nanoTime() - currentAtNanos < time.toNanos();
    }

    /** As in the latest {@link CheckIn.Answer}. */
    Map<String, Long> lags() {
        return lags;
    }

    /** Empty if no leader answered in time. */
    Optional<Reply> ask(List<CheckIn.Renewal> renewals, Deadline deadline) throws InterruptedException {
        Question question = new Question(renewals, new CompletableFuture<>());
        monitor.change(() -> queue.add(question));
        try {
            return Optional.of(question.reply.get(deadline.remaining().toNanos(), NANOSECONDS));
        } catch (ExecutionException | TimeoutException e) {
            return Optional.empty();
        } finally {
            try (var held = monitor.enter()) {
                queue.remove(question);
            }
        }
    }

    void run() throws InterruptedException {
        while (true) {
            try {
                checkIn(waiting());
                monitor.await(
                        Deadline.after(wasCurrentWithin(SILENCE_LIMIT) ? INTERVAL : LeaderCalls.LOOK),
                        () -> !queue.isEmpty());
            } catch (IOException noLeader) {
                Thread.sleep(LeaderCalls.LOOK);
            }
        }
    }

    private List<Question> waiting() {
        try (var held = monitor.enter()) {
            List<Question> taken = new ArrayList<>();
            int room = MAX_RENEWALS;
            for (Iterator<Question> next = queue.iterator(); room > 0 && next.hasNext(); ) {
                taken.add(next.next());
                room -= Math.max(1, taken.getLast().renewals.size());
            }
            return taken;
        }
    }

    private void checkIn(List<Question> questions) throws IOException, InterruptedException {
        long sentAt = System.nanoTime();
        List<CheckIn.Renewal> renewals = questions.stream()
                .flatMap(question -> question.renewals.stream())
                .toList();
        byte[] request = new CheckIn(leader.self().id(), process.get(), state.index(), renewals).encode();
        CheckIn.Answer answer = CheckIn.Answer.decode(leader.call(MemberService.Method.CHECK_IN, request, TIMEOUT));
        lags = answer.lags();
        reach(new Mark(answer.index(), sentAt));
        monitor.change(() -> questions.forEach(queue::remove));
        Iterator<Boolean> renewed = answer.renewed().iterator();
        questions.forEach(question -> question.reply.complete(new Reply(
                answer.index(),
                question.renewals.stream().map(renewal -> renewed.next()).toList())));
    }

    /** A busy follower is always a little behind, so it counts as current as of the last mark that it has passed. */
    private void reach(Mark latest) {
        if (unreached != null && state.index() >= unreached.index) {
            currentAtNanos = unreached.atNanos;
            unreached = null;
        }
        if (state.index() >= latest.index) {
            currentAtNanos = latest.atNanos;
            unreached = null;
        } else if (unreached == null) {
            unreached = latest;
        }
    }
}
