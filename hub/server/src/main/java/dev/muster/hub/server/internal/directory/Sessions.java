package dev.muster.hub.server.internal.directory;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.muster.discovery.MonotonicClock;
import dev.muster.discovery.Withdrawal;
import dev.muster.discovery.internal.json.Json;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.HubStatus;
import dev.muster.hub.protocol.internal.HubStatusBody;
import dev.muster.hub.protocol.internal.SessionBody;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.hub.server.internal.callers.Callers;
import dev.muster.hub.server.internal.callers.PendingWithdrawal;
import dev.muster.hub.server.internal.callers.WithdrawalRequest;
import dev.muster.hub.server.internal.config.Setting;
import dev.muster.hub.server.internal.config.Settings;
import dev.muster.hub.server.internal.http.EventStream;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;

/**
 * The watch sessions' protocol: it tells {@link Callers} what their streams and messages mean, and carries out what that
 * decides. Nothing blocks or writes to a socket under its lock.
 */
public final class Sessions {
    private static final int SHOWN_WITHDRAWALS = 100;
    private static final int SHOWN_CALLERS = 20;

    private final Withdrawals withdrawals;
    private final Directory directory;
    private final Settings settings;
    private final MonotonicClock clock;
    private final Object greeting;
    private final Callers callers;

    /** By secret, the stream of each caller that is connected. */
    private final Map<UUID, SessionStream> streams = new HashMap<>();

    public Sessions(UUID hubId, Directory directory, Withdrawals withdrawals, Settings settings, MonotonicClock clock) {
        this.withdrawals = withdrawals;
        this.directory = directory;
        this.settings = settings;
        this.clock = clock;
        this.greeting = Json.object(
                "hub_id",
                hubId,
                "keep_alive_ms",
                settings.number(Setting.KEEP_ALIVE_MS),
                "max_services",
                settings.number(Setting.MAX_SESSION_SERVICES));
        Callers.Limits limits = new Callers.Limits(
                settings.duration(Setting.SESSION_GRACE_MS),
                settings.duration(Setting.CALLER_MEMORY_MS),
                settings.warmUp(),
                settings.number(Setting.MAX_WATCHES),
                settings.number(Setting.MAX_FOLLOWS));
        this.callers = new Callers(limits, new StreamEffects(), clock.nanos());
    }

    private final class StreamEffects implements Callers.Effects {
        @Override
        public void notify(UUID caller, PendingWithdrawal withdrawal) {
            requireNonNull(streams.get(caller)).ask(withdrawal);
        }

        @Override
        public void disconnect(UUID caller) {
            endStream(caller);
        }
    }

    /** Opens or resumes a session on a stream. Call on the stream's loop. */
    public void connect(UUID secret, String caller, EventStream events) {
        SessionStream stream = new SessionStream(events, directory);
        synchronized (this) {
            endStream(secret);
            streams.put(secret, stream);
            callers.connected(secret, caller);
        }
        stream.open(greeting, () -> streamEnded(secret, stream));
    }

    private synchronized void streamEnded(UUID secret, SessionStream stream) {
        if (streams.remove(secret, stream)) {
            callers.disconnected(secret, clock.nanos());
        }
    }

    private void endStream(UUID secret) {
        SessionStream stream = streams.remove(secret);
        if (stream != null) {
            stream.end();
        }
    }

    public synchronized void apply(UUID secret, SessionBody message) {
        if (message.isOnlyLeaving()) {
            callers.leaving(secret, clock.nanos());
            return;
        }
        SessionStream stream = streams.get(secret);
        if (stream == null) {
            throw new HubException(
                    ErrorCode.NOT_FOUND, "this session has no stream: open one with GET " + Wire.SESSION);
        }
        if (message.leaving()) {
            callers.leaving(secret, clock.nanos());
        }
        if (message.seq() <= callers.lastSeq(secret)) {
            throw new HubException(ErrorCode.CONFLICT, "seq must rise, and the last was " + callers.lastSeq(secret));
        }
        checkRoom(callers.followedBy(secret), message);
        callers.heard(secret, message.seq());
        unfollow(secret, stream, new HashSet<>(message.unfollow()));
        follow(secret, stream, message);
        message.inUse().forEach(ticket -> callers.answered(secret, ticket, Callers.Answer.IN_USE));
        message.untracked().forEach(ticket -> callers.answered(secret, ticket, Callers.Answer.UNTRACKED));
        message.released().forEach(ticket -> callers.answered(secret, ticket, Callers.Answer.RELEASED));
    }

