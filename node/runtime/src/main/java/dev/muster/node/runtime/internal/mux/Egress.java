package dev.muster.node.runtime.internal.mux;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.node.runtime.internal.Futures;
import dev.muster.node.runtime.internal.control.SystemMessenger;
import dev.muster.node.runtime.internal.peer.OrderedConnection;
import dev.muster.node.runtime.internal.stream.SenderSignals;
import dev.muster.node.spi.Frame;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What this node sends on a lane in one epoch: its producers' frames, and its readers' answers. It lasts as long as one
 * connection, since nothing is sent twice. A batch stays open until the transport asks for it, so a single item leaves at
 * once and many items share a write.
 *
 * <p>Its monitor guards its send paths too. Signals are raised outside it.
 */
final class Egress {
    private static final int MAX_SLOTS = 65_536;

    /** Slots are reused in turn, so that a late answer finds no stream with the same index and generation. */
    private static final int SPARE_SLOTS = 256;

    private static final Duration READ_OUT_TIME = Duration.ofSeconds(10);
    private static final Duration IDLE_LIMIT = Duration.ofMinutes(1);

    private final SystemMessenger messenger;
    private final Lane lane;
    private final int maxQueuedBytes;
    private final int firstGeneration;
    private final BatchWriter writer;
    private final CompletableFuture<OrderedConnection> connection;
    private final Deque<byte[]> sealed = new ArrayDeque<>();
    private final Deque<CompletableFuture<Boolean>> unwritten = new ArrayDeque<>();
    private final Map<Integer, MuxSendPath> paths = new HashMap<>();
    private final Deque<Integer> freeSlots = new ArrayDeque<>();

    /** The send paths that found the queue full, in order, with the size of the frame that each has to send. */
    private final SequencedMap<MuxSendPath, Integer> waiting = new LinkedHashMap<>();

    private long sealedBytes;
    private int slotsMade;
    private boolean retired;
    private @Nullable Deadline idleLimit;
    private volatile @Nullable Deadline readOut;

    /** The batches that the transport has yet to be told of. */
    private final AtomicInteger unannounced = new AtomicInteger();

    Egress(SystemMessenger messenger, Lane lane, long epoch, int maxQueuedBytes) {
        this.messenger = messenger;
        this.lane = lane;
        this.maxQueuedBytes = maxQueuedBytes;
        this.writer = new BatchWriter(lane.version(), lane.number(), epoch);
        this.connection = messenger.connectionTo(lane.peer());
        // A reader's answers name no epoch, so a late one must not fit a slot of this one.
        this.firstGeneration = (int) (epoch * 37) & 0xff;
    }

    /** Null if this has been retired. */
    synchronized @Nullable MuxSendPath open(long anchor, long session, SendWindow window, SenderSignals signals)
            throws IOException {
        if (retired) {
            return null;
        }
        if (freeSlots.size() < SPARE_SLOTS && slotsMade < MAX_SLOTS) {
            freeSlots.addFirst(slotsMade++ << Byte.SIZE | firstGeneration);
        } else if (freeSlots.isEmpty()) {
            throw new IOException("its lane has " + MAX_SLOTS + " streams");
        }
        int slot = freeSlots.remove();
        batch(0).open(slot, 0, anchor, session);
        MuxSendPath path = new MuxSendPath(this, slot, session, window, signals, lastBatch());
        paths.put(slot, path);
        return path;
    }

    synchronized @Nullable MuxSendPath find(int slot) {
        return paths.get(slot);
    }

    /** Under the lock. */
    void free(MuxSendPath path, int slot) {
        paths.remove(slot);
        waiting.remove(path);
        freeSlots.add((slot & ~0xff) | ((slot + 1) & 0xff));
    }

    /** Adds a reader's answer. Returns false if this has been retired. */
    boolean answer(Consumer<RecordSink> record) {
        synchronized (this) {
            if (retired) {
                return false;
            }
            record.accept(batch(0));
        }
        announce();
        return true;
    }

    /** Under the lock. */
    boolean isRetired() {
        return retired;
    }

    synchronized boolean isFull() {
        return sealedBytes >= maxQueuedBytes;
    }

    /** Under the lock. Returns false if the queue is full, and then the sender is signalled when there is room. */
    boolean admit(MuxSendPath path, int frameBytes) {
        if (sealedBytes < maxQueuedBytes) {
            return true;
        }
        waiting.put(path, frameBytes);
        return false;
    }

