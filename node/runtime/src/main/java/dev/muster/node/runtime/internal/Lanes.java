package dev.muster.node.runtime.internal;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.internal.concurrent.Monitor;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One ordered handler's queues. A lane has a thread only while it has work, and is then forgotten. */
final class Lanes {
    /** Each lane's work that has not started. A lane is present while its thread runs. */
    private final Map<Long, Deque<Work>> lanes = new HashMap<>();

    private final Monitor monitor = new Monitor();

    void add(long key, Work work, int capacity) {
        try (var held = monitor.enter()) {
            Deque<Work> lane = lanes.get(key);
            if (lane == null) {
                lanes.put(key, new ArrayDeque<>());
                Thread.ofVirtual().name("muster-lane").start(() -> runFrom(work, key));
            } else if (lane.size() < capacity || work.holdBack("the handler's lane is full")) {
                lane.add(work);
            }
        }
    }

    private void runFrom(Work first, long key) {
        for (Work work = first; work != null; work = next(key)) {
            work.run();
            // An interrupt that one message left behind is not the next one's.
            Thread.interrupted();
        }
    }

    private @Nullable Work next(long key) {
        try (var held = monitor.enter()) {
            Work work = requireNonNull(lanes.get(key)).poll();
            if (work == null) {
                lanes.remove(key);
            }
            return work;
        }
    }

    /** Refuses outside the lock, since a connection that this resumes may deliver more at once. */
    void refuseWaiting() {
        List<Work> waiting = new ArrayList<>();
        try (var held = monitor.enter()) {
            for (Deque<Work> lane : lanes.values()) {
                waiting.addAll(lane);
                lane.clear();
            }
        }
        waiting.forEach(work -> work.refuse(""));
    }
}
