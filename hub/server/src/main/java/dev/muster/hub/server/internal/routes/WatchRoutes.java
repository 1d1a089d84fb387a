package dev.muster.hub.server.internal.routes;

import dev.muster.discovery.MalformedException;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.SessionBody;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.hub.server.internal.callers.CallerReport;
import dev.muster.hub.server.internal.callers.CallerSessions;
import dev.muster.hub.server.internal.callers.Callers;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.http.Call;
import dev.muster.hub.server.internal.http.EventStream;
import dev.muster.hub.server.internal.http.Reply;
import dev.muster.hub.server.internal.http.Response;
import dev.muster.hub.server.internal.http.Route;
import dev.muster.hub.server.internal.store.TimedStore;
import dev.muster.hub.server.internal.watch.Watches;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The routes of plain watches and of watch sessions. They are on both listeners. */
public final class WatchRoutes {
    private final Watches watches;
    private final CallerSessions sessions;
    private final TimedStore store;

    public WatchRoutes(Watches watches, CallerSessions sessions, TimedStore store) {
        this.watches = watches;
        this.sessions = sessions;
        this.store = store;
    }

    public List<Route> onBoth() {
        return List.of(
                Route.inline("GET", Wire.SERVICE_WATCH, call -> watch(call, watches::watchInstances)),
                Route.inline("GET", Wire.ENDPOINTS_WATCH, call -> watch(call, watches::watchEndpoints)),
                Route.inline("GET", Wire.SESSION, this::openSession),
                Route.blocking("POST", Wire.SESSION, this::tellSession),
                Route.blocking("DELETE", Wire.SESSION, this::endSession));
    }

    private interface PlainWatch {
        void open(ServiceKey service, String watcher, EventStream stream);
    }

    private Response watch(Call call, PlainWatch watch) {
        ServiceKey service = LookupRoutes.service(call);
        store.checkLive();
        return new Response.Events(stream -> watch.open(service, "a watcher at " + call.remoteHost(), stream));
    }

    private static UUID secret(Call call) {
        return call.secret(Wire.SESSION_HEADER)
                .orElseThrow(() -> new MalformedException(
                        "name the session with a random UUID in the " + Wire.SESSION_HEADER + " header"));
    }

    private Response openSession(Call call) {
        UUID secret = secret(call);
        String name = Wire.checkCaller(call.query("caller").orElse("a caller"));
        store.checkLive();
        return new Response.Events(stream -> watches.openSession(secret, name + " at " + call.remoteHost(), stream));
    }

    private Reply tellSession(Call call) {
        UUID secret = secret(call);
        SessionBody message = SessionBody.read(BodyFields.SESSION.check(call.json()));
        if (message.isOnlyLeaving()) {
            sessions.leaving(secret);
        } else if (!sessions.report(secret, report(message))) {
            throw new HubException(
                    ErrorCode.NOT_FOUND, "this session has no stream: open one with GET " + Wire.SESSION);
        }
        return Reply.NO_CONTENT;
    }

    private static CallerReport report(SessionBody message) {
        Map<ServiceKey, @Nullable Long> follow = new LinkedHashMap<>();
        message.follow()
                .forEach(name -> follow.put(ServiceKey.of(name), message.since().get(name)));
        Map<Long, Callers.Answer> answers = new LinkedHashMap<>();
        message.inUse().forEach(ticket -> answers.put(ticket, Callers.Answer.IN_USE));
        message.untracked().forEach(ticket -> answers.put(ticket, Callers.Answer.UNTRACKED));
        message.released()
                .forEach(ticket -> answers.merge(
                        ticket,
                        Callers.Answer.RELEASED,
                        (earlier, released) -> earlier == Callers.Answer.UNTRACKED ? earlier : released));
        Set<ServiceKey> unfollow =
                message.unfollow().stream().map(ServiceKey::of).collect(Collectors.toSet());
        return new CallerReport(message.seq(), follow, unfollow, answers, message.leaving());
    }

    private Reply endSession(Call call) {
        sessions.goodbye(secret(call));
        return Reply.NO_CONTENT;
    }
}
