package dev.muster.node.runtime.internal;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.text.Text;
import dev.muster.node.CallException;
import dev.muster.node.Dispatch;
import dev.muster.node.PeerInfo;
import dev.muster.node.internal.Peers;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * The protocol's handlers for meeting and parting. A Muster node adds these fields, which Rust ignores:
 *
 * <pre>
 * hello   goodbye       true
 *         sends         whether this is the connection that carries its sends; present if it takes a drain notice
 *         caller        its name in the hub's withdrawals
 * answer  instance_id
 *         caller
 *         during_drain  if it drains, the handlers that still take sends
 * </pre>
 */
final class Greetings {
    static final String HELLO = "_hello";
    static final String GOODBYE = "_goodbye";
    static final String PING = "_ping";

    private static final Duration LONGEST_GOODBYE = Duration.ofSeconds(30);

    /** The hub takes no longer name, so a longer one is not worth its memory. */
    private static final int MAX_CALLER_CHARS = 128;

    /** The greeting was answered, but not by the peer. */
    static final class AnotherInstance extends IOException {
        AnotherInstance() {
            super("another instance now listens at its address");
        }
    }

    private Greetings() {}

    static void install(NodeCore node) {
        Inbound inbound = node.inbound();

        inbound.serveSystem(HELLO, Wire.EXEMPT, request -> {
            JsonValue json = request.json();
            PeerInfo caller = Peers.read(json.get("peer_info"));
            if (!node.peers().hasRoomFor(caller)) {
                throw new Responder.Refusal("it knows as many peers as its heap allows");
            }
            node.peers().learn(caller);
            Peer peer = node.peers().get(caller.workerId());
            Optional<Boolean> carriesSends = json.get("sends").optional(JsonValue::bool);
            peer.described(new Peer.Features(
                    json.get("goodbye").optional(JsonValue::bool).orElse(false),
                    carriesSends.isPresent(),
                    callerName(json)));
            // Before the answer looks at the gate, so that a drain either finds this sender or is in the answer.
            if (carriesSends.orElse(false)) {
                peer.requestsOn(request.source());
            }
            return welcome(node);
        });
        inbound.serveSystem(PING, Wire.EXEMPT, request -> null);
        inbound.serveSystem("_list_handlers", Dispatch.inline(), request -> welcome(node));
        inbound.serveSystem(GOODBYE, Dispatch.virtualThread().duringDrain(), request -> {
            Peer peer = node.peers().known(request.sender());
            return peer == null ? null : ByteBuffer.wrap(Json.bytes(takeGoodbye(peer)));
        });
    }

    /** Returns false if the sends that had left are still unread after a while. The peer then says goodbye again. */
    private static boolean takeGoodbye(Peer peer) throws InterruptedException, ExecutionException, TimeoutException {
        peer.sends.closeExcept(List.of());
        CompletableFuture<Boolean> settled = peer.saidGoodbye();
        // A send is settled once it has left, and one to a handler that passes the gate may still be unread.
        // If their connection is lost there is nothing to flush, but calls may yet be answered.
        if (!peer.flushSends().exceptionally(lost -> true).get()) {
            return false;
        }
        return settled.get(LONGEST_GOODBYE.toNanos(), NANOSECONDS);
    }

    static Object hello(NodeCore node, boolean carriesSends) {
        Map<String, @Nullable Object> hello =
                Json.object("peer_info", Peers.tree(node.self()), "goodbye", true, "sends", carriesSends);
        node.callerName().ifPresent(name -> hello.put("caller", name));
        return hello;
    }

    private static ByteBuffer welcome(NodeCore node) {
        Map<String, @Nullable Object> welcome =
                Json.object("handlers", node.inbound().names(), "instance_id", node.id());
        node.callerName().ifPresent(name -> welcome.put("caller", name));
        if (node.inbound().gate().isDraining()) {
            welcome.put(SendDrain.STILL_OPEN, node.inbound().openDuringDrain());
        }
        return ByteBuffer.wrap(Json.bytes(welcome));
    }

    private static @Nullable String callerName(JsonValue greeting) {
        return greeting.get("caller")
                .optional(JsonValue::string)
                .filter(name -> name.length() <= MAX_CALLER_CHARS)
                .orElse(null);
    }

    /** Greets a peer whose address is known, to see that it is there. A draining Rust peer shows that by refusing. */
    static CompletableFuture<Boolean> probe(NodeCore node, Peer peer, Duration timeout) {
        Call call = peer.sendBack(Headers.Mode.UNARY, HELLO, hello(node, false), timeout);
        Line line = peer.replies.current();
        return call.result.handle((answer, failure) -> {
            try {
                if (failure == null) {
                    readWelcome(answer, peer, peer.resolve());
                } else if (!call.refusedForDrain) {
                    throw explain((CallException) failure, node.self());
                }
                return true;
            } catch (IOException e) {
                if (e instanceof AnotherInstance
                        && line != null
                        && line.connection().hasOtherAddresses()) {
                    line.closeUnanswered();
                }
                throw new UncheckedIOException(e);
            }
        });
    }

    static void readWelcome(byte[] answer, Peer peer, PeerInfo expected) throws IOException {
        JsonValue json = Json.parse(answer);
        if (!json.get("instance_id")
                .optional(Peers::readId)
                .orElse(expected.instanceId())
                .equals(expected.instanceId())) {
            throw new AnotherInstance();
        }
        List<String> handlers = json.get("handlers").list(JsonValue::string);
        peer.described(
                new Peer.Features(handlers.contains(GOODBYE), handlers.contains(SendDrain.NOTICE), callerName(json)));
        json.get(SendDrain.STILL_OPEN)
                .optional(names -> names.list(JsonValue::string))
                .ifPresent(peer.sends::closeExcept);
    }

    /** Why a greeting failed, as the calls that waited for it are told. */
    static IOException explain(Exception failure, PeerInfo self) {
        Throwable cause = unwrap(failure);
        if (timedOut(failure)) {
            return new IOException(
                    "it did not answer the greeting: check that it can reach this node at "
                            + Peers.endpoint(self).address(),
                    cause);
        }
        return new IOException(Text.describe(cause).replaceFirst("^\"_hello\" [^:]*: ", ""), cause);
    }

    static boolean timedOut(Exception failure) {
        return unwrap(failure) instanceof CallException call && call.getCause() instanceof TimeoutException;
    }

    private static Throwable unwrap(Exception failure) {
        return failure instanceof CompletionException && failure.getCause() != null ? failure.getCause() : failure;
    }
}
