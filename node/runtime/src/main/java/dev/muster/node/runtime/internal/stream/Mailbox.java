package dev.muster.node.runtime.internal.stream;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.Monitor;
import dev.muster.discovery.internal.text.Text;
import dev.muster.node.StreamException;
import dev.muster.node.StreamHandle;
import dev.muster.node.internal.StreamTerms;
import dev.muster.node.runtime.internal.IoThread;
import dev.muster.node.runtime.internal.control.SystemMessenger;
import dev.muster.node.runtime.internal.dispatch.RawHandler;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * An anchor's producers, and their frames that have yet to be read. Attachments are told of anything outside its lock,
 * since a data path delivers with its own lock held.
 */
final class Mailbox {
    /** Part of a refusal's text, which producers look for. Rust uses the same words. */
    static final String TAKEN = "already attached";

    /** Each producer may leave a window of frames unread, so this bounds an anchor's memory. */
    private static final int MAX_PRODUCERS = 4096;

    final StreamHandle handle;

    /** Completes when no more can arrive. */
    final CompletableFuture<Boolean> ended = new CompletableFuture<>();

    private final SystemMessenger messenger;
    private final Duration lifetime;
    private final long expectedProducers;
    private final Monitor monitor = new Monitor();
    private final Deque<Delivery> deliveries = new ArrayDeque<>(4);
    private final Map<Long, Attachment> attached = new HashMap<>(2);
    private @Nullable Ending ending;
    private Deadline expiry;
    private long lastProducerId;

    /** Those that have attached, less those whose attach was undone. */
    private long producers;

    private int unreadProducers;
    private boolean stopping;
    private volatile boolean discarded;

    /** What a reader takes. */
    sealed interface Next {}

    /** Frames that arrived together. */
    record Delivery(Attachment from, List<byte[]> frames, boolean isLast) implements Next {}

    /** How the stream ends, after the deliveries. With no failure, the stream is complete. */
    record Ending(@Nullable StreamException failure) implements Next {}

    Mailbox(SystemMessenger messenger, StreamHandle handle, Duration lifetime, long expectedProducers) {
        this.messenger = messenger;
        this.handle = handle;
        this.lifetime = lifetime;
        this.expectedProducers = expectedProducers;
        this.expiry = messenger.deadlineAfter(lifetime);
    }

    boolean isShared() {
        return Anchors.isShared(handle);
    }

    /** Reserves a place for a producer, for as long as a ticket lasts. */
    Attachment reserve(StreamTerms terms, Duration ticketLifetime) throws RawHandler.Refusal {
        Attachment attachment;
        try (var held = monitor.enter()) {
            if (ending != null || (isShared() && (stopping || producers >= expectedProducers))) {
                throw new RawHandler.Refusal("the anchor takes no more producers");
            } else if (!isShared() && !attached.isEmpty()) {
                throw new RawHandler.Refusal("the anchor is " + TAKEN);
            } else if (unreadProducers >= MAX_PRODUCERS) {
                throw new RawHandler.Refusal("the anchor has " + MAX_PRODUCERS + " producers with frames unread");
            }
            attachment = new Attachment(messenger, this, terms, ++lastProducerId, ticketLifetime);
            producers++;
            attached.put(terms.session(), attachment);
            unreadProducers++;
            if (stopping) {
                // Not yet open, so this only takes note.
                attachment.stop();
            }
        }
        return attachment;
    }

    /** Frees the place of a producer that could not open its stream. The reader sees nothing, and waits for another. */
    void undoAttach(Attachment attachment) {
        monitor.change(() -> {
            if (attached.remove(attachment.terms.session(), attachment)) {
                producers--;
                unreadProducers--;
                expiry = messenger.deadlineAfter(lifetime);
                if (isShared()) {
                    finishIfComplete();
                }
            }
        });
        attachment.end();
        noteEnding();
    }

    List<Attachment> attachments() {
        try (var held = monitor.enter()) {
            return List.copyOf(attached.values());
        }
    }

    Optional<Attachment> find(long session) {
        try (var held = monitor.enter()) {
            return Optional.ofNullable(attached.get(session));
        }
    }

