package dev.muster.node.runtime.internal.stream;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.text.Text;
import dev.muster.node.Codec;
import dev.muster.node.StreamException;
import dev.muster.node.StreamHandle;
import dev.muster.node.runtime.internal.Responder;
import dev.muster.node.runtime.internal.Wire;
import dev.muster.node.runtime.internal.mux.Mux;
import dev.muster.node.spi.StreamTransport;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** This node's anchors that can still receive, and the terms that it gives their producers. */
final class Anchors {
    /** Streams opened together share a lane, and so its batches. */
    private static final int SESSIONS_PER_LANE = 1024;

    private final Wire wire;
    private final StreamSettings settings;
    private final List<String> paths = new ArrayList<>();
    private final Map<Long, Mailbox> mailboxes = new ConcurrentHashMap<>();
    private final AtomicLong numbers = new AtomicLong();
    private final AtomicLong sessions = new AtomicLong();

    /**
     * A stream on a connection of its own names only its anchor and session. If it is dialled at another node behind the same
     * name, that node must have no such session.
     */
    private final long ownConnectionOffset = ThreadLocalRandom.current().nextLong(1L << 52);

    private final Semaphore room;
    private volatile boolean closed;

    Anchors(Wire wire, StreamSettings settings, List<StreamTransport> transports) {
        this.wire = wire;
        this.settings = settings;
        this.room = new Semaphore(settings.maxStreams());
        paths.addAll(settings.mux() ? Mux.PATHS : List.of());
        transports.forEach(transport -> paths.add(transport.key()));
    }

    static boolean isShared(StreamHandle anchor) {
        return anchor.number() < 0;
    }

    Deadline after(Duration duration) {
        return wire.after(duration);
    }

    <T> Reader<T> create(Codec<T> codec, boolean shared, long expectedProducers) {
        requireNonNull(codec);
        if (!room.tryAcquire()) {
            throw new StreamException(
                    StreamException.Reason.REFUSED, "this node's anchors are at its maxStreams", null);
        }
        long number = numbers.incrementAndGet() | (shared ? Long.MIN_VALUE : 0);
        Mailbox mailbox =
                new Mailbox(wire, new StreamHandle(wire.self(), number), settings.anchorLifetime(), expectedProducers);
        mailboxes.put(number, mailbox);
        var unused = mailbox.ended.thenRun(() -> {
            room.release();
            mailboxes.remove(number);
        });
        if (closed) {
            mailbox.abandon(NodeStreams.shutDown());
        }
        return new Reader<>(this, mailbox, codec);
    }

    Optional<Mailbox> find(StreamHandle anchor) {
        return Optional.ofNullable(mailboxes.get(anchor.number())).filter(mailbox -> mailbox.handle.equals(anchor));
    }

    /** What a data path names when it opens. */
    Optional<Attachment> find(long anchor, long session) {
        return find(new StreamHandle(wire.self(), anchor)).flatMap(mailbox -> mailbox.find(session));
    }

    Attachment prebind(Mailbox mailbox) {
        if (mailbox.isShared()) {
            throw new IllegalStateException("a shared anchor cannot be pre-bound");
        }
        try {
            return reserve(mailbox, Mux.PATHS.getFirst(), null);
        } catch (Responder.Refusal e) {
            if (mailbox.ended.isDone()) {
                throw closed
                        ? NodeStreams.shutDown()
                        : new StreamException(StreamException.Reason.REFUSED, "the anchor has ended", e);
            }
            throw new IllegalStateException(Text.describe(e), e);
        }
    }

    /** An unused ticket's terms go to whoever attaches. */
    Attachment attach(AttachRequest request) throws Responder.Refusal {
        Mailbox mailbox = find(request.anchor())
                .orElseThrow(() -> new Responder.Refusal("there is no such anchor: it has ended, or expired"));
        if (!mailbox.isShared()) {
            for (Attachment ticket : mailbox.attachments()) {
                if (request.paths().contains(ticket.terms.path()) && ticket.claim(request.producer())) {
                    return ticket;
                }
            }
        }
        String path = paths.stream()
                .filter(ours -> request.paths().isEmpty()
                        ? Mux.version(ours) == 0
                        : request.paths().contains(ours))
                .findFirst()
                .orElseThrow(() -> new Responder.Refusal("the producer has none of the anchor's data paths, " + paths));
        Attachment attachment = reserve(mailbox, path, request.laneKey());
        if (!attachment.claim(request.producer())) {
            throw new Responder.Refusal("the anchor is " + Mailbox.TAKEN);
        }
        return attachment;
    }

    private Attachment reserve(Mailbox mailbox, String path, @Nullable Long laneKey) throws Responder.Refusal {
        long session = sessions.incrementAndGet() + (Mux.version(path) == 0 ? ownConnectionOffset : 0);
        int lane = Math.floorMod(laneKey == null ? session / SESSIONS_PER_LANE : laneKey, Mux.lanes(path));
        return mailbox.reserve(settings.terms(path, session, lane), settings.ticketLifetime());
    }

    /** With no session, the anchor's own lifetime. */
    void renew(StreamHandle anchor, Optional<Long> session) {
        find(anchor).ifPresent(mailbox -> {
            mailbox.renew();
            session.flatMap(mailbox::find).ifPresent(ticket -> ticket.renew(settings.ticketLifetime()));
        });
    }

    int count() {
        return mailboxes.size();
    }

    void sweep() {
        mailboxes.values().forEach(Mailbox::sweep);
    }

    /** Readers keep what has arrived. Returns how many anchors had a producer. */
    int cutAll() {
        closed = true;
        int cut = 0;
        for (Mailbox mailbox : mailboxes.values()) {
            cut += mailbox.attachments().isEmpty() ? 0 : 1;
            mailbox.abandon(NodeStreams.shutDown());
        }
        return cut;
    }
}
