package dev.muster.hub.server.internal.callers;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.MonotonicClock;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.limits.Client;
import dev.muster.hub.server.internal.limits.Limit;
import dev.muster.hub.server.internal.limits.Quota;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Where protocols report what their callers do. It gives {@link Callers} a lock and the time, and carries out what that
 * decides on each caller's {@link CallerConnection}. Nothing blocks under the lock.
 */
public final class CallerSessions {
    private final Callers callers;
    private final Limit maxServices;
    private final Quota follows;
    private final MonotonicClock clock;
    private final Map<UUID, CallerConnection> connections = new HashMap<>();

    /** By service and then name, how many watches are open that never say when they have let go. */
    private final Map<ServiceKey, Map<String, Integer>> plainWatches = new HashMap<>();

    public CallerSessions(Callers.Limits limits, Limit maxServices, MonotonicClock clock) {
        this.callers = new Callers(limits, new ConnectionEffects(), clock.nanos());
        this.maxServices = maxServices;
        this.follows = limits.follows();
        this.clock = clock;
    }

    private final class ConnectionEffects implements Callers.Effects {
        @Override
        public void notify(UUID caller, PendingWithdrawal withdrawal) {
            requireNonNull(connections.get(caller)).ask(withdrawal);
        }

        @Override
        public void disconnect(UUID caller) {
            closeConnection(caller);
        }
    }

    /** Opens or resumes a session, in place of any earlier connection. */
    public synchronized void connected(UUID id, String name, Client client, CallerConnection connection) {
        closeConnection(id);
        connections.put(id, connection);
        callers.connected(id, name, client);
    }

    public synchronized void disconnected(UUID id, CallerConnection connection) {
        if (connections.remove(id, connection)) {
            callers.disconnected(id, clock.nanos());
        }
    }

    private void closeConnection(UUID id) {
        CallerConnection connection = connections.remove(id);
        if (connection != null) {
            connection.close();
        }
    }

    /** The caller's process is exiting. It need not be connected to say so. */
    public synchronized void leaving(UUID id) {
        callers.leaving(id, clock.nanos());
    }

    /** Ends a session at once, with or without a connection. */
    public synchronized void goodbye(UUID id) {
        closeConnection(id);
        callers.goodbye(id);
    }

    /** Returns false, and changes nothing, if the caller is not connected. */
    public synchronized boolean report(UUID id, CallerReport report) {
        CallerConnection connection = connections.get(id);
        if (connection == null) {
            return false;
        }
        if (report.leaving()) {
            leaving(id);
        }
        if (report.seq() <= callers.lastSeq(id)) {
            throw new HubException(ErrorCode.CONFLICT, "seq must rise, and the last was " + callers.lastSeq(id));
        }
        Set<ServiceKey> followed = callers.followedBy(id);
        Set<ServiceKey> left =
                report.unfollow().stream().filter(followed::contains).collect(Collectors.toSet());
        long joined = report.follow().keySet().stream()
                .filter(service -> left.contains(service) || !followed.contains(service))
                .count();
        if (followed.size() - left.size() + joined > maxServices.value()) {
            throw maxServices.refusal(ErrorCode.UNAVAILABLE, "one session follows too many services");
        }
        callers.heard(id, report.seq());
        left.forEach(connection::unfollow);
        callers.unfollow(id, left);
        follow(id, connection, report.follow());
        report.answers().forEach((ticket, answer) -> callers.answered(id, ticket, answer));
        return true;
    }

    /** Each follow is recorded before its list is sent. Those that there is no room for are refused, and the others go ahead. */
    private void follow(UUID id, CallerConnection connection, Map<ServiceKey, @Nullable Long> wanted) {
        long now = clock.nanos();
        Set<ServiceKey> followed = new LinkedHashSet<>();
        Set<ServiceKey> refused = new LinkedHashSet<>();
        wanted.keySet().forEach(service -> (callers.follow(id, service, now) ? followed : refused).add(service));
        if (!refused.isEmpty()) {
            connection.refuse(refused, follows.refusal());
        }
        if (!followed.isEmpty()) {
            followed.forEach(service -> connection.follow(service, wanted.get(service)));
            callers.resume(id, followed, now);
        }
    }

    /** Counts a watch that cannot acknowledge withdrawals: +1 before its list is sent, and -1 when it ends. */
    public synchronized void countPlainWatch(ServiceKey service, String watcher, int change) {
        Map<String, Integer> watchers = plainWatches.computeIfAbsent(service, unused -> new HashMap<>(2));
        watchers.merge(watcher, change, (had, more) -> had + more == 0 ? null : had + more);
        if (watchers.isEmpty()) {
            plainWatches.remove(service);
        }
    }

    public synchronized List<String> plainWatchers(ServiceKey service) {
        return List.copyOf(plainWatches.getOrDefault(service, Map.of()).keySet());
    }

    /** Lets time take effect. {@code takesWatches} is false while the hub refuses them. */
    public synchronized void tick(boolean takesWatches) {
        if (!takesWatches) {
            callers.watchesRefused(clock.nanos());
        }
        callers.tick(clock.nanos());
    }

    synchronized PendingWithdrawal withdraw(WithdrawalRequest request) {
        return callers.withdraw(request, clock.nanos());
    }

    synchronized void timeOut(PendingWithdrawal withdrawal) {
        callers.timeOut(withdrawal, clock.nanos());
    }

    /** Describes the oldest withdrawals under way. {@code describe} is given each with its age, under the lock. */
    public synchronized <T> List<T> describePending(int limit, BiFunction<PendingWithdrawal, Duration, T> describe) {
        return callers.pending().stream()
                .limit(limit)
                .map(withdrawal -> describe.apply(withdrawal, Duration.ofNanos(withdrawal.ageNanos(clock.nanos()))))
                .toList();
    }

    /** The hub is stopping and will hear no more acknowledgements, so every withdrawal ends unconfirmed. */
    public synchronized void close() {
        callers.close();
    }
}