    private void checkRoom(Set<String> follows, SessionBody message) {
        Set<String> left = new HashSet<>(message.unfollow());
        left.retainAll(follows);
        long joined = message.follow().stream()
                .distinct()
                .filter(service -> left.contains(service) || !follows.contains(service))
                .count();
        if (follows.size() - left.size() + joined > settings.number(Setting.MAX_SESSION_SERVICES)) {
            throw settings.limitReached(
                    ErrorCode.UNAVAILABLE, Setting.MAX_SESSION_SERVICES, "one session follows too many services");
        }
    }

    private void unfollow(UUID secret, SessionStream stream, Set<String> services) {
        services.retainAll(callers.followedBy(secret));
        if (!services.isEmpty()) {
            services.forEach(stream::unfollow);
            callers.unfollow(secret, services);
        }
    }

    /** Those that the hub has no room for are refused on the stream, so that the others go ahead. */
    private void follow(UUID secret, SessionStream stream, SessionBody message) {
        long now = clock.nanos();
        Set<String> followed = new LinkedHashSet<>();
        Set<String> refused = new LinkedHashSet<>();
        for (String service : message.follow()) {
            (callers.follow(secret, service, now) ? followed : refused).add(service);
        }
        if (!refused.isEmpty()) {
            stream.refuse(
                    refused,
                    settings.limitReached(
                            ErrorCode.UNAVAILABLE,
                            Setting.MAX_FOLLOWS,
                            "all sessions together follow too many services"));
        }
        if (!followed.isEmpty()) {
            followed.forEach(service -> stream.follow(service, message.since().get(service)));
            callers.resume(secret, followed, now);
        }
    }

    /** Ends a session at once, with or without a stream. */
    public synchronized void end(UUID secret) {
        endStream(secret);
        callers.goodbye(secret);
    }

    /** Lets time take effect. {@code takesWatches} is false while the hub refuses them. */
    public synchronized void tick(boolean takesWatches) {
        if (!takesWatches) {
            callers.watchesRefused(clock.nanos());
        }
        callers.tick(clock.nanos());
    }

    /** Waits for every caller to let go of an endpoint that the directory has already dropped. */
    public Withdrawal awaitLetGo(WithdrawalRequest request) throws InterruptedException {
        PendingWithdrawal withdrawal;
        synchronized (this) {
            withdrawal = callers.withdraw(request, clock.nanos());
        }
        withdrawals.began();
        try {
            // In real time too, because the hub's clock stands still while it cannot serve.
            withdrawal.result().get(request.timeout().toNanos(), NANOSECONDS);
        } catch (TimeoutException | ExecutionException unanswered) {
            // It is timed out below.
        } finally {
            synchronized (this) {
                callers.timeOut(withdrawal, clock.nanos());
            }
            withdrawals.ended();
        }
        Withdrawal result = withdrawal.result().resultNow();
        return request.willRepeat() && result.outcome() == Withdrawal.Outcome.TIMED_OUT
                ? result
                : withdrawals.answered(request.service(), request.id(), result);
    }

    public synchronized List<HubStatus.Leaving> leaving() {
        return callers.pending().stream()
                .limit(SHOWN_WITHDRAWALS)
                .<HubStatus.Leaving>map(withdrawal -> new HubStatusBody.Leaving(
                        withdrawal.request().service(),
                        withdrawal.request().id(),
                        Duration.ofNanos(withdrawal.ageNanos(clock.nanos())),
                        withdrawal.awaitedCount(),
                        withdrawal.awaitedNames(SHOWN_CALLERS)))
                .toList();
    }

    /** The hub is stopping and will hear no more acknowledgements, so every withdrawal ends unconfirmed. */
    public synchronized void close() {
        callers.close();
    }
}
