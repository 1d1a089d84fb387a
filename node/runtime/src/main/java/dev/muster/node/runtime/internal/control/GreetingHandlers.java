package dev.muster.node.runtime.internal.control;

import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.node.Dispatch;
import dev.muster.node.PeerInfo;
import dev.muster.node.internal.AdmissionGate;
import dev.muster.node.internal.Peers;
import dev.muster.node.runtime.internal.dispatch.Handlers;
import dev.muster.node.runtime.internal.dispatch.RawHandler;
import dev.muster.node.runtime.internal.peer.Greetings;
import dev.muster.node.runtime.internal.peer.LocalPeer;
import dev.muster.node.runtime.internal.peer.Peer;
import dev.muster.node.runtime.internal.peer.PeerTable;
import dev.muster.node.spi.Transport;
import java.nio.ByteBuffer;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Answers {@linkplain Greetings greetings} and pings. */
public final class GreetingHandlers {
    private GreetingHandlers() {}

    public static void install(Handlers handlers, LocalPeer self, PeerTable peers, AdmissionGate gate) {
        handlers.serveSystem(Greetings.HELLO, SystemMessenger.EXEMPT, request -> {
            // This comes before the answer looks at the gate, so that a drain either finds this sender or is in the
            // answer.
            meet(peers, request.json(), request.source());
            return welcome(handlers, self, gate);
        });
        handlers.serveSystem(Greetings.PING, SystemMessenger.EXEMPT, request -> null);
        handlers.serveSystem("_list_handlers", Dispatch.inline(), request -> welcome(handlers, self, gate));
    }

    private static void meet(PeerTable peers, JsonValue hello, Transport.Source source) throws RawHandler.Refusal {
        PeerInfo caller = Peers.read(hello.get("peer_info"));
        if (!peers.admit(caller, source)) {
            throw new RawHandler.Refusal("it knows as many peers as its heap allows");
        }
        Peer peer = peers.get(caller.workerId());
        peer.setFeatures(Greetings.readHello(hello));
        if (hello.get("sends").optional(JsonValue::bool).orElse(false)) {
            peer.requestsOn(source);
        }
    }

    private static ByteBuffer welcome(Handlers handlers, LocalPeer self, AdmissionGate gate) {
        Map<String, @Nullable Object> welcome =
                self.withCallerName(Json.object("handlers", handlers.names(), "instance_id", self.id));
        if (gate.isDraining()) {
            welcome.put(Greetings.STILL_OPEN, handlers.openDuringDrain());
        }
        return ByteBuffer.wrap(Json.bytes(welcome));
    }
}
