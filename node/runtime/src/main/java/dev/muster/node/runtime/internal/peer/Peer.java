package dev.muster.node.runtime.internal.peer;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.MonotonicClock;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.json.Json;
import dev.muster.node.PeerInfo;
import dev.muster.node.WorkerId;
import dev.muster.node.internal.ListedPeer;
import dev.muster.node.internal.Peers;
import dev.muster.node.runtime.internal.limits.ByteBudget;
import dev.muster.node.runtime.internal.transport.Transports;
import dev.muster.node.spi.Frame;
import dev.muster.node.spi.Transport;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Another node: its address, the connections to it, and the calls that wait for it to be greeted. It is greeted again on
 * each new connection, since it answers only those it knows. Nothing is sent or completed under the lock.
 */
public final class Peer {
    private static final Duration GREETING_TIMEOUT = Duration.ofSeconds(10);

    private static final Duration FLUSH_TIMEOUT = Duration.ofSeconds(30);

    public final WorkerId worker;
    final LocalPeer self;
    final ByteBudget budget;
    public final ReplyChannel replies = new ReplyChannel();
    public final SendFence sends = new SendFence();

    /** The large replies that the peer has yet to pull. */
    public final Set<LargeBodies.Staged> stagedReplies = ConcurrentHashMap.newKeySet();

    private final PeerTable table;
    private final Transports transports;
    private final PendingCalls calls;
    private final MonotonicClock clock;

    private final ConnectionHolder requests = new ConnectionHolder();
    private final AtomicInteger unsettled = new AtomicInteger();
    private final CompletableFuture<Boolean> settledAfterGoodbye = new CompletableFuture<>();
    private final List<Call> awaitingGreeting = new ArrayList<>();
    private volatile @Nullable PeerInfo info;

    /** An address that lacks some transports, for when the whole one cannot be found. */
    private volatile @Nullable PeerInfo partialInfo;

    /** Entries of earlier addresses are kept, because Rust's greeting leaves its stream listener out. */
    private final Map<String, byte[]> entries = new ConcurrentHashMap<>();

    private volatile @Nullable PeerConnection greeted;
    private volatile Transport.@Nullable Source replySource;
    /** The connection that brings the peer's requests, if it has said so in its greeting. */
    private volatile Transport.@Nullable Source requestSource;

    private volatile Features features = Features.NONE;
    private volatile boolean leaving;
    private long activeNanos;
    private boolean greeting;

    /**
     * What a peer has said of itself in a greeting, or in its answer to one.
     *
     * @param callerName its name in the hub's withdrawals
     */
    record Features(
            boolean takesGoodbye,
            boolean takesDrainNotice,
            @Nullable String callerName) {
        static final Features NONE = new Features(false, false, null);
    }

    Peer(
            WorkerId worker,
            long maxQueuedBytes,
            PeerTable table,
            LocalPeer self,
            Transports transports,
            PendingCalls calls,
            MonotonicClock clock) {
        this.table = table;
        this.self = self;
        this.transports = transports;
        this.calls = calls;
        this.clock = clock;
        this.worker = worker;
        this.budget = new ByteBudget(maxQueuedBytes);
        this.activeNanos = clock.nanos();
    }

    boolean hasAddress() {
        return info != null;
    }

    /** The address must be known. */
    int addressBytes() {
        return requireNonNull(info).address().toBytes().length;
    }

    boolean isKnownAs(PeerInfo peer) {
        return peer.equals(info);
    }

    public void learn(PeerInfo latest) {
        PeerInfo before = info;
        if (!latest.equals(before)) {
            info = latest;
            if (before != null) {
                keepEntries(before);
                // The route by a partial address is as good as it was, so the calls on it go on.
                if (!before.equals(partialInfo) && !transports.route(before).equals(transports.route(latest))) {
                    disconnect();
                }
            }
        }
    }

    public void learn(ListedPeer listed) {
        PeerInfo given = listed.info();
        if (given != null && listed.isWhole()) {
            learn(given);
        } else if (given != null && info == null) {
            partialInfo = given;
        }
    }

    private void keepEntries(PeerInfo from) {
        try {
            from.address().entries().forEach((key, entry) -> {
                if (transports.needsEntry(key)) {
                    entries.put(key, entry);
                }
            });
        } catch (MalformedException unreadable) {
            entries.clear();
        }
    }

    /** The entry for a stream transport. */
    public Optional<byte[]> entry(String key) {
        PeerInfo known = info;
        if (known != null) {
            keepEntries(known);
        }
        return Optional.ofNullable(entries.get(key));
    }

    void disconnect() {
        Optional<PeerConnection> open;
        synchronized (this) {
            open = requests.take();
            greeted = null;
        }
        open.ifPresent(PeerConnection::close);
        replies.close();
    }

