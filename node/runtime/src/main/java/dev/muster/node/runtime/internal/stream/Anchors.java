package dev.muster.node.runtime.internal.stream;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.text.Text;
import dev.muster.node.Codec;
import dev.muster.node.StreamException;
import dev.muster.node.StreamHandle;
import dev.muster.node.runtime.internal.control.SystemMessenger;
import dev.muster.node.runtime.internal.dispatch.RawHandler;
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
public final class Anchors {
    /** Streams opened together share a lane, and so its batches. */
    private static final int SESSIONS_PER_LANE = 1024;

    private final SystemMessenger messenger;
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

    public Anchors(SystemMessenger messenger, StreamSettings settings, List<StreamTransport> transports) {
        this.messenger = messenger;
        this.settings = settings;
        this.room = new Semaphore(settings.maxStreams());
        paths.addAll(settings.mux() ? Multiplexer.PATHS : List.of());
        transports.forEach(transport -> paths.add(transport.key()));
    }

    static boolean isShared(StreamHandle anchor) {
        return anchor.number() < 0;
    }

    Deadline after(Duration duration) {
        return messenger.deadlineAfter(duration);
    }

    <T> AnchorReader<T> create(Codec<T> codec, boolean shared, long expectedProducers) {
        requireNonNull(codec);
        if (!room.tryAcquire()) {
            throw new StreamException(
                    StreamException.Reason.REFUSED, "this node's anchors are at its maxStreams", null);
        }
        long number = numbers.incrementAndGet() | (shared ? Long.MIN_VALUE : 0);
        Mailbox mailbox = new Mailbox(
                messenger, new StreamHandle(messenger.self(), number), settings.anchorLifetime(), expectedProducers);
        mailboxes.put(number, mailbox);
        var unused = mailbox.ended.thenRun(() -> {
            room.release();
            mailboxes.remove(number);
        });
        if (closed) {
            mailbox.abandon(NodeStreams.shutDown());
        }
        return new AnchorReader<>(this, mailbox, codec);
    }

    public Optional<Mailbox> find(StreamHandle anchor) {
        return Optional.ofNullable(mailboxes.get(anchor.number())).filter(mailbox -> mailbox.handle.equals(anchor));
    }

    /** What a data path names when it opens. */
    public Optional<Attachment> find(long anchor, long session) {
        return find(new StreamHandle(messenger.self(), anchor)).flatMap(mailbox -> mailbox.find(session));
    }

    Attachment prebind(Mailbox mailbox) {
        if (mailbox.isShared()) {
            throw new IllegalStateException("a shared anchor cannot be pre-bound");
        }
        try {
            return reserve(mailbox, Multiplexer.PATHS.getFirst(), null);
        } catch (RawHandler.Refusal e) {
            if (mailbox.ended.isDone()) {
                throw closed
                        ? NodeStreams.shutDown()
                        : new StreamException(StreamException.Reason.REFUSED, "the anchor has ended", e);
            }
            throw new IllegalStateException(Text.describe(e), e);
        }
    }

    /** An unused ticket's terms go to whoever attaches. */
    Attachment attach(AttachRequest request) throws RawHandler.Refusal {
        Mailbox mailbox = find(request.anchor())
                .orElseThrow(() -> new RawHandler.Refusal("there is no such anchor: it has ended, or expired"));
        if (!mailbox.isShared()) {
            for (Attachment ticket : mailbox.attachments()) {
                if (request.paths().contains(ticket.terms.path()) && ticket.claim(request.producer())) {
                    return ticket;
                }
            }
        }
        String path = paths.stream()
                .filter(ours -> request.paths().isEmpty()
                        ? Multiplexer.version(ours) == 0
                        : request.paths().contains(ours))
                .findFirst()
                .orElseThrow(
                        () -> new RawHandler.Refusal("the producer has none of the anchor's data paths, " + paths));
        Attachment attachment = reserve(mailbox, path, request.laneKey());
        if (!attachment.claim(request.producer())) {
            throw new RawHandler.Refusal("the anchor is " + Mailbox.TAKEN);
        }
        return attachment;
    }

    private Attachment reserve(Mailbox mailbox, String path, @Nullable Long laneKey) throws RawHandler.Refusal {
        long session = sessions.incrementAndGet() + (Multiplexer.version(path) == 0 ? ownConnectionOffset : 0);
        int lane = Math.floorMod(laneKey == null ? session / SESSIONS_PER_LANE : laneKey, Multiplexer.lanes(path));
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
