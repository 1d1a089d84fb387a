package dev.muster.hub.etcd.internal;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.Monitor;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.node.WorkerId;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;

/** The writes that wait for their turn, in order. It hands out no two for one worker id at once. */
final class WriteQueue {
    private static final int MAX_WRITES = 65_536;
    private static final long MAX_BYTES = 64L << 20;

    private final Monitor monitor = new Monitor();

    /** Each write has a deadline for its first sending, so that its answer can come before its caller gives up. */
    private final LinkedHashMap<Write<?>, Deadline> waiting = new LinkedHashMap<>();

    private long bytes;
    private boolean closed;

    void add(Write<?> write, Deadline sendBy) {
        monitor.change(() -> {
            if (closed) {
                throw HubException.notReady("the hub no longer holds its store");
            }
            if (waiting.size() >= MAX_WRITES || bytes + write.bytes > MAX_BYTES) {
                throw new HubException(
                                ErrorCode.UNAVAILABLE,
                                "the etcd store queues up to 65,536 writes or 64 MiB, and is full: try again")
                        .withReason(Wire.REASON_LIMIT);
            }
            waiting.put(write, sendBy);
            bytes += write.bytes;
        });
    }

    static HubException behind() {
        return new HubException(
                ErrorCode.UNAVAILABLE,
                "the write was not sent, as an earlier request to etcd took too long: try again");
    }

    /** Takes a write out for good, and returns whether it never left. */
    boolean abandon(Write<?> write) {
        try (var held = monitor.enter()) {
            remove(write);
            return write.progress == Write.Progress.UNSENT;
        }
    }

    private void remove(Write<?> write) {
        if (waiting.remove(write) != null) {
            bytes -= write.bytes;
        }
    }

    /** Waits for writes, until the time is up or {@code otherWork} holds. {@link #wake()} has that looked at again. */
    void await(Duration timeout, BooleanSupplier otherWork) throws InterruptedException {
        monitor.await(Deadline.after(timeout), () -> !waiting.isEmpty() || otherWork.getAsBoolean());
    }

    void wake() {
        monitor.signal();
    }

    /** Ends the writes at the front that the copy settles, and returns those to send, which keep their places. */
    List<Write<?>> next() {
        try (var held = monitor.enter()) {
            TxnBatch<Write<?>> batch = new TxnBatch<>();
            Set<WorkerId> busy = new HashSet<>();
            List<Write<?>> over = new ArrayList<>();
            for (Map.Entry<Write<?>, Deadline> entry : waiting.entrySet()) {
                Write<?> write = entry.getKey();
                if (busy.contains(write.instance.workerId())) {
                    continue;
                }
                if (write.settle() || isTooLate(write, entry.getValue())) {
                    write.release();
                    over.add(write);
                } else if (batch.add(write, write.bytes)) {
                    write.progress = Write.Progress.UNANSWERED;
                    busy.add(write.instance.workerId());
                } else {
                    write.release();
                    break;
                }
            }
            over.forEach(this::remove);
            return batch.take();
        }
    }

    private static boolean isTooLate(Write<?> write, Deadline sendBy) {
        return write.progress == Write.Progress.UNSENT
                && sendBy.hasPassed()
                && write.result.completeExceptionally(behind());
    }

    /** Ends every write, and takes no more. */
    void close() {
        monitor.change(() -> {
            closed = true;
            waiting.keySet().forEach(write -> write.result.cancel(false));
        });
    }
}
