package dev.muster.hub.server.internal.routes;

import dev.muster.discovery.Lease;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.net.Hosts;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.EndpointBody;
import dev.muster.hub.protocol.internal.RegisterBody;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.hub.server.internal.config.Settings;
import dev.muster.hub.server.internal.http.BodyFields;
import dev.muster.hub.server.internal.http.Call;
import dev.muster.hub.server.internal.http.Reply;
import dev.muster.hub.server.internal.http.Route;
import dev.muster.hub.server.internal.node.HubNode;
import dev.muster.hub.server.internal.registration.Application;
import dev.muster.hub.server.internal.registration.PlainIds;
import dev.muster.hub.server.internal.registration.Registrations;
import dev.muster.hub.server.spi.HubStore;
import dev.muster.hub.server.spi.MemoryStore;
import dev.muster.hub.server.spi.StoreEntry;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The routes that make, keep and end registrations. All are on the control listener. */
public final class InstanceRoutes {
    private static final Reply ACKNOWLEDGED = Reply.json(Json.object("acknowledged", true));

    private final Registrations registrations;
    private final HubStore store;
    private final HubNode node;
    private final Settings settings;

    public InstanceRoutes(Registrations registrations, HubStore store, HubNode node, Settings settings) {
        this.node = node;
        this.registrations = registrations;
        this.store = store;
        this.settings = settings;
    }

    public List<Route> onControl() {
        return List.of(
                heartbeats().unguarded(),
                Route.blocking("POST", Wire.ENDPOINTS, this::registerEndpoint).guarded(),
                Route.blocking("POST", Wire.INSTANCES, this::registerPeer).guarded(),
                Route.blocking("DELETE", Wire.INSTANCE, this::unregister).unguarded(),
                Route.blocking("POST", Wire.PROBE, this::probe).guarded());
    }

    /** Most of a large hub's requests. Only the memory store is sure never to wait for one. */
    private Route heartbeats() {
        return store instanceof MemoryStore
                ? Route.quick(Wire.HEARTBEAT, this::heartbeat)
                : Route.blocking("POST", Wire.HEARTBEAT, this::heartbeat);
    }

    private Reply registerPeer(Call call) {
        UUID credential = call.credential();
        JsonValue body = BodyFields.REGISTRATION.check(call, call.json());
        BodyFields.PEER.check(body.get("peer"));
        body.get("listings").optional(listings -> listings.map(BodyFields.LISTING::check));
        Application application = Application.ofPeer(RegisterBody.read(body), settings, credential);
        return Reply.json(registrations
                .register(application, call.caller(), call.permit())
                .tree());
    }

    private Reply registerEndpoint(Call call) {
        UUID credential = call.credential();
        EndpointBody body = readEndpoint(call);
        Application application = Application.ofEndpoint(call.path("service"), body, credential);
        Map<String, @Nullable Object> answer = registrations
                .register(application, call.caller(), call.permit())
                .tree();
        answer.put("id", body.endpoint().id());
        answer.put("ttl_ms", body.ttl().toMillis());
        answer.put("renew_after_ms", Lease.renewAfter(body.ttl()).toMillis());
        return Reply.json(answer);
    }

    /** A stored endpoint may have its address as its id in the registrant's own spelling. It keeps that id, or it would be listed twice. */
    private EndpointBody readEndpoint(Call call) {
        JsonValue json = BodyFields.ENDPOINT.check(call, call.json());
        EndpointBody body = EndpointBody.read(json);
        String asWritten =
                Hosts.address(json.get("host").string(), body.endpoint().port());
        if (json.get("id").tree() != null
                || asWritten.equals(body.endpoint().id())
                || store.get(PlainIds.of(call.path("service"), asWritten)) == null) {
            return body;
        }
        return new EndpointBody(
                body.endpoint().withId(asWritten), body.ttl(), body.extensions(), body.attempt(), body.ifAbsent());
    }

    private Reply heartbeat(Call call) {
        registrations.heartbeat(call.instanceId(), call.credential());
        call.unneededJson().ifPresent(body -> registrations.checkUnchanged(call.instanceId(), body, false));
        return ACKNOWLEDGED;
    }

    private Reply unregister(Call call) {
        registrations.unregister(call.instanceId(), call.credential());
        return Reply.NO_CONTENT;
    }

    private Reply probe(Call call) {
        StoreEntry entry = store.get(call.instanceId());
        if (entry == null) {
            throw new HubException(ErrorCode.NOT_FOUND, "instance " + call.instanceId() + " is not registered");
        }
        return Reply.json(Json.object("seq", 0, "ok", node.probe(entry.record().peer(), 0)));
    }
}