    /** Closes the peer's connections to this node too, so that a teardown does not wait for it to end them. */
    public void cutOff() {
        disconnect();
        Stream.of(requestSource, replySource).filter(Objects::nonNull).forEach(Transport.Source::close);
    }

    /** As {@link PendingCalls#send}. */
    public Call send(Envelope envelope, boolean mayWait) {
        return calls.send(this, envelope, mayWait);
    }

    /** Sends an application's call, in order, once the peer has been greeted. Its bytes are already in the budget. */
    void submit(Call call) {
        if (leaving || call.isFencedOff()) {
            call.failed(new IOException(leaving ? "it has left" : Call.DRAINING));
            return;
        }
        PeerConnection ready = greeted;
        if (ready == null || !ready.isOpen()) {
            synchronized (this) {
                ready = greeted;
                if (ready == null || !ready.isOpen()) {
                    awaitingGreeting.add(call);
                    if (!greeting) {
                        greeting = true;
                        Thread.ofVirtual().name("muster-greeting").start(this::greet);
                    }
                    return;
                }
            }
        }
        call.sendOn(ready);
    }

    /**
     * The goodbye goes behind this node's sends, so the answer shows that the peer has read them. It is repeated while the peer answers
     * that its own are unread. The address must be known.
     */
    public CompletableFuture<byte[]> sayGoodbye() throws IOException {
        return sayGoodbyeOn(requests.openTo(this));
    }

    private CompletableFuture<byte[]> sayGoodbyeOn(PeerConnection connection) {
        return sendSystem(connection, Headers.Mode.UNARY, Greetings.GOODBYE, Map.of(), Deadline.FOREVER)
                .result
                .thenCompose(answer -> Greetings.saysUnread(answer)
                        ? sayGoodbyeOn(connection)
                        : CompletableFuture.completedFuture(answer));
    }

    /** Takes a drain notice. If this node has not dialled the peer it keeps nothing, since the answer to its greeting will say the same. */
    public void stopSendsExcept(List<String> handlers) {
        if (requests.current() != null) {
            sends.closeExcept(handlers);
        }
    }

    /** Gives true once the peer has read the sends that have left, or false after a while. Fails if that cannot be known. */
    public CompletableFuture<Boolean> flushSends() {
        if (!sends.wasUsed()) {
            return CompletableFuture.completedFuture(true);
        }
        PeerConnection connection = requests.current();
        return connection != null && connection.isOpen()
                ? sendSystem(connection, Headers.Mode.UNARY, Greetings.PING, Map.of(), FLUSH_TIMEOUT)
                        .whenEnded()
                : CompletableFuture.failedFuture(new IOException("the connection that carried the sends is lost"));
    }

    /** Sends one of the protocol's own requests, which need no greeting, on the connection that is never paused. */
    public Call sendOnReplyChannel(Headers.Mode mode, String name, Object body, Duration timeout) {
        PeerConnection connection = openReplyConnection();
        Call call = openSystem(mode, name, body, timeout);
        call.sendOnReplyChannel(connection);
        return call;
    }

    /** False once the connection was given up on purpose, as when the peer is forgotten. */
    boolean holdsRequestConnection(PeerConnection connection) {
        return connection.equals(requests.current());
    }

