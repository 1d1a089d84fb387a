package dev.muster.hub.server.internal.callers;

import static java.util.Objects.requireNonNull;

import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.limits.Quota;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Applies each {@link CallerEvent} to {@link Callers}, and carries out what that decides on the connections that this hub has.
 * Nothing here blocks. Not thread-safe.
 */
final class CallerStateMachine implements Callers.Effects {
    final Callers callers;
    private final Quota follows;
    private final Map<UUID, CallersImage.Session> sessions = new HashMap<>();
    private final PlainWatches plainWatches = new PlainWatches();

    /** This hub's own connections, by their ids. */
    private final Map<UUID, WatchConnection> local = new HashMap<>();

    private final Queue<CallerEvent> followUps = new ArrayDeque<>();

    CallerStateMachine(Callers.Limits limits, long nowNanos) {
        this.callers = new Callers(limits, this, nowNanos);
        this.follows = limits.follows();
    }

    /** Returns the id by which events name the connection. */
    UUID addLocal(WatchConnection connection) {
        UUID id = UUID.randomUUID();
        local.put(id, connection);
        return id;
    }

    void removeLocal(UUID connection) {
        local.remove(connection);
    }

    boolean isConnected(UUID caller) {
        return sessions.containsKey(caller) && callers.isConnected(caller);
    }

    List<Follower> followers(ServiceKey service, long nowNanos) {
        return Stream.concat(
                        callers.describeFollowers(service, nowNanos),
                        plainWatches.watchersOf(service).stream()
                                .map(name -> new Follower(name, Follower.WATCH, Follower.State.CONNECTED, null)))
                .toList();
    }

    /** An event that applying an earlier one has called for, or null. */
    @Nullable
    CallerEvent pollFollowUp() {
        return followUps.poll();
    }

    /** Returns the {@link PendingWithdrawal} that the event began, the {@link HubException} that refuses it, or null. */
    @Nullable
    Object apply(CallerEvent event, UUID hub, long now) {
        switch (event) {
            case CallerEvent.Connected opened -> connected(new CallersImage.Session(hub, opened));
            case CallerEvent.Disconnected ended -> disconnected(ended, now);
            case CallerEvent.Leaving(UUID caller) -> callers.leaving(caller, now);
            case CallerEvent.Goodbye(UUID caller) -> {
                endSession(caller);
                callers.goodbye(caller);
            }
            case CallerEvent.Reported reported -> {
                return reported(reported, now);
            }
            case CallerEvent.WatchOpened opened -> {
                plainWatches.add(new CallersImage.PlainWatch(hub, opened));
                ifLocal(opened.connection(), WatchConnection::accepted);
            }
            case CallerEvent.Identified(UUID caller, String protocol) -> callers.identify(caller, protocol);
            case CallerEvent.Polled polled -> callers.polled(polled, now);
            case CallerEvent.WatchClosed(UUID connection) -> plainWatches.remove(connection);
            case CallerEvent.Withdrawing(var service, var id, var exit, var timeout, var extension) -> {
                List<String> watchers = plainWatches.watchersOf(service);
                return callers.withdraw(new WithdrawalRequest(service, id, exit, timeout, extension, watchers), now);
            }
            case CallerEvent.Forgotten(ServiceKey service, String name) -> callers.forgetNamed(service, name, now);
            case CallerEvent.TimedOut(long ticket) -> callers.timeOut(ticket, now);
            case CallerEvent.WatchesRefused() -> callers.watchesRefused(now);
            case CallerEvent.HubGone() -> hubGone(hub, now);
            case CallerEvent.Tick() -> callers.tick(now);
        }
        return null;
    }

    private void connected(CallersImage.Session session) {
        CallerEvent.Connected opened = session.opened();
        endSession(opened.caller());
        sessions.put(opened.caller(), session);
        callers.connected(opened.caller(), opened.name(), opened.client());
        ifLocal(opened.connection(), WatchConnection::accepted);
    }

