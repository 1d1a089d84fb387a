package dev.muster.node.runtime.internal.control;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.discovery.MonotonicClock;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.text.Text;
import dev.muster.node.Dispatch;
import dev.muster.node.InstanceId;
import dev.muster.node.WorkerId;
import dev.muster.node.internal.AdmissionGate;
import dev.muster.node.runtime.internal.Futures;
import dev.muster.node.runtime.internal.dispatch.Handlers;
import dev.muster.node.runtime.internal.dispatch.RawHandler;
import dev.muster.node.runtime.internal.dispatch.RawRequest;
import dev.muster.node.runtime.internal.peer.Greetings;
import dev.muster.node.runtime.internal.peer.Headers;
import dev.muster.node.runtime.internal.peer.OrderedConnection;
import dev.muster.node.runtime.internal.peer.Peer;
import dev.muster.node.runtime.internal.peer.PeerTable;
import dev.muster.node.runtime.internal.peer.ReplyChannel;
import dev.muster.node.spi.Frame;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends and serves the messages of streams, events and rendezvous. They take the {@link ReplyChannel}, so that a peer which has
 * paused this node's requests still hears them, in order.
 */
public final class SystemMessenger {
    public static final Duration TIMEOUT = Duration.ofSeconds(30);

    /** For handlers that serve work already accepted, and never block. */
    public static final Dispatch EXEMPT = Dispatch.inline().duringDrain();

    /** The reply of a handler that has nothing to say. */
    public static final Object NULL = new Json.Raw("null");

    private static final Logger LOG = LoggerFactory.getLogger(SystemMessenger.class);

    private final InstanceId id;
    private final PeerTable peers;
    private final Handlers handlers;
    private final MonotonicClock clock;
    private final AdmissionGate requests;
    private final AdmissionGate transfers;

    /** @param transfers counts the open streams and unpulled payloads, for a drain to wait on */
    public SystemMessenger(
            InstanceId id,
            PeerTable peers,
            Handlers handlers,
            MonotonicClock clock,
            AdmissionGate requests,
            AdmissionGate transfers) {
        this.id = id;
        this.peers = peers;
        this.handlers = handlers;
        this.clock = clock;
        this.requests = requests;
        this.transfers = transfers;
    }

    public WorkerId self() {
        return id.workerId();
    }

    public InstanceId instance() {
        return id;
    }

    public Deadline deadlineAfter(Duration duration) {
        return Deadline.after(duration, clock);
    }

    public long nanos() {
        return clock.nanos();
    }

    public boolean isDraining() {
        return requests.isDraining();
    }

    /** Makes a drain wait for a stream or a payload, until {@link #releaseDrain}. */
    public void holdDrain() {
        transfers.tryEnter(true);
    }

    public void releaseDrain() {
        transfers.exit();
    }

    public void serve(String name, Dispatch dispatch, RawHandler responder) {
        handlers.serveSystem(name, dispatch, responder);
    }

    /** Replies with the JSON of the tree that {@code answer} gives. */
    public void serveJson(String name, Dispatch dispatch, Function<RawRequest, Object> answer) {
        serve(name, dispatch, request -> ByteBuffer.wrap(Json.bytes(answer.apply(request))));
    }

    /** Replies with {@code null}, if a reply is wanted. */
    public void serveCommand(String name, Dispatch dispatch, Consumer<JsonValue> action) {
        serveJson(name, dispatch, request -> {
            action.accept(request.json());
            return NULL;
        });
    }

    /** Makes sure that a peer knows this node's address, as it must to reply. Not needed for one that spoke first. */
    public CompletableFuture<Boolean> greet(WorkerId worker) {
        return resolved(worker).thenCompose(peer -> peer.replies.greeting(() -> Greetings.probe(peer, TIMEOUT)));
    }

    public CompletableFuture<byte[]> callAsync(WorkerId worker, String name, Object body, Duration timeout) {
        return request(worker, Headers.Mode.UNARY, name, body, timeout);
    }

    /** Greets the peer, calls it, and waits for the answer. */
    public byte[] call(WorkerId worker, String name, Object body) throws IOException, InterruptedException {
        return Futures.await(greet(worker).thenCompose(known -> callAsync(worker, name, body, TIMEOUT)));
    }

    /** Fire and forget. The future completes when the message is written. */
    public CompletableFuture<byte[]> send(WorkerId worker, String name, Object body) {
        return request(worker, Headers.Mode.FIRE, name, body, TIMEOUT);
    }

    /** As {@link #send}, for a message that the peer can do without. A failure is only logged. */
    public void sendBestEffort(WorkerId worker, String name, Object body) {
        var unused = send(worker, name, body).whenComplete((written, failure) -> {
            if (failure != null) {
                LOG.debug("Could not send {} to worker {}", name, worker, failure);
            }
        });
    }

    private CompletableFuture<byte[]> request(
            WorkerId worker, Headers.Mode mode, String name, Object body, Duration timeout) {
        return resolved(worker).thenCompose(peer -> peer.sendOnReplyChannel(mode, name, body, timeout).result);
    }

    /** Acknowledges an id that a message's body named, or nacks it with a {@code failure}. */
    public CompletableFuture<Boolean> acknowledge(long requester, long number, @Nullable String failure) {
        Frame frame = Headers.ack(
                new Headers.Request(Headers.Mode.ACKNOWLEDGED, requester, number, "", Map.of()),
                failure != null,
                failure == null ? Headers.EMPTY : failure.getBytes(UTF_8));
        return connectionTo(new WorkerId(requester)).thenCompose(connection -> connection.send(() -> frame));
    }

    /** The connection that now carries these messages to a peer. */
    public CompletableFuture<OrderedConnection> connectionTo(WorkerId worker) {
        return resolved(worker).thenApply(peer -> new OrderedConnection(peer.replies, peer.openReplyConnection()));
    }

    /** A fire-and-forget message with a payload that is not JSON. */
    public Frame message(String name, byte[] payload) {
        byte[] header = Headers.request(Headers.Mode.FIRE, self().bits(), 0, name.getBytes(UTF_8), Headers.EMPTY);
        return new Frame(Frame.Type.MESSAGE, header, payload);
    }

    public boolean knows(WorkerId worker) {
        return peers.knows(worker);
    }

    /** False for a Rust peer, and for any that has yet to greet or be greeted. */
    public boolean isMuster(WorkerId worker) {
        Peer peer = peers.known(worker);
        return peer != null && peer.isMuster();
    }

    /** The entry in a known peer's address for one transport. */
    public Optional<byte[]> entry(WorkerId worker, String key) {
        return peers.get(worker).entry(key);
    }

    /** The future is complete at once if the peer's address is known. */
    private CompletableFuture<Peer> resolved(WorkerId worker) {
        Peer peer = peers.known(worker);
        if (peer != null) {
            return CompletableFuture.completedFuture(peer);
        }
        CompletableFuture<Peer> found = new CompletableFuture<>();
        Thread.ofVirtual().name("muster-lookup").start(() -> {
            try {
                found.complete(peers.resolve(worker));
            } catch (IOException | RuntimeException e) {
                found.completeExceptionally(
                        new IOException("cannot find worker " + worker + ": " + Text.describe(e), e));
            }
        });
        return found;
    }
}
