package dev.muster.node.runtime.internal.stream;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.registry.Rules;
import dev.muster.discovery.internal.text.Text;
import dev.muster.node.Anchor;
import dev.muster.node.Arrival;
import dev.muster.node.Codec;
import dev.muster.node.StreamException;
import dev.muster.node.StreamHandle;
import dev.muster.node.StreamTicket;
import dev.muster.node.internal.ErrorText;
import dev.muster.node.internal.PackedCodec;
import java.time.Duration;
import java.util.HashSet;
import java.util.Iterator;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Flow;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** The application's end of a {@link Mailbox}. It decodes on the reader's own thread, and takes no lock within a delivery. */
final class AnchorReader<T> implements Anchor<T> {
    private final Anchors anchors;
    private final Mailbox mailbox;
    private final Codec<T> codec;
    private final CompletableFuture<Boolean> closed = new CompletableFuture<>();
    private final AtomicBoolean subscribed = new AtomicBoolean();

    /** Producers of a shared anchor that sent something unreadable, until their last frame is passed over. */
    private final Set<Attachment> failedProducers = new HashSet<>();

    private Mailbox.@Nullable Delivery delivery;
    private int position;
    private long deliveryBytes;

    /** Taken by {@link Iterator#hasNext}, or the end. */
    private @Nullable Arrival<T> ahead;

    private record Received<T>(
            Kind kind, long producer, @Nullable T value, String message) implements Arrival<T> {
        @Override
        public T item() {
            if (value == null) {
                throw new NoSuchElementException("this arrival is " + kind + ", not an item");
            }
            return value;
        }

        @Override
        public String toString() {
            return (kind + " " + producer + " " + (value == null ? message : value)).strip();
        }
    }

    AnchorReader(Anchors anchors, Mailbox mailbox, Codec<T> codec) {
        this.anchors = anchors;
        this.mailbox = mailbox;
        this.codec = codec;
    }

    @Override
    public StreamHandle handle() {
        return mailbox.handle;
    }

    @Override
    public StreamTicket prebind() {
        return StreamTicket.fromJson(Json.text(reserve().terms.tree()));
    }

    Attachment reserve() {
        return anchors.prebind(mailbox);
    }

    @Override
    public Optional<Arrival<T>> poll(Duration timeout) {
        Arrival<T> next = peek(anchors.after(Rules.checkNotNegative("the timeout", timeout)));
        pass();
        return Optional.ofNullable(next);
    }

    /** Null if nothing comes by the deadline. */
    private @Nullable Arrival<T> peek(Deadline deadline) {
        if (mailbox.isDiscarded() && (ahead == null || ahead.kind() != Arrival.Kind.FINISHED)) {
            ahead = null;
            delivery = null;
        }
        while (ahead == null) {
            if (delivery != null) {
                ahead = advance(delivery);
                continue;
            }
            switch (take(deadline)) {
                case null -> {
                    return null;
                }
                case Mailbox.Delivery next -> delivery = next;
                case Mailbox.Ending(StreamException failure)
                when failure != null ->
                    throw new StreamException(
                            failure.reason(),
                            Text.describe(failure),
                            failure.code().orElse(null),
                            failure.getCause());
                case Mailbox.Ending complete -> ahead = new Received<>(Arrival.Kind.FINISHED, 0, null, "");
            }
        }
        return ahead;
    }

    private void pass() {
        if (ahead != null && ahead.kind() != Arrival.Kind.FINISHED) {
            ahead = null;
        }
    }

    private Mailbox.@Nullable Next take(Deadline deadline) {
        try {
            return mailbox.take(deadline);
        } catch (InterruptedException e) {
            throw NodeStreams.interrupted(e);
        }
    }

    /** Reads one frame. Null if it says nothing to the application. */
    private @Nullable Arrival<T> advance(Mailbox.Delivery current) {
        Attachment from = current.from();
        byte[] frame = current.frames().get(position++);
        deliveryBytes += frame.length;
        if (position == current.frames().size()) {
            from.taken(position, deliveryBytes);
            delivery = null;
            position = 0;
            deliveryBytes = 0;
        }
        StreamFrames.Kind kind = StreamFrames.kind(frame);
        if (!failedProducers.isEmpty()
                && (kind.isTerminal() ? failedProducers.remove(from) : failedProducers.contains(from))) {
            return null;
        }
        return switch (kind) {
            case ITEM -> item(from, frame);
            case HEARTBEAT -> null;
            case UNKNOWN -> unreadable(from, new MalformedException("it is no stream frame"));
            case ERROR -> new Received<>(Arrival.Kind.ERROR, from.producer, null, StreamFrames.text(frame));
            case DETACHED -> new Received<>(Arrival.Kind.DETACHED, from.producer, null, "");
            case FINALIZED ->
                mailbox.isShared() ? new Received<>(Arrival.Kind.DETACHED, from.producer, null, "") : null;
            case DROPPED ->
                mailbox.isShared()
                        ? new Received<>(Arrival.Kind.DROPPED, from.producer, null, StreamFrames.text(frame))
                        : null;
        };
    }

    private @Nullable Arrival<T> item(Attachment from, byte[] frame) {
        try {
            T item = codec.decode(StreamFrames.value(frame, codec instanceof PackedCodec));
            return new Received<>(Arrival.Kind.ITEM, from.producer, requireNonNull(item, "it is null"), "");
        } catch (RuntimeException e) {
            return unreadable(from, e);
        }
    }

    /** To pass over an item would be to lose it unseen, so its producer's stream ends there. */
    private @Nullable Arrival<T> unreadable(Attachment from, RuntimeException cause) {
        String why = "an item is unreadable: " + Text.describe(cause);
        if (mailbox.isShared()) {
            failedProducers.add(from);
            from.drop(why);
            return new Received<>(Arrival.Kind.DROPPED, from.producer, null, why);
        }
        mailbox.discard(new StreamException(StreamException.Reason.FAILED, why, cause));
        delivery = null;
        return null;
    }

    @Override
    public Iterator<T> iterator() {
        Deadline never = Deadline.after(Deadline.FOREVER);
        return new Iterator<>() {
            @Override
            public boolean hasNext() {
                while (true) {
                    Arrival<T> next = requireNonNull(peek(never));
                    if (next.kind() == Arrival.Kind.ITEM || next.kind() == Arrival.Kind.FINISHED) {
                        return next.kind() == Arrival.Kind.ITEM;
                    }
                    pass();
                    if (next.kind() == Arrival.Kind.ERROR) {
                        throw new StreamException(
                                StreamException.Reason.FAILED,
                                "the producer failed: " + Text.escape(next.message()),
                                ErrorText.codeIn(next.message()),
                                null);
                    } else if (next.kind() == Arrival.Kind.DROPPED) {
                        throw Mailbox.dropped(next.message());
                    }
                }
            }

            @Override
            public T next() {
                if (!hasNext()) {
                    throw new NoSuchElementException("the stream has finished");
                }
                T item = requireNonNull(ahead).item();
                pass();
                return item;
            }
        };
    }

    @Override
    public Flow.Publisher<T> publisher() {
        return subscriber -> ReaderSubscription.start(
                this, closed, requireNonNull(subscriber), subscribed.compareAndSet(false, true));
    }

    @Override
    public void stop() {
        mailbox.stop();
    }

    @Override
    public void close() {
        mailbox.discard(new StreamException(StreamException.Reason.CANCELLED, "the reader was closed", null));
        closed.complete(true);
    }
}