    void deliver(Attachment from, List<byte[]> frames) {
        int terminal = 0;
        while (terminal < frames.size()
                && !StreamFrames.kind(frames.get(terminal)).isTerminal()) {
            terminal++;
        }
        boolean isLast = terminal < frames.size();
        Delivery delivery = new Delivery(from, isLast ? frames.subList(0, terminal + 1) : frames, isLast);
        monitor.change(() -> {
            if (!discarded && attached.containsKey(from.terms.session())) {
                deliveries.add(delivery);
                if (isLast) {
                    producerLeft(from, delivery.frames().getLast());
                }
            }
        });
        if (isLast) {
            from.end();
            noteEnding();
        }
    }

    private void producerLeft(Attachment producer, byte[] terminal) {
        attached.remove(producer.terms.session());
        expiry = messenger.deadlineAfter(lifetime);
        StreamFrames.Kind kind = StreamFrames.kind(terminal);
        if (isShared()) {
            finishIfComplete();
        } else if (kind == StreamFrames.Kind.FINALIZED) {
            ending = new Ending(null);
        } else if (kind == StreamFrames.Kind.DROPPED) {
            ending = new Ending(dropped(StreamFrames.text(terminal)));
        }
    }

    static StreamException dropped(String why) {
        return new StreamException(
                StreamException.Reason.DROPPED, "the producer was dropped: " + Text.escape(why), null);
    }

    private void finishIfComplete() {
        if (ending == null && attached.isEmpty() && (stopping || producers >= expectedProducers)) {
            ending = new Ending(null);
        }
    }

    private void noteEnding() {
        try (var held = monitor.enter()) {
            if (ending == null) {
                return;
            }
        }
        ended.complete(true);
    }

    /** Null if nothing comes by the deadline. */
    @Nullable
    Next take(Deadline deadline) throws InterruptedException {
        try (var held = monitor.enter()) {
            if (deliveries.isEmpty() && ending == null && !deadline.hasPassed()) {
                IoThread.checkMayBlock();
                monitor.await(deadline, () -> !deliveries.isEmpty() || ending != null);
            }
            Delivery delivery = deliveries.poll();
            if (delivery != null && delivery.isLast()) {
                unreadProducers--;
            }
            return delivery == null ? ending : delivery;
        }
    }

    /** Whether what the reader has taken is no longer wanted. */
    boolean isDiscarded() {
        return discarded;
    }

    void stop() {
        monitor.change(() -> {
            stopping = true;
            if (isShared()) {
                finishIfComplete();
            }
        });
        attachments().forEach(Attachment::stop);
        noteEnding();
    }

    /** Ends the stream behind what has arrived, unless it has ended, and cancels the producers. With null it ends normally. */
    void abandon(@Nullable StreamException failure) {
        List<Attachment> cut = new ArrayList<>();
        monitor.change(() -> {
            if (ending == null) {
                ending = new Ending(failure);
            }
            cut.addAll(attached.values());
            attached.clear();
        });
        cut.forEach(Attachment::cancel);
        ended.complete(true);
    }

    /** As {@link #abandon}, but what has arrived is not read either. */
    void discard(StreamException failure) {
        monitor.change(() -> {
            if (!discarded) {
                ending = new Ending(failure);
                deliveries.clear();
                discarded = true;
            }
        });
        abandon(failure);
    }

    void renew() {
        try (var held = monitor.enter()) {
            if (attached.isEmpty() && !expiry.hasPassed()) {
                expiry = messenger.deadlineAfter(lifetime);
            }
        }
    }

    /** For the sweeping thread. */
    void sweep() {
        List<Attachment> all = attachments();
        all.forEach(Attachment::sweep);
        if (all.isEmpty() && expire()) {
            monitor.signal();
            ended.complete(true);
        }
    }

    private boolean expire() {
        try (var held = monitor.enter()) {
            if (ending != null || !attached.isEmpty() || !expiry.hasPassed()) {
                return false;
            }
            ending = new Ending(new StreamException(
                    StreamException.Reason.TIMED_OUT, "no producer attached within " + Text.duration(lifetime), null));
            return true;
        }
    }
}