    /** Under the lock, and to be followed by {@link #announce}. The batch to write a frame of this size to. */
    RecordSink batch(int frameBytes) {
        if (!writer.isEmpty() && writer.size() + frameBytes > BatchWriter.FULL_BYTES) {
            sealed.add(writer.seal());
            sealedBytes += sealed.getLast().length;
        }
        if (writer.isEmpty()) {
            unwritten.add(new CompletableFuture<>());
            unannounced.incrementAndGet();
            idleLimit = null;
        }
        return writer;
    }

    /** Under the lock. Completes when the newest batch is written. */
    CompletableFuture<Boolean> lastBatch() {
        return unwritten.isEmpty() ? CompletableFuture.completedFuture(true) : unwritten.getLast();
    }

    synchronized CompletableFuture<Boolean> whenWritten() {
        return lastBatch();
    }

    /** Outside the lock. Each frame that is queued takes the oldest batch, so the order of the threads here does not matter. */
    void announce() {
        for (int left = unannounced.get() == 0 ? 0 : unannounced.getAndSet(0); left > 0; left--) {
            var unused = connection
                    .thenCompose(open -> open.send(this::takeBatch))
                    .whenComplete((written, failure) -> {
                        if (failure == null) {
                            wrote();
                        } else {
                            // This thread may be a sender's, with its lock held.
                            Thread.ofVirtual().name("muster-lane-lost").start(() -> fail(Futures.explain(failure)));
                        }
                    });
        }
    }

    private Frame takeBatch() {
        byte[] batch;
        List<MuxSendPath> woken = List.of();
        synchronized (this) {
            if (sealed.isEmpty()) {
                batch = writer.seal();
            } else {
                batch = sealed.remove();
                sealedBytes -= batch.length;
            }
            if (sealedBytes <= maxQueuedBytes / 2 && !waiting.isEmpty()) {
                woken = takeWaiting(maxQueuedBytes - sealedBytes);
            }
        }
        woken.forEach(path -> path.signals.hasRoom());
        return messenger.message(Lane.handler(lane.number()), batch);
    }

    /** Under the lock. Takes only as many as there is room for, since waking all of them for each batch takes quadratic time. */
    private List<MuxSendPath> takeWaiting(long roomBytes) {
        List<MuxSendPath> taken = new ArrayList<>();
        for (long left = roomBytes; left > 0 && !waiting.isEmpty(); ) {
            Map.Entry<MuxSendPath, Integer> first = waiting.pollFirstEntry();
            taken.add(first.getKey());
            left -= first.getValue();
        }
        return taken;
    }

    /** Those that were woken may have given up, and then no batch follows to wake the rest. */
    private void wakeIfIdle() {
        List<MuxSendPath> woken;
        synchronized (this) {
            woken = takeWaiting(unwritten.isEmpty() ? Long.MAX_VALUE : 0);
        }
        woken.forEach(path -> path.signals.hasRoom());
    }

    private void wrote() {
        CompletableFuture<Boolean> batch;
        synchronized (this) {
            batch = unwritten.poll();
        }
        if (batch != null) {
            batch.complete(true);
        }
    }

    boolean hasFailed() {
        return readOut != null;
    }

    /** Whether it failed so long ago that all the frames of a producer which finished and left have been read. */
    boolean hasLongFailed() {
        Deadline known = readOut;
        return known != null && known.hasPassed();
    }

    private void fail(String why) {
        if (readOut == null) {
            readOut = messenger.deadlineAfter(READ_OUT_TIME);
        }
        List<MuxSendPath> cut;
        List<CompletableFuture<Boolean>> lost;
        synchronized (this) {
            retired = true;
            cut = List.copyOf(paths.values());
            lost = List.copyOf(unwritten);
            paths.clear();
            unwritten.clear();
        }
        cut.forEach(path -> path.signals.lost(why));
        lost.forEach(batch -> batch.completeExceptionally(new IOException(why)));
    }

    /** Whether a new stream or an answer must start another epoch. */
    synchronized boolean isOver() {
        return retired
                || (connection.isDone()
                        && (connection.isCompletedExceptionally()
                                || !connection.join().isOpen()));
    }

    /** For the sweeping thread. Returns whether this can be removed. */
    boolean sweep() {
        if (isOver()) {
            retire();
            return true;
        }
        wakeIfIdle();
        synchronized (this) {
            if (!paths.isEmpty() || !unwritten.isEmpty()) {
                return false;
            }
            if (idleLimit == null) {
                idleLimit = messenger.deadlineAfter(IDLE_LIMIT);
            }
            retired = idleLimit.hasPassed();
            return retired;
        }
    }

    /** Fails the streams of an epoch that {@linkplain #isOver is over}. */
    synchronized void retire() {
        if (retired) {
            return;
        }
        Thread.ofVirtual().name("muster-lane-lost").start(() -> fail("the connection to it ended"));
    }
}