    private void disconnected(CallerEvent.Disconnected event, long now) {
        UUID caller = event.caller();
        CallersImage.Session session = sessions.get(caller);
        if (session != null && session.opened().connection().equals(event.connection())) {
            endSession(caller);
            if (event.byHub()) {
                callers.cutOff(caller, now);
            } else if (callers.isConnected(caller)) {
                callers.disconnected(caller, now);
            }
        }
    }

    private void endSession(UUID caller) {
        CallersImage.Session session = sessions.remove(caller);
        if (session != null) {
            ifLocal(session.opened().connection(), WatchConnection::close);
        }
    }

    private void hubGone(UUID hub, long now) {
        for (CallersImage.Session session : List.copyOf(sessions.values())) {
            if (session.hub().equals(hub)) {
                endSession(session.opened().caller());
                callers.cutOff(session.opened().caller(), now);
            }
        }
        for (CallersImage.PlainWatch watch : plainWatches.all()) {
            if (watch.hub().equals(hub)) {
                plainWatches.remove(watch.opened().connection());
                ifLocal(watch.opened().connection(), WatchConnection::close);
            }
        }
    }

    static HubException noStream() {
        return new HubException(ErrorCode.NOT_FOUND, "this session has no stream: open one first");
    }

    private @Nullable HubException reported(CallerEvent.Reported event, long now) {
        UUID id = event.caller();
        CallerReport report = event.report();
        CallersImage.Session session = sessions.get(id);
        if (session == null) {
            return noStream();
        }
        // This hub alone may have taken it for silent, and must not miss what the others now learn.
        callers.connected(id, session.opened().name(), session.opened().client());
        if (report.leaving()) {
            callers.leaving(id, now);
        }
        if (report.seq() <= callers.lastSeq(id)) {
            return new HubException(ErrorCode.CONFLICT, "seq must rise, and the last was " + callers.lastSeq(id));
        }
        callers.heard(id, report.seq());
        ifLocalSession(id, connection -> report.unfollow().forEach(connection::unfollow));
        callers.unfollow(id, report.unfollow());
        follow(event, now);
        report.answers().forEach((ticket, answer) -> callers.answered(id, ticket, answer));
        return null;
    }

    /** Each follow is recorded before its list is sent. */
    private void follow(CallerEvent.Reported event, long now) {
        UUID id = event.caller();
        Map<ServiceKey, @Nullable Long> wanted = event.report().follow();
        Set<ServiceKey> followed = new LinkedHashSet<>(wanted.keySet());
        followed.removeAll(event.refused());
        followed.forEach(service -> callers.follow(id, service));
        event.refused().forEach(service -> callers.followRefused(service, now));
        ifLocalSession(id, connection -> {
            if (!event.refused().isEmpty()) {
                connection.refuse(event.refused(), follows.refusal());
            }
            followed.forEach(service -> connection.follow(service, wanted.get(service)));
        });
        callers.resume(id, followed, now);
    }

    @Override
    public void notify(UUID caller, PendingWithdrawal withdrawal) {
        ifLocalSession(caller, connection -> connection.ask(withdrawal));
    }

    /** Hubs with different limits may not all decide this, so it takes an event of its own. */
    @Override
    public void disconnect(UUID caller) {
        UUID connection = requireNonNull(sessions.get(caller)).opened().connection();
        followUps.add(new CallerEvent.Disconnected(caller, connection, true));
    }

    private void ifLocal(UUID connection, Consumer<WatchConnection> action) {
        Optional.ofNullable(local.get(connection)).ifPresent(action);
    }

    private void ifLocalSession(UUID caller, Consumer<CallerConnection> action) {
        UUID id = requireNonNull(sessions.get(caller)).opened().connection();
        if (local.get(id) instanceof CallerConnection connection) {
            action.accept(connection);
        }
    }

    CallersImage save() {
        return callers.save(List.copyOf(sessions.values()), plainWatches.all());
    }

    /** This hub's connections end, since they have missed what happened in between. */
    void restore(CallersImage image) {
        local.values().forEach(WatchConnection::close);
        sessions.clear();
        plainWatches.all().forEach(watch -> plainWatches.remove(watch.opened().connection()));
        callers.restore(image);
        image.sessions().forEach(this::connected);
        image.watches().forEach(plainWatches::add);
    }
}
