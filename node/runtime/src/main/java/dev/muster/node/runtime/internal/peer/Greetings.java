package dev.muster.node.runtime.internal.peer;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.text.Text;
import dev.muster.node.CallException;
import dev.muster.node.PeerInfo;
import dev.muster.node.internal.Peers;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * The messages with which nodes meet and part. A Muster node adds these fields, which Rust ignores:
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
public final class Greetings {
    public static final String HELLO = "_hello";
    public static final String GOODBYE = "_goodbye";
    public static final String PING = "_ping";

    public static final String DRAIN = "_drain";

    /** The field that lists the handlers which still take sends, in a drain notice and in the answer to a greeting. */
    public static final String STILL_OPEN = "during_drain";

    /** The hub takes no longer name, so a longer one is not worth its memory. */
    private static final int MAX_CALLER_CHARS = 128;

    /** The greeting was answered, but not by the peer. */
    static final class AnotherInstance extends IOException {
        AnotherInstance() {
            super("another instance now listens at its address");
        }
    }

    private Greetings() {}

    static Object hello(LocalPeer self, boolean carriesSends) {
        return self.withCallerName(
                Json.object("peer_info", Peers.tree(self.info()), "goodbye", true, "sends", carriesSends));
    }

    /** What a peer says of itself in its greeting. */
    public static Peer.Features readHello(JsonValue hello) {
        return new Peer.Features(
                hello.get("goodbye").optional(JsonValue::bool).orElse(false),
                hello.get("sends").optional(JsonValue::bool).isPresent(),
                callerName(hello));
    }

    /** Whether an answer to a notice or a goodbye says that some of the peer's sends have yet to be read. */
    public static boolean saysUnread(byte[] answer) {
        return new String(answer, UTF_8).equals("false");
    }

    private static @Nullable String callerName(JsonValue greeting) {
        return greeting.get("caller")
                .optional(JsonValue::string)
                .filter(name -> name.length() <= MAX_CALLER_CHARS)
                .orElse(null);
    }

    /** Greets a peer whose address is known, to see that it is there. A draining Rust peer shows that by refusing. */
    public static CompletableFuture<Boolean> probe(Peer peer, Duration timeout) {
        Call call = peer.sendOnReplyChannel(Headers.Mode.UNARY, HELLO, hello(peer.self, false), timeout);
        PeerConnection connection = peer.replies.current();
        return call.result.handle((answer, failure) -> {
            try {
                if (failure == null) {
                    readWelcome(answer, peer, peer.resolve());
                } else if (!call.refusedForDrain) {
                    throw explain((CallException) failure, peer.self.info());
                }
                return true;
            } catch (IOException e) {
                if (e instanceof AnotherInstance
                        && connection != null
                        && connection.transport().hasOtherAddresses()) {
                    connection.closeUnanswered();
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
        peer.setFeatures(new Peer.Features(handlers.contains(GOODBYE), handlers.contains(DRAIN), callerName(json)));
        json.get(STILL_OPEN).optional(names -> names.list(JsonValue::string)).ifPresent(peer.sends::closeExcept);
    }

    /** Why a greeting failed, as the calls that waited for it are told. */
    static IOException explain(Throwable failure, PeerInfo self) {
        Throwable cause = unwrap(failure);
        if (timedOut(failure)) {
            return new IOException(
                    "it did not answer the greeting: check that it can reach this node at "
                            + Peers.endpoint(self).address(),
                    cause);
        }
        return new IOException(Text.describe(cause).replaceFirst("^\"_hello\" [^:]*: ", ""), cause);
    }

    static boolean timedOut(Throwable failure) {
        return unwrap(failure) instanceof CallException call && call.getCause() instanceof TimeoutException;
    }

    private static Throwable unwrap(Throwable failure) {
        return failure instanceof CompletionException && failure.getCause() != null ? failure.getCause() : failure;
    }
}
