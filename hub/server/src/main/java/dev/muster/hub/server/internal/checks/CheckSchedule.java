package dev.muster.hub.server.internal.checks;

import static java.util.Objects.requireNonNull;

import dev.muster.hub.protocol.Check;
import dev.muster.hub.server.internal.catalog.CheckFailure;
import dev.muster.hub.server.internal.catalog.Rule;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.catalog.StaticEndpoint;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * Decides which checks start, and when their results change what is listed. It does no I/O and reads no clock. Thread-safe.
 *
 * <p>A check runs in one of three lanes, each with its own limit. So those that hang take turns with each other, and not with
 * those that answer or with a new endpoint's first.
 */
final class CheckSchedule {
    /** A failure whose reason changes with each try must not fill the store's log. */
    private static final long REWORD_NANOS = Duration.ofMinutes(1).toNanos();

    /** How the reason begins for a check that ran out of time. */
    static final String SILENCE = "no answer within ";

    enum Lane {
        /** The latest goes first, so that an operator who adds one does not wait for all that were added before. */
        NEW,
        ANSWERING,
        SLOW
    }

    /** One endpoint's check. Only the schedule changes it. */
    static final class Task {
        final ServiceKey service;
        volatile StaticEndpoint target;
        private final long number;
        private Lane lane;
        private long dueNanos;
        private long storedAtNanos;

        /** How many results in a row have differed from the stored one. */
        private int streak;

        private Task(ServiceKey service, StaticEndpoint target, long number, long nowNanos) {
            this.service = service;
            this.target = target;
            this.number = number;
            this.lane = laneOf(target);
            this.dueNanos = nowNanos;
            this.storedAtNanos = nowNanos;
        }

        Check check() {
            return requireNonNull(target.check());
        }

        private boolean isUnchecked() {
            return CheckFailure.UNCHECKED.equals(target.failure());
        }
    }

    /** A try that has been given a place in a lane. */
    record Run(Task task, Lane lane) {}

    private record Key(ServiceKey service, String id) {}

    private final int maxPerLane;
    private final Map<Key, Task> tasks = new HashMap<>();
    private final Map<Lane, TreeSet<Task>> waiting = new EnumMap<>(Lane.class);
    private final Map<Lane, Integer> running = new EnumMap<>(Lane.class);
    private long lastNumber;

    CheckSchedule(int maxPerLane) {
        this.maxPerLane = maxPerLane;
        for (Lane lane : Lane.values()) {
            waiting.put(
                    lane,
                    new TreeSet<>(Comparator.<Task>comparingLong(task -> task.dueNanos)
                            .thenComparingLong(task -> task.number)));
        }
    }

    synchronized void apply(Rule.OfStatic rule, long nowNanos) {
        Key key = new Key(rule.service(), rule.id());
        StaticEndpoint target = rule.endpoint();
        Task before = tasks.get(key);
        if (before != null && target != null && before.target.isSameAs(target)) {
            before.target = target;
            before.streak = 0;
            before.storedAtNanos = nowNanos;
            // A hub that did not run the check learns only this way in which lane to run it when it leads.
            if (queue(before.lane).remove(before)) {
                before.lane = laneOf(target);
                queue(before.lane).add(before);
            }
            return;
        }
        if (before != null) {
            tasks.remove(key);
            queue(before.lane).remove(before);
        }
        if (target != null && target.check() != null) {
            Task task = new Task(rule.service(), target, ++lastNumber, nowNanos);
            tasks.put(key, task);
            queue(task.lane).add(task);
        }
    }

    private static Lane laneOf(StaticEndpoint target) {
        CheckFailure failure = target.failure();
        if (CheckFailure.UNCHECKED.equals(failure)) {
            return Lane.NEW;
        }
        return failure != null && failure.reason().startsWith(SILENCE) ? Lane.SLOW : Lane.ANSWERING;
    }

    synchronized void clear() {
        tasks.clear();
        waiting.values().forEach(Set::clear);
    }

    /** For a hub that leads again, whose earlier results are too old to count. */
    synchronized void forgetStreaks() {
        tasks.values().forEach(task -> task.streak = 0);
    }

    private NavigableSet<Task> queue(Lane lane) {
        return requireNonNull(waiting.get(lane));
    }

    /** The checks to start now, up to {@code most} of each lane. Each must be {@linkplain #finish finished}. */
    synchronized List<Run> start(long nowNanos, int most) {
        List<Run> started = new ArrayList<>();
        waiting.forEach((lane, queue) -> {
            int room = Math.min(most, maxPerLane - running.getOrDefault(lane, 0));
            for (; room > 0 && !queue.isEmpty() && queue.getFirst().dueNanos <= nowNanos; room--) {
                started.add(new Run(lane == Lane.NEW ? queue.removeLast() : queue.removeFirst(), lane));
                running.merge(lane, 1, Integer::sum);
            }
        });
        return started;
    }

    /** Counts a result, where null is a pass. Returns whether it is now to be stored. */
    synchronized boolean count(Task task, @Nullable CheckFailure result, long nowNanos) {
        CheckFailure stored = task.target.failure();
        if (task.isUnchecked()) {
            return true;
        }
        if ((result == null) == (stored == null)) {
            task.streak = 0;
            return !Objects.equals(result, stored) && nowNanos - task.storedAtNanos >= REWORD_NANOS;
        }
        return ++task.streak
                >= (result == null ? task.check().successes() : task.check().failures());
    }

    /** Frees its place. The next try comes after about the interval, give or take a tenth so that checks spread out. */
    synchronized void finish(Run run, Lane next, long nowNanos) {
        running.merge(run.lane, -1, Integer::sum);
        Task task = run.task;
        if (task.equals(tasks.get(new Key(task.service, task.target.endpoint().id())))) {
            long interval = task.check().interval().toNanos();
            task.lane = next;
            task.dueNanos = nowNanos + ThreadLocalRandom.current().nextLong(interval * 9 / 10, interval * 11 / 10);
            queue(task.lane).add(task);
        }
    }
}
