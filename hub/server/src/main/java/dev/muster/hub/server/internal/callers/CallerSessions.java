package dev.muster.hub.server.internal.callers;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.MonotonicClock;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.limits.Client;
import dev.muster.hub.server.internal.limits.Limit;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Where protocols report what their callers do. Each report becomes a {@link CallerEvent} in the log, and takes effect when
 * the log has this {@linkplain #apply apply} it. Thread-safe, and nothing blocks under the lock.
 */
public final class CallerSessions {
    private final CallerLog log;
    private final CallerStateMachine state;
    private final Callers callers;
    private final Limit maxServices;
    private final long beganAtNanos;

    /** Room for the follows of the reports that are on their way through the log. */
    private final Map<ReportId, Callers.Room> reserved = new HashMap<>();

    private CompletableFuture<?> lastTick = CompletableFuture.completedFuture(true);
    private CompletableFuture<?> lastRefusal = lastTick;
    private boolean tookWatches = true;

    private record ReportId(UUID caller, long seq) {}

    /** For a hub that alone knows its callers, and forgets them when it stops. */
    public CallerSessions(Callers.Limits limits, Limit maxServices, MonotonicClock clock) {
        this.log = new DirectLog(clock);
        this.beganAtNanos = clock.nanos();
        this.state = new CallerStateMachine(limits, beganAtNanos);
        this.callers = state.callers;
        this.maxServices = maxServices;
    }

    /** For a log whose time began at 0, with no memory of any caller. */
    public CallerSessions(Callers.Limits limits, Limit maxServices, CallerLog log) {
        this.log = log;
        this.beganAtNanos = 0;
        this.state = new CallerStateMachine(limits, beganAtNanos);
        this.callers = state.callers;
        this.maxServices = maxServices;
    }

    /** Applies each event at once. */
    private final class DirectLog implements CallerLog {
        private final UUID hub = UUID.randomUUID();
        private final MonotonicClock clock;

        DirectLog(MonotonicClock clock) {
            this.clock = clock;
        }

        @Override
        public long nanos() {
            return clock.nanos();
        }

        @Override
        public boolean leads() {
            return true;
        }

        @Override
        public CompletableFuture<?> post(CallerEvent event) {
            return CompletableFuture.completedFuture(call(event));
        }

        @Override
        public @Nullable Object call(CallerEvent event) {
            synchronized (CallerSessions.this) {
                return apply(event, hub, nanos());
            }
        }
    }

    /** Only the log calls this. {@code hub} names the hub that added the event. */
    public synchronized @Nullable Object apply(CallerEvent event, UUID hub, long nowNanos) {
        if (event instanceof CallerEvent.Reported reported) {
            releaseRoom(reported);
        }
        Object result = state.apply(event, hub, nowNanos);
        for (CallerEvent next = state.pollFollowUp(); next != null; next = state.pollFollowUp()) {
            post(next);
        }
        return result;
    }

    private void post(CallerEvent event) {
        var unused = log.post(event);
    }

    /** Opens or resumes a session, in place of any earlier connection. Returns what to run when this connection has ended. */
    public synchronized Runnable connect(UUID caller, String name, Client client, CallerConnection connection) {
        UUID id = state.addLocal(connection);
        post(new CallerEvent.Connected(caller, id, name, client));
        return () -> ended(id, new CallerEvent.Disconnected(caller, id, connection.wasEndedByHub()));
    }

    /** Call after {@link #connect}, for a caller that speaks a frontend's protocol. */
    public synchronized void identify(UUID caller, String protocol) {
        post(new CallerEvent.Identified(caller, protocol));
    }

    /** Completes once this hub has applied it. */
    public CompletableFuture<?> polled(CallerEvent.Polled event) {
        return log.post(event);
    }

    /** What a session had come to, for a protocol whose clients do not keep that themselves. */
    public record Progress(long lastSeq, Set<ServiceKey> follows) {}

    public synchronized Progress progressOf(UUID caller) {
        return callers.knows(caller)
                ? new Progress(callers.lastSeq(caller), Set.copyOf(callers.followedBy(caller)))
                : new Progress(-1, Set.of());
    }

    /** How long ago this hub, or its cluster, began with no memory. */
    public long nanosSinceMemoryBegan() {
        return log.nanos() - beganAtNanos;
    }

    /** As {@link #connect}, for a watch that cannot acknowledge withdrawals. */
    public synchronized Runnable watch(ServiceKey service, String watcher, WatchConnection connection) {
        UUID id = state.addLocal(connection);
        post(new CallerEvent.WatchOpened(id, service, watcher));
        return () -> ended(id, new CallerEvent.WatchClosed(id));
    }

    private synchronized void ended(UUID connection, CallerEvent event) {
        state.removeLocal(connection);
        post(event);
    }

    public synchronized boolean knows(UUID caller) {
        return callers.knows(caller);
    }

    /** The caller's process is exiting. It need not be connected to say so. */
    public CompletionStage<?> leaving(UUID caller) {
        return log.post(new CallerEvent.Leaving(caller));
    }

    /** Ends a session at once, with or without a connection. */
    public CompletionStage<?> goodbye(UUID caller) {
        return log.post(new CallerEvent.Goodbye(caller));
    }

    /** Blocks until the report has taken effect, or throws the refusal to answer: not found, if the caller is not connected. */
    public void report(UUID caller, CallerReport report) {
        CallerEvent.Reported event = new CallerEvent.Reported(caller, report, admit(caller, report));
        try {
            if (log.call(event) instanceof HubException refusal) {
                throw refusal;
            }
        } finally {
            releaseRoom(event);
        }
    }

    /** Sets room aside for a report's new follows, and returns those that there is none for. */
    private synchronized Set<ServiceKey> admit(UUID caller, CallerReport report) {
        if (!state.isConnected(caller)) {
            throw CallerStateMachine.noStream();
        }
        if (report.seq() <= callers.lastSeq(caller)) {
            return Set.of();
        }
        Set<ServiceKey> followed = callers.followedBy(caller);
        int left = (int) report.unfollow().stream().filter(followed::contains).count();
        List<ServiceKey> joined = report.follow().keySet().stream()
                .filter(service -> report.unfollow().contains(service) || !followed.contains(service))
                .toList();
        if (followed.size() - left + joined.size() > maxServices.value()) {
            throw maxServices.refusal(ErrorCode.UNAVAILABLE, "one session follows too many services");
        }
        Callers.Room room = callers.reserve(caller, joined.size() - left);
        Optional.ofNullable(reserved.put(new ReportId(caller, report.seq()), room))
                .ifPresent(callers::release);
        return new LinkedHashSet<>(joined.subList(Math.min(joined.size(), left + room.follows()), joined.size()));
    }

    private synchronized void releaseRoom(CallerEvent.Reported event) {
        Optional.ofNullable(reserved.remove(
                        new ReportId(event.caller(), event.report().seq())))
                .ifPresent(callers::release);
    }

    /** Lets time take effect. {@code takesWatches} is false while the hub refuses them. */
    public synchronized void tick(boolean takesWatches) {
        if (!(takesWatches && tookWatches) && lastRefusal.isDone()) {
            lastRefusal = log.post(new CallerEvent.WatchesRefused());
        }
        tookWatches = takesWatches;
        if (lastTick.isDone() && log.leads() && callers.isTickDue(log.nanos())) {
            lastTick = log.post(new CallerEvent.Tick());
        }
    }

    PendingWithdrawal withdraw(CallerEvent.Withdrawing event) {
        return (PendingWithdrawal) requireNonNull(log.call(event));
    }

    /** They share the log's entries, so many take little longer than one. */
    List<PendingWithdrawal> withdrawAll(List<CallerEvent.Withdrawing> events) {
        List<CompletableFuture<?>> earlier = events.subList(0, events.size() - 1).stream()
                .<CompletableFuture<?>>map(log::post)
                .toList();
        PendingWithdrawal last = withdraw(events.getLast());
        if (earlier.stream().anyMatch(posted -> posted.state() != Future.State.SUCCESS)) {
            throw HubException.notReady("the hub fell behind its cluster: try again");
        }
        return Stream.concat(earlier.stream().map(posted -> (PendingWithdrawal) posted.resultNow()), Stream.of(last))
                .toList();
    }

    public synchronized List<Follower> followers(ServiceKey service) {
        return state.followers(service, log.nanos());
    }

    /** Whether any service may have a caller that the hub has no record of. */
    public synchronized boolean isWarmingUp() {
        return callers.isWarmingUp(log.nanos());
    }

    public synchronized long awayCount() {
        return callers.awayCount();
    }

    /** Blocks until it has taken effect. See {@link CallerEvent.Forgotten}. */
    public void forget(ServiceKey service, String name) {
        log.call(new CallerEvent.Forgotten(service, name));
    }

    /** The provider has its answer at once, even if the log is held up. */
    synchronized void timeOut(PendingWithdrawal withdrawal) {
        post(new CallerEvent.TimedOut(withdrawal.ticket()));
        withdrawal.conclude();
    }

    /** Describes a namespace's oldest withdrawals under way. {@code describe} is given each with its age, under the lock. */
    public synchronized <T> List<T> describePending(
            String namespace, int limit, BiFunction<PendingWithdrawal, Duration, T> describe) {
        return callers.pending().stream()
                .filter(withdrawal -> withdrawal.request().service().namespace().equals(namespace))
                .limit(limit)
                .map(withdrawal -> describe.apply(withdrawal, Duration.ofNanos(withdrawal.ageNanos(log.nanos()))))
                .toList();
    }

    public synchronized CallersImage save() {
        return state.save();
    }

    public synchronized void restore(CallersImage image) {
        state.restore(image);
    }

    /** The hub is stopping and will hear no more acknowledgements, so every withdrawal ends unconfirmed. */
    public synchronized void close() {
        callers.close();
    }
}
