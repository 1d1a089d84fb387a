package dev.muster.hub.server.internal.routes;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.net.Hosts;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.HeartbeatsBody;
import dev.muster.hub.protocol.internal.MembershipBody;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.hub.server.Authorization;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.http.Call;
import dev.muster.hub.server.internal.http.Reply;
import dev.muster.hub.server.internal.http.Response;
import dev.muster.hub.server.internal.http.Route;
import dev.muster.hub.server.internal.node.HubNode;
import dev.muster.hub.server.internal.registration.Registrations;
import dev.muster.hub.server.internal.store.TimedStore;
import dev.muster.hub.server.spi.StoreEntry;
import dev.muster.hub.server.spi.StoreRecord;
import dev.muster.node.InstanceId;
import dev.muster.node.internal.Peers;
import java.util.BitSet;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** The routes that renew, change, probe and end a registration. They are on the control listener. */
public final class InstanceRoutes {
    private static final Reply ACKNOWLEDGED = Reply.json(Json.object("acknowledged", true));

    private final Registrations registrations;
    private final TimedStore store;
    private final HubNode node;
    private final CordonNotices notices;

    public InstanceRoutes(Registrations registrations, TimedStore store, HubNode node, CordonNotices notices) {
        this.notices = notices;
        this.registrations = registrations;
        this.store = store;
        this.node = node;
    }

    public List<Route> onControl() {
        return List.of(
                Route.inline("POST", Wire.HEARTBEAT, this::heartbeat).unguarded(),
                Route.blocking("POST", Wire.HEARTBEATS, this::heartbeats).unguarded(),
                Route.blocking("DELETE", Wire.INSTANCE, this::unregister).unguarded(),
                Route.blocking("PUT", Wire.MEMBERSHIP, this::join).guarded(),
                Route.blocking("DELETE", Wire.MEMBERSHIP, this::leave).unguarded(),
                Route.blocking("POST", Wire.PROBE, this::probe).guarded());
    }

    /** These are most of a large hub's requests. Nearly all are answered on the event loop, and so wait for no thread and no limit. */
    private Response heartbeat(Call call) {
        if (!call.announcesBody() && registrations.tryRenew(call.instanceId(), call.credential())) {
            return acknowledged(call);
        }
        return new Response.Blocking(whole -> {
            registrations.renew(whole.instanceId(), whole.credential());
            whole.unneededJson().ifPresent(body -> checkUnchanged(whole.instanceId(), body, false));
            return acknowledged(whole);
        });
    }

    private Reply acknowledged(Call call) {
        Map<String, String> cordoned = notices.of(call.instanceId());
        return cordoned.isEmpty() ? ACKNOWLEDGED : Reply.json(new HeartbeatsBody.Result(true, cordoned).tree());
    }

    private Reply heartbeats(Call call) {
        List<HeartbeatsBody.Heartbeat> heartbeats = HeartbeatsBody.read(call.json());
        BitSet renewed = registrations.renewAll(heartbeats);
        return Reply.json(HeartbeatsBody.answerTree(IntStream.range(0, heartbeats.size())
                .mapToObj(i -> renewed.get(i)
                        ? new HeartbeatsBody.Result(
                                true, notices.of(heartbeats.get(i).instance()))
                        : new HeartbeatsBody.Result(false, Map.of()))
                .toList()));
    }

    private Reply unregister(Call call) {
        registrations.unregister(call.instanceId(), call.credential());
        return Reply.NO_CONTENT;
    }

    private Reply join(Call call) {
        Authorization owner = registrations.authorize(call.instanceId(), call.credential());
        ServiceKey service = LookupRoutes.service(call, store.get(owner.owner()));
        call.permitIn(service.namespace()).checkMayJoin(service.name());
        JsonValue body = BodyFields.LISTING.check(call, call.hasBody() ? call.json() : JsonValue.of(Map.of()));
        MembershipBody listing = MembershipBody.read(body);
        if (call.hasBody()) {
            checkUnchanged(owner.owner(), body, true);
        }
        registrations.setMembership(owner, service.name(), listing, call.client());
        return Reply.NO_CONTENT;
    }

    private Reply leave(Call call) {
        Authorization owner = registrations.authorize(call.instanceId(), call.credential());
        registrations.setMembership(owner, LookupRoutes.service(call).name(), null, call.client());
        return Reply.NO_CONTENT;
    }

    /**
     * Refuses a body that asks for what only a registration can change. It may repeat what is registered.
     *
     * @param setsListing whether the request does set a peer's weight and metadata
     */
    private void checkUnchanged(InstanceId owner, JsonValue body, boolean setsListing) {
        StoreEntry entry = store.get(owner);
        if (entry == null) {
            return;
        }
        StoreRecord record = entry.record();
        boolean plain = record.plainId().isPresent();
        Map<String, Predicate<Endpoint>> matches = new LinkedHashMap<>();
        matches.put("host", listed -> listed.host().equals(body.get("host").parsed(Hosts::canonical)));
        matches.put("port", listed -> listed.port() == body.get("port").intValue());
        matches.put(
                "ttl_ms",
                listed -> record.ttl().toMillis() == body.get("ttl_ms").longValue());
        if (!setsListing || plain) {
            matches.put(
                    "weight", listed -> listed.weight() == body.get("weight").intValue());
            matches.put(
                    "metadata",
                    listed -> listed.metadata().equals(body.get("metadata").tree()));
        }
        Collection<Endpoint> endpoints = !plain && record.services().isEmpty()
                ? List.of(Peers.endpoint(record.peer()))
                : record.services().values();
        String advice =
                plain ? ": send the endpoint whole, with its credential, to POST " + Wire.ENDPOINTS : " of a peer";
        matches.forEach((field, isSame) -> {
            if (body.get(field).tree() != null
                    && !endpoints.isEmpty()
                    && endpoints.stream().noneMatch(isSame)) {
                throw new HubException(ErrorCode.CONFLICT, "this request cannot change \"" + field + "\"" + advice);
            }
        });
    }

    private Reply probe(Call call) {
        store.catchUp();
        StoreEntry entry = store.get(call.instanceId());
        if (entry == null || !LookupRoutes.isVisible(entry.record(), call.namespace())) {
            throw new HubException(ErrorCode.NOT_FOUND, "instance " + call.instanceId() + " is not registered");
        }
        return Reply.json(Json.object("seq", 0, "ok", node.probe(entry.record().peer(), 0)));
    }
}
