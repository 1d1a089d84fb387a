package dev.muster.hub.server.internal.routes;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.muster.discovery.MalformedException;
import dev.muster.hub.protocol.internal.SessionBody;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.hub.server.internal.access.Secrets;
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
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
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
        store.checkTakesWatches();
        return new Response.Events(stream -> watch.open(service, "a watcher at " + call.remoteHost(), stream));
    }

    /** The hub knows a session by a digest of its secret, so that a copy of its log gives no power over the session.
     * The namespace is part of that, so a message that leaves it out finds no session, and never follows the wrong service. */
    private static UUID callerOf(Call call) {
        UUID secret = call.secret(Wire.SESSION_HEADER)
                .orElseThrow(() -> new MalformedException(
                        "name the session with a random UUID in the " + Wire.SESSION_HEADER + " header"));
        return Secrets.idOf(secret, call.namespace().equals(Wire.DEFAULT_NAMESPACE) ? "" : call.namespace());
    }

    private Response openSession(Call call) {
        UUID caller = callerOf(call);
        String name = Wire.checkCaller(call.query("caller").orElse("a caller"));
        store.checkTakesWatches();
        return new Response.Events(stream -> watches.openSession(caller, name + " at " + call.remoteHost(), stream));
    }

    private Response tellSession(Call call) {
        UUID caller = callerOf(call);
        SessionBody message = SessionBody.read(BodyFields.SESSION.check(call.json()));
        if (message.isOnlyLeaving()) {
            return ifKnown(caller, sessions::leaving);
        }
        store.runOnCurrentState(() -> sessions.report(caller, report(call.namespace(), message)));
        return Reply.NO_CONTENT;
    }

    /** The caller will not say this again, so it is kept for as long as the log needs, though the answer does not wait for that. */
    private Response ifKnown(UUID caller, Function<UUID, CompletionStage<?>> say) {
        if (!sessions.knows(caller)) {
            store.catchUp();
        }
        return sessions.knows(caller)
                ? new Response.Deferred(say.apply(caller)
                        .handle((applied, inASnapshot) -> Reply.NO_CONTENT)
                        .toCompletableFuture()
                        .completeOnTimeout(Reply.NO_CONTENT, 1, SECONDS))
                : Reply.NO_CONTENT;
    }

    private static CallerReport report(String namespace, SessionBody message) {
        Map<ServiceKey, @Nullable Long> follow = new LinkedHashMap<>();
        message.follow()
                .forEach(name -> follow.put(
                        new ServiceKey(namespace, name), message.since().get(name)));
        Map<Long, Callers.Answer> answers = new LinkedHashMap<>();
        message.inUse().forEach(ticket -> answers.put(ticket, Callers.Answer.IN_USE));
        message.untracked().forEach(ticket -> answers.put(ticket, Callers.Answer.UNTRACKED));
        message.released()
                .forEach(ticket -> answers.merge(
                        ticket,
                        Callers.Answer.RELEASED,
                        (earlier, released) -> earlier == Callers.Answer.UNTRACKED ? earlier : released));
        Set<ServiceKey> unfollow = message.unfollow().stream()
                .map(name -> new ServiceKey(namespace, name))
                .collect(Collectors.toSet());
        return new CallerReport(message.seq(), follow, unfollow, answers, message.leaving());
    }

    private Response endSession(Call call) {
        return ifKnown(callerOf(call), sessions::goodbye);
    }
}
