package dev.muster.hub.server.internal.routes;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Lease;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.net.Hosts;
import dev.muster.discovery.internal.registry.Rules;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.internal.EndpointBody;
import dev.muster.hub.protocol.internal.PeerBody;
import dev.muster.hub.protocol.internal.RegisteredBody;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.hub.server.internal.catalog.PlainIds;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.http.Call;
import dev.muster.hub.server.internal.http.Reply;
import dev.muster.hub.server.internal.http.Route;
import dev.muster.hub.server.internal.registration.Capacity;
import dev.muster.hub.server.internal.registration.Registrar;
import dev.muster.hub.server.internal.registration.RegistrationRequest;
import dev.muster.hub.server.internal.store.TimedStore;
import dev.muster.node.InstanceId;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The two routes that make a registration. Each decodes its own body into the same request. They are on the control listener. */
public final class RegisterRoutes {
    private final Registrar registrar;
    private final Capacity capacity;
    private final TimedStore store;
    private final CordonNotices notices;
    private final Duration peerTtl;
    private final UUID hubId;
    private final Optional<InstanceId> nodeId;

    public RegisterRoutes(
            Registrar registrar,
            Capacity capacity,
            TimedStore store,
            CordonNotices notices,
            Duration peerTtl,
            UUID hubId,
            Optional<InstanceId> nodeId) {
        this.registrar = registrar;
        this.capacity = capacity;
        this.store = store;
        this.notices = notices;
        this.peerTtl = peerTtl;
        this.hubId = hubId;
        this.nodeId = nodeId;
    }

    public List<Route> onControl() {
        return List.of(
                Route.blocking("POST", Wire.ENDPOINTS, this::registerEndpoint).guarded(),
                Route.blocking("POST", Wire.INSTANCES, this::registerPeer).guarded());
    }

    private Map<String, @Nullable Object> register(Call call, RegistrationRequest request) {
        BodyFields.checkSpelling(call.queryNames(), List.of(Wire.NAMESPACE));
        Registrar.Issued issued = registrar.register(request, call.caller(), call.permit(), call.client());
        return new RegisteredBody(
                        request.owner(),
                        issued.credential(),
                        issued.epoch(),
                        hubId,
                        nodeId,
                        notices.of(request.owner()))
                .tree();
    }

    private Reply registerEndpoint(Call call) {
        UUID credential = call.credential();
        String service = call.path("service");
        ServiceKey key = new ServiceKey(call.namespace(), service);
        JsonValue json = BodyFields.ENDPOINT.check(call, call.json());
        EndpointBody body = EndpointBody.read(json);
        Endpoint endpoint = withStoredId(key, json, body.endpoint());
        Rules.checkRegistration(service, endpoint, body.ttl());
        if (body.extensions().containsKey(Wire.SERVICES_EXTENSION)) {
            throw new MalformedException(
                    "an endpoint is in the one service of its path, so it takes no services payload");
        }
        Map<String, @Nullable Object> answer = register(
                call,
                new RegistrationRequest(
                        PlainIds.of(key, endpoint.id()),
                        call.namespace(),
                        endpoint.id(),
                        null,
                        body.ttl(),
                        Map.of(service, endpoint),
                        body.extensions(),
                        credential,
                        body.attempt(),
                        body.ifAbsent()));
        answer.put("id", endpoint.id());
        answer.put("ttl_ms", body.ttl().toMillis());
        answer.put("renew_after_ms", Lease.renewAfter(body.ttl()).toMillis());
        return Reply.json(answer);
    }

    /** A stored endpoint may have its address as its id in the registrant's own spelling. It keeps that id, or it would be listed twice. */
    private Endpoint withStoredId(ServiceKey service, JsonValue json, Endpoint endpoint) {
        String asWritten = Hosts.address(json.get("host").string(), endpoint.port());
        boolean isStoredSo = json.get("id").tree() == null
                && !asWritten.equals(endpoint.id())
                && store.get(PlainIds.of(service, asWritten)) != null;
        return isStoredSo ? endpoint.withId(asWritten) : endpoint;
    }

    private Reply registerPeer(Call call) {
        UUID credential = call.credential();
        JsonValue json = BodyFields.REGISTRATION.check(call, call.json());
        BodyFields.PEER.check(json.get("peer"));
        json.get("listings").optional(listings -> listings.map(BodyFields.LISTING::check));
        PeerBody body = PeerBody.read(json);
        return Reply.json(register(
                call,
                new RegistrationRequest(
                        body.peer().instanceId(),
                        call.namespace(),
                        null,
                        body.peer().address(),
                        peerTtl,
                        services(body),
                        body.extensions(),
                        credential,
                        body.attempt(),
                        false)));
    }

    /** Null if the body has no {@code services} payload. */
    private @Nullable Map<String, Endpoint> services(PeerBody body) {
        String payload = body.extensions().get(Wire.SERVICES_EXTENSION);
        Set<String> names = new HashSet<>();
        if (payload != null) {
            JsonValue named = JsonValue.of(
                    Json.object("extensions.services", Json.parse(payload).tree()));
            names.addAll(named.get("extensions.services").list(name -> name.parsed(Rules::checkService)));
            capacity.checkServices(names.size());
        }
        for (String listed : body.listings().keySet()) {
            if (!names.contains(listed)) {
                throw new MalformedException(
                        "\"listings\" names " + Text.quote(listed) + ", which is not in \"extensions.services\"");
            }
        }
        return payload == null ? null : RegistrationRequest.memberships(body.peer(), body.listings(), names);
    }
}
