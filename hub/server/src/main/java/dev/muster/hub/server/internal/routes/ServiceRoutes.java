package dev.muster.hub.server.internal.routes;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.registry.Rules;
import dev.muster.hub.protocol.internal.Listing;
import dev.muster.hub.protocol.internal.SessionBody;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.hub.server.Authorization;
import dev.muster.hub.server.internal.directory.Directory;
import dev.muster.hub.server.internal.directory.Sessions;
import dev.muster.hub.server.internal.http.BodyFields;
import dev.muster.hub.server.internal.http.Call;
import dev.muster.hub.server.internal.http.EventStream;
import dev.muster.hub.server.internal.http.Reply;
import dev.muster.hub.server.internal.http.Route;
import dev.muster.hub.server.internal.registration.Authority;
import dev.muster.hub.server.internal.registration.Registrations;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Consumer;

/** The routes that read, watch, join and leave services. */
public final class ServiceRoutes {
    private final Directory directory;
    private final Sessions sessions;
    private final Authority authority;
    private final Registrations registrations;

    public ServiceRoutes(Registrations.Parts hub, Registrations registrations, Sessions sessions) {
        this.directory = hub.directory();
        this.authority = hub.authority();
        this.registrations = registrations;
        this.sessions = sessions;
    }

    public List<Route> onBoth() {
        return List.of(
                Route.lookup(Wire.ENDPOINTS, call -> Reply.encoded(directory.endpoints(call.path("service")))),
                Route.lookup(Wire.SERVICE, call -> Reply.encoded(directory.instances(call.path("service")))),
                Route.blocking("GET", Wire.SERVICES, call -> Reply.json(Json.object("services", directory.names()))),
                Route.stream(Wire.SERVICE_WATCH, call -> watch(call, directory::watchInstances)),
                Route.stream(Wire.ENDPOINTS_WATCH, call -> watch(call, directory::watchEndpoints)),
                Route.stream(Wire.SESSION, this::openSession),
                Route.blocking("POST", Wire.SESSION, this::tellSession),
                Route.blocking("DELETE", Wire.SESSION, this::endSession));
    }

    public List<Route> onControl() {
        return List.of(
                Route.blocking("PUT", Wire.MEMBERSHIP, this::join).guarded(),
                Route.blocking("DELETE", Wire.MEMBERSHIP, this::leave).unguarded());
    }

    private static String service(Call call) {
        return Rules.checkService(call.path("service"));
    }

    private interface PlainWatch {
        void open(String service, String watcher, EventStream stream);
    }

    private Consumer<EventStream> watch(Call call, PlainWatch watch) {
        String service = service(call);
        authority.checkLive();
        return stream -> watch.open(service, "a watcher at " + call.remoteHost(), stream);
    }

    private static UUID secret(Call call) {
        return call.secret(Wire.SESSION_HEADER)
                .orElseThrow(() -> new MalformedException(
                        "name the session with a random UUID in the " + Wire.SESSION_HEADER + " header"));
    }

    private Consumer<EventStream> openSession(Call call) {
        UUID secret = secret(call);
        String name = Wire.checkCaller(call.query("caller").orElse("a caller"));
        authority.checkLive();
        return stream -> sessions.connect(secret, name + " at " + call.remoteHost(), stream);
    }

    private Reply tellSession(Call call) {
        sessions.apply(secret(call), SessionBody.read(BodyFields.SESSION.check(call.json())));
        return Reply.NO_CONTENT;
    }

    private Reply endSession(Call call) {
        sessions.end(secret(call));
        return Reply.NO_CONTENT;
    }

    private Authorization authorize(Call call) {
        return authority.authorize(call.instanceId(), call.credential());
    }

    private Reply join(Call call) {
        Authorization owner = authorize(call);
        call.permit().checkMayJoin(service(call));
        JsonValue body = BodyFields.LISTING.check(call, call.hasBody() ? call.json() : JsonValue.of(Map.of()));
        Listing listing = Listing.read(body);
        if (call.hasBody()) {
            registrations.checkUnchanged(owner.owner(), body, true);
        }
        registrations.setMembership(owner, service(call), listing);
        return Reply.NO_CONTENT;
    }

    private Reply leave(Call call) {
        registrations.setMembership(authorize(call), service(call), null);
        return Reply.NO_CONTENT;
    }
}