    public PeerConnection openReplyConnection() {
        try {
            return replies.openTo(this);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public boolean lacksReplyConnection() {
        Transport.Source source = replySource;
        return !replies.isOpen() || (source != null && !source.isOpen());
    }

    /** Equal for as long as neither direction's connection for replies is replaced. */
    public List<Object> replyConnections() {
        return List.of(Optional.ofNullable(replies.current()), Optional.ofNullable(replySource));
    }

    private Call sendSystem(PeerConnection on, Headers.Mode mode, String name, Object body, Duration timeout) {
        Call call = openSystem(mode, name, body, timeout);
        call.sendOn(on);
        return call;
    }

    private Call openSystem(Headers.Mode mode, String name, Object body, Duration timeout) {
        Envelope envelope = new Envelope(mode, name, Headers.EMPTY, Json.bytes(body), timeout, clock);
        Call call = calls.open(this, envelope, null);
        budget.overdraw(Call.queuedBytes(envelope));
        return call;
    }

    PeerConnection openRequestConnection() throws IOException {
        return requests.openTo(this);
    }

    CompletableFuture<byte[]> sendHello(PeerConnection on) {
        return sendSystem(on, Headers.Mode.UNARY, Greetings.HELLO, Greetings.hello(self, true), GREETING_TIMEOUT)
                .result;
    }

    private void greet() {
        Deque<Call> unsent = new ArrayDeque<>();
        try {
            PeerConnection fresh = Greeter.greet(this, resolve());
            // Calls that come while these are sent still queue, so none overtakes an earlier one.
            while (unsent.addAll(takeWaiting(fresh))) {
                for (; !unsent.isEmpty(); unsent.remove()) {
                    unsent.element().sendOn(fresh);
                }
            }
        } catch (IOException | RuntimeException | OutOfMemoryError e) {
            unsent.addAll(endFailedGreeting());
            IOException failure = Greetings.explain(e, self.info());
            unsent.forEach(call -> call.failed(failure));
        }
    }

    /** Ends the greeting before its calls are told, so that a call made on hearing of the failure gets a greeting of its own. */
    private synchronized List<Call> endFailedGreeting() {
        greeting = false;
        greeted = null;
        List<Call> waiting = List.copyOf(awaitingGreeting);
        awaitingGreeting.clear();
        return waiting;
    }

    private synchronized List<Call> takeWaiting(PeerConnection ready) {
        List<Call> batch = List.copyOf(awaitingGreeting);
        awaitingGreeting.clear();
        if (batch.isEmpty()) {
            greeting = false;
            greeted = ready;
        }
        return batch;
    }

    /** May block on the membership. */
    public PeerInfo resolve() throws IOException {
        PeerInfo known = info;
        if (known == null) {
            known = lookUp();
            learn(known);
        }
        return known;
    }

    private PeerInfo lookUp() throws IOException {
        try {
            return table.lookUp(worker);
        } catch (IOException | RuntimeException notFound) {
            PeerInfo partial = partialInfo;
            if (partial == null || transports.route(partial).isEmpty()) {
                throw notFound;
            }
            return requireNonNullElse(info, partial);
        }
    }

    PeerConnection dial() throws IOException {
        PeerInfo known = requireNonNull(info);
        return new PeerConnection(
                transports.route(known).orElseThrow(() -> new IOException(Peers.whyUnreachable(self.info(), known))));
    }

    Transport.@Nullable Source replySource() {
        return replySource;
    }

    void repliesOn(Transport.Source source) {
        if (!source.equals(replySource)) {
            replySource = source;
        }
    }

    /** The peer may have refused because it no longer knows this node, so the next call greets it. */
    void refused() {
        greeted = null;
        replies.forgetGreeting();
    }

    public int maxFrameBytes() {
        PeerInfo known = info;
        return known == null || isMuster()
                ? Frame.MAX_BYTES
                : transports.route(known).map(Transports.Route::maxFrameBytes).orElse(Frame.MAX_BYTES);
    }

    public boolean isMuster() {
        return features.takesGoodbye();
    }

    public void setFeatures(Features latest) {
        features = latest;
    }

    public void requestsOn(Transport.Source source) {
        requestSource = source;
    }

    /** A peer sends nothing behind a greeting that is not answered, so a drain need not wait for it. */
    public void greetingFailedOn(Transport.Source source) {
        if (source.equals(requestSource)) {
            requestSource = null;
        }
    }

    @Nullable
    public String callerName() {
        return features.callerName();
    }

    public boolean expectsGoodbye() {
        return isMuster() && !leaving && (maySend() || isConnected());
    }

    /** A peer that has said goodbye needs no notice, since it did so behind its last send. */
    public boolean expectsDrainNotice() {
        return requestSource != null && !leaving && (maySend() || isConnected());
    }

    private boolean maySend() {
        Transport.Source source = requestSource;
        return source != null && source.isOpen();
    }

    /** Whether this is a Muster peer whose sends only a goodbye can stop. One that has gone may have left some unread. */
    public boolean lacksSendFence() {
        return isMuster() && !features.takesDrainNotice() && !leaving;
    }

    private boolean isConnected() {
        return requests.isOpen() || replies.isOpen();
    }

    /** A call counts itself and then checks for the goodbye; this does the reverse, so neither misses the other. */
    public CompletableFuture<Boolean> saidGoodbye() {
        leaving = true;
        if (unsettled.get() == 0) {
            settledAfterGoodbye.complete(true);
        }
        return settledAfterGoodbye;
    }

    void callOpened() {
        unsettled.incrementAndGet();
    }

    void callSettled() {
        if (unsettled.decrementAndGet() == 0 && leaving && unsettled.get() == 0) {
            settledAfterGoodbye.complete(true);
        }
    }

    /** For the sweeping thread. Returns whether the peer has been out of touch for long enough to forget. */
    boolean sweep(Duration idleLimit) {
        replies.closeIfStalled(clock);
        long now = clock.nanos();
        if (isConnected() || maySend() || unsettled.get() > 0) {
            activeNanos = now;
        }
        return now - activeNanos >= idleLimit.toNanos();
    }

    @Override
    public String toString() {
        PeerInfo known = info;
        return known == null ? "worker " + worker : Peers.describe(known);
    }
}
