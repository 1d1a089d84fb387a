package dev.muster.node.runtime.internal.mux;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.node.runtime.internal.Conduit;
import dev.muster.node.runtime.internal.Wire;
import dev.muster.node.runtime.internal.stream.Signals;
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
 * connection, since nothing is sent twice. A batch stays open until the transport asks for it, so a lone item leaves at
 * once and a crowd shares a write.
 *
 * <p>Its monitor guards its outlets too. Signals are raised outside it.
 */
final class Egress {
    private static final int MAX_SLOTS = 65_536;

    /** Slots are reused in turn, so that a late answer finds no stream with the same index and generation. */
    private static final int SPARE_SLOTS = 256;

    private static final int MAX_QUEUED_BYTES = 1 << 20;
    private static final Duration SETTLING = Duration.ofSeconds(10);
    private static final Duration IDLE_LIMIT = Duration.ofMinutes(1);

    private final Wire wire;
    private final Lane lane;
    private final int firstGeneration;
    private final BatchWriter writer;
    private final CompletableFuture<Conduit> conduit;
    private final Deque<byte[]> sealed = new ArrayDeque<>();
    private final Deque<CompletableFuture<Boolean>> unwritten = new ArrayDeque<>();
    private final Map<Integer, MuxOutlet> outlets = new HashMap<>();
    private final Deque<Integer> freeSlots = new ArrayDeque<>();

    /** The outlets that found the queue full, in order, with the size of the frame that each has to send. */
    private final SequencedMap<MuxOutlet, Integer> waiting = new LinkedHashMap<>();

    private long sealedBytes;
    private int slotsMade;
    private boolean retired;
    private @Nullable Deadline idleLimit;
    private volatile @Nullable Deadline settled;

    /** The batches that the transport has yet to be told of. */
    private final AtomicInteger unannounced = new AtomicInteger();

    Egress(Wire wire, Lane lane, long epoch) {
        this.wire = wire;
        this.lane = lane;
        this.writer = new BatchWriter(lane.version(), lane.number(), epoch);
        this.conduit = wire.conduit(lane.peer());
        // A reader's answers name no epoch, so a late one must not fit a slot of this one.
        this.firstGeneration = (int) (epoch * 37) & 0xff;
    }

    /** Null if this has been retired. */
    synchronized @Nullable MuxOutlet open(long anchor, long session, SendWindow window, Signals signals)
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
        MuxOutlet outlet = new MuxOutlet(this, slot, session, window, signals, lastBatch());
        outlets.put(slot, outlet);
        return outlet;
    }

    synchronized @Nullable MuxOutlet find(int slot) {
        return outlets.get(slot);
    }

    /** Under the lock. */
    void free(MuxOutlet outlet, int slot) {
        outlets.remove(slot);
        waiting.remove(outlet);
        freeSlots.add((slot & ~0xff) | ((slot + 1) & 0xff));
    }

    /** Adds a reader's answer. Returns false if this has been retired. */
    boolean answer(Consumer<Records> record) {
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
        return sealedBytes >= MAX_QUEUED_BYTES;
    }

    /** Under the lock. Returns false if the queue is full, and then the outlet hears when it is not. */
    boolean admit(MuxOutlet outlet, int frameBytes) {
        if (sealedBytes < MAX_QUEUED_BYTES) {
            return true;
        }
        waiting.put(outlet, frameBytes);
        return false;
    }

    /** Under the lock, and to be followed by {@link #announce}. The batch to write a frame of this size to. */
    Records batch(int frameBytes) {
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
            var unused = conduit.thenCompose(line -> line.send(this::takeBatch)).whenComplete((written, failure) -> {
                if (failure == null) {
                    wrote();
                } else {
                    // This thread may be a sender's, with its lock held.
                    Thread.ofVirtual().name("muster-lane-lost").start(() -> fail(Wire.explain(failure)));
                }
            });
        }
    }

    private Frame takeBatch() {
        byte[] batch;
        List<MuxOutlet> woken = List.of();
        synchronized (this) {
            if (sealed.isEmpty()) {
                batch = writer.seal();
            } else {
                batch = sealed.remove();
                sealedBytes -= batch.length;
            }
            if (sealedBytes <= MAX_QUEUED_BYTES / 2 && !waiting.isEmpty()) {
                woken = takeWaiting(MAX_QUEUED_BYTES - sealedBytes);
            }
        }
        woken.forEach(outlet -> outlet.signals.hasRoom());
        return wire.message(Lane.handler(lane.number()), batch);
    }

    /** Under the lock. Only as many as there is room for, since waking a crowd for each batch costs its square. */
    private List<MuxOutlet> takeWaiting(long roomBytes) {
        List<MuxOutlet> taken = new ArrayList<>();
        for (long left = roomBytes; left > 0 && !waiting.isEmpty(); ) {
            Map.Entry<MuxOutlet, Integer> first = waiting.pollFirstEntry();
            taken.add(first.getKey());
            left -= first.getValue();
        }
        return taken;
    }

    /** Those that were woken may have given up, and then no batch follows to wake the rest. */
    private void wakeIfIdle() {
        List<MuxOutlet> woken;
        synchronized (this) {
            woken = takeWaiting(unwritten.isEmpty() ? Long.MAX_VALUE : 0);
        }
        woken.forEach(outlet -> outlet.signals.hasRoom());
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
        return settled != null;
    }

    /** Long enough for a producer that finished and left to have been read to its end. */
    boolean hasLongFailed() {
        Deadline known = settled;
        return known != null && known.hasPassed();
    }

    private void fail(String why) {
        if (settled == null) {
            settled = wire.after(SETTLING);
        }
        List<MuxOutlet> cut;
        List<CompletableFuture<Boolean>> lost;
        synchronized (this) {
            retired = true;
            cut = List.copyOf(outlets.values());
            lost = List.copyOf(unwritten);
            outlets.clear();
            unwritten.clear();
        }
        cut.forEach(outlet -> outlet.signals.lost(why));
        lost.forEach(batch -> batch.completeExceptionally(new IOException(why)));
    }

    /** Whether a new stream or an answer must start another epoch. */
    synchronized boolean isOver() {
        return retired
                || (conduit.isDone()
                        && (conduit.isCompletedExceptionally()
                                || !conduit.join().isOpen()));
    }

    /** For the sweeping thread. Returns whether this is done with. */
    boolean sweep() {
        if (isOver()) {
            retire();
            return true;
        }
        wakeIfIdle();
        synchronized (this) {
            if (!outlets.isEmpty() || !unwritten.isEmpty()) {
                return false;
            }
            if (idleLimit == null) {
                idleLimit = wire.after(IDLE_LIMIT);
            }
            retired = idleLimit.hasPassed();
            return retired;
        }
    }

    /** For one that {@link #isOver}. */
    synchronized void retire() {
        if (retired) {
            return;
        }
        Thread.ofVirtual().name("muster-lane-lost").start(() -> fail("the connection to it ended"));
    }
}
