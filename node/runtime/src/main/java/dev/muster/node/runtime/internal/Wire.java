package dev.muster.node.runtime.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.text.Text;
import dev.muster.node.Dispatch;
import dev.muster.node.InstanceId;
import dev.muster.node.WorkerId;
import dev.muster.node.internal.AdmissionGate;
import dev.muster.node.spi.Frame;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What streams, events and staged payloads need of their node. Their messages take the {@link ReplyLine}, so that a peer
 * which has paused this node's requests still hears them, in order.
 */
public final class Wire {
    public static final Duration TIMEOUT = Duration.ofSeconds(30);

    /** For handlers that serve work already accepted, and never block. */
    public static final Dispatch EXEMPT = Dispatch.inline().duringDrain();

    private static final Logger LOG = LoggerFactory.getLogger(Wire.class);

    private final NodeCore node;

    Wire(NodeCore node) {
        this.node = node;
    }

    public WorkerId self() {
        return node.id().workerId();
    }

    public InstanceId instance() {
        return node.id();
    }

    public Deadline after(Duration duration) {
        return Deadline.after(duration, node.clock());
    }

    public long nanos() {
        return node.clock().nanos();
    }

    public boolean isDraining() {
        return node.inbound().gate().isDraining();
    }

    public Limits limits() {
        return node.limits();
    }

    public Vigil vigil() {
        return node.vigil();
    }

    /** Counts the open streams and unpulled payloads, for a drain to wait on. */
    public AdmissionGate unfinished() {
        return node.unfinished();
    }

    public void serve(String name, Dispatch dispatch, Responder responder) {
        node.inbound().serveSystem(name, dispatch, responder);
    }

    /** Replies with the JSON of the tree that {@code answer} gives. */
    public void answer(String name, Dispatch dispatch, Function<Incoming, Object> answer) {
        serve(name, dispatch, request -> ByteBuffer.wrap(Json.bytes(answer.apply(request))));
    }

    /** Replies with {@code null}, if a reply is wanted. */
    public void obey(String name, Dispatch dispatch, Consumer<JsonValue> action) {
        answer(name, dispatch, request -> {
            action.accept(request.json());
            return new Json.Raw("null");
        });
    }

    /** Makes sure that a peer knows this node's address, as it must to reply. Not needed for one that spoke first. */
    public CompletableFuture<Boolean> introduce(WorkerId worker) {
        return resolved(worker)
                .thenCompose(peer -> peer.replies.introduction(() -> Greetings.probe(node, peer, TIMEOUT)));
    }

    public CompletableFuture<byte[]> ask(WorkerId worker, String name, Object body, Duration timeout) {
        return send(worker, Headers.Mode.UNARY, name, body, timeout);
    }

    /** Introduces this node, asks, and waits. */
    public byte[] call(WorkerId worker, String name, Object body) throws IOException, InterruptedException {
        return await(introduce(worker).thenCompose(known -> ask(worker, name, body, TIMEOUT)));
    }

    /** Fire and forget. The future completes when the message is written. */
    public CompletableFuture<byte[]> tell(WorkerId worker, String name, Object body) {
        return send(worker, Headers.Mode.FIRE, name, body, TIMEOUT);
    }

    /** As {@link #tell}, for a message whose loss the peer gets over by itself. */
    public void mention(WorkerId worker, String name, Object body) {
        var unused = tell(worker, name, body).whenComplete((written, failure) -> {
            if (failure != null) {
                LOG.debug("Could not send {} to worker {}", name, worker, failure);
            }
        });
    }

    private CompletableFuture<byte[]> send(
            WorkerId worker, Headers.Mode mode, String name, Object body, Duration timeout) {
        return resolved(worker).thenCompose(peer -> peer.sendBack(mode, name, body, timeout).result);
    }

    /** Acknowledges an id that a message's body named, or nacks it with a {@code failure}. */
    public CompletableFuture<Boolean> acknowledge(long requester, long number, @Nullable String failure) {
        Frame frame = Headers.ack(
                new Headers.Request(Headers.Mode.ACKNOWLEDGED, requester, number, "", Map.of()),
                failure != null,
                failure == null ? Headers.EMPTY : failure.getBytes(UTF_8));
        return conduit(new WorkerId(requester)).thenCompose(conduit -> conduit.send(() -> frame));
    }

    /** The connection that now carries these messages to a peer. */
    public CompletableFuture<Conduit> conduit(WorkerId worker) {
        return resolved(worker).thenApply(peer -> new Conduit(peer.replies, peer.openReplyLine()));
    }

    /** A fire-and-forget message with a payload that is not JSON. */
    public Frame message(String name, byte[] payload) {
        byte[] header = Headers.request(Headers.Mode.FIRE, self().bits(), 0, name.getBytes(UTF_8), Headers.EMPTY);
        return new Frame(Frame.Type.MESSAGE, header, payload);
    }

    public boolean knows(WorkerId worker) {
        return node.peers().knows(worker);
    }

    /** False for a Rust peer, and for any that has yet to greet or be greeted. */
    public boolean isMuster(WorkerId worker) {
        Peer peer = node.peers().known(worker);
        return peer != null && peer.isMuster();
    }

    /** The entry in a known peer's address for one transport. */
    public Optional<byte[]> entry(WorkerId worker, String key) {
        return node.peers().get(worker).entry(key);
    }

    /** Complete at once if the peer's address is known. */
    private CompletableFuture<Peer> resolved(WorkerId worker) {
        Peer peer = node.peers().known(worker);
        if (peer != null) {
            return CompletableFuture.completedFuture(peer);
        }
        CompletableFuture<Peer> found = new CompletableFuture<>();
        Thread.ofVirtual().name("muster-lookup").start(() -> {
            try {
                found.complete(node.peers().resolve(worker));
            } catch (IOException | RuntimeException e) {
                found.completeExceptionally(
                        new IOException("cannot find worker " + worker + ": " + Text.describe(e), e));
            }
        });
        return found;
    }

    /** For this class's futures, which all have a deadline. */
    public static <T> T await(CompletableFuture<T> future) throws IOException, InterruptedException {
        IoThread.checkMayBlock();
        try {
            return future.get();
        } catch (ExecutionException e) {
            throw new IOException(explain(e), e.getCause());
        }
    }

    /** What went wrong, without the wrappers of futures. */
    public static String explain(Throwable failure) {
        Throwable cause = failure.getCause();
        boolean wraps = failure instanceof CompletionException
                || failure instanceof ExecutionException
                || failure instanceof UncheckedIOException;
        return wraps && cause != null ? explain(cause) : Text.describe(failure);
    }
}
