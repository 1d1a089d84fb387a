package dev.muster.node.runtime.internal.dispatch;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.internal.concurrent.Monitor;
import dev.muster.node.WorkerId;
import dev.muster.node.runtime.internal.IoThread;
import dev.muster.node.runtime.internal.limits.SharedLimit;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One ordered handler's queues. A lane has a thread only while it has work, and is then forgotten. */
final class OrderedLanes {
    /** The key of the one lane of a handler that is ordered globally. */
    static final long ALL_SENDERS = 0;

    /** Each lane's work that has not started. A lane is present while its thread runs. */
    private final Map<Long, Deque<InboundRequest>> lanes = new HashMap<>();

    /** How much each sender has in the lane that all share. */
    private final Map<WorkerId, Integer> waitingBySender = new HashMap<>();

    private final Monitor monitor = new Monitor();

    void add(long key, InboundRequest request, int capacity) {
        try (var held = monitor.enter()) {
            Deque<InboundRequest> lane = lanes.get(key);
            if (lane == null) {
                lanes.put(key, new ArrayDeque<>());
                Thread.ofVirtual().name("muster-lane").start(() -> runFrom(request, key));
            } else if (hasRoom(lane, request, capacity) || request.refuseOrPause("the handler's lane is full")) {
                lane.add(request);
                count(key, request, 1);
            }
        }
    }

    /** In a lane that all senders share, the last eighth is for those that have little in it. */
    private boolean hasRoom(Deque<InboundRequest> lane, InboundRequest request, int capacity) {
        return lane.size() < SharedLimit.commonPart(capacity)
                || (lane.size() < capacity && waitingBySender.getOrDefault(request.sender(), 0) < capacity / 32);
    }

    private void count(long key, InboundRequest request, int change) {
        if (key == ALL_SENDERS && waitingBySender.merge(request.sender(), change, Integer::sum) == 0) {
            waitingBySender.remove(request.sender());
        }
    }

    private void runFrom(InboundRequest first, long key) {
        for (InboundRequest request = first; request != null; request = next(key)) {
            IoThread.guard(request);
            // An interrupt that one message left behind is not the next one's.
            Thread.interrupted();
        }
    }

    private @Nullable InboundRequest next(long key) {
        try (var held = monitor.enter()) {
            InboundRequest request = requireNonNull(lanes.get(key)).poll();
            if (request == null) {
                lanes.remove(key);
            } else {
                count(key, request, -1);
            }
            return request;
        }
    }

    /** Refuses outside the lock, since a connection that this resumes may deliver more at once. */
    void refuseWaiting() {
        List<InboundRequest> waiting = new ArrayList<>();
        try (var held = monitor.enter()) {
            for (Deque<InboundRequest> lane : lanes.values()) {
                waiting.addAll(lane);
                lane.clear();
            }
            waitingBySender.clear();
        }
        waiting.forEach(request -> request.refuse(""));
    }
}
