package dev.muster.hub.server.internal.callers;

import dev.muster.discovery.Withdrawal;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/**
 * An endpoint that has left a service, and what stands in the way of confirming that. Any thread may use its ticket,
 * request and result; the rest belongs to {@link Callers}.
 */
public final class PendingWithdrawal {
    static final int MAX_NAMED_CALLERS = 1_000;

    private final long ticket;
    private final WithdrawalRequest request;
    private final long beganAtNanos;
    private final CompletableFuture<Withdrawal> result = new CompletableFuture<>();
    private final Map<CallerState, Obstacle> obstacles = new HashMap<>();
    private final Set<String> doubts = new LinkedHashSet<>(0);
    private int awaited;
    long leftAtNanos;
    private CacheWait caches = CacheWait.NONE;
    private boolean awaitsCaches;
    private boolean isAbandoned;

    PendingWithdrawal(long ticket, WithdrawalRequest request, long nowNanos) {
        this.ticket = ticket;
        this.request = request;
        this.beganAtNanos = nowNanos;
    }

    public long ticket() {
        return ticket;
    }

    public WithdrawalRequest request() {
        return request;
    }

    public CompletableFuture<Withdrawal> result() {
        return result;
    }

    public long ageNanos(long nowNanos) {
        return nowNanos - beganAtNanos;
    }

    /** How many callers it still waits for. */
    public int awaitedCount() {
        return awaited + (awaitsCaches ? caches.names().size() : 0);
    }

    /** The names of some of those, sorted. */
    public List<String> awaitedNames(int limit) {
        return Stream.concat(
                        obstacles.keySet().stream().filter(this::awaits).map(caller -> caller.name),
                        awaitsCaches ? caches.names().stream() : Stream.empty())
                .limit(limit)
                .sorted()
                .toList();
    }

    List<CallerState> awaitedCallers() {
        return obstacles.keySet().stream().filter(this::awaits).toList();
    }

    Set<CallerState> callers() {
        return obstacles.keySet();
    }

    boolean awaits(CallerState caller) {
        Obstacle obstacle = obstacles.get(caller);
        return obstacle != null && obstacle.isAwaited;
    }

    void set(CallerState caller, Obstacle obstacle) {
        clear(caller);
        obstacles.put(caller, obstacle);
        awaited += obstacle.isAwaited ? 1 : 0;
    }

    void clear(CallerState caller) {
        awaited -= awaits(caller) ? 1 : 0;
        obstacles.remove(caller);
    }

    void await(CacheWait wait, long nowNanos) {
        caches = wait;
        awaitsCaches = wait.endsNanos() > nowNanos;
    }

    /** Whether it waits for caches whose time has come. */
    boolean haveCachesTurnedOver(long nowNanos) {
        return awaitsCaches && nowNanos >= caches.endsNanos();
    }

    void stopAwaitingCaches() {
        awaitsCaches = false;
    }

    /** Notes a reason why it cannot be confirmed, whatever its callers answer. */
    void doubt(String reason) {
        doubts.add(reason);
    }

    /** The hub can wait no longer, which is no timeout. */
    void abandon(String reason) {
        doubt(reason);
        awaitedCallers().forEach(caller -> set(caller, Obstacle.UNHEARD));
        isAbandoned = true;
    }

    /** Gives the result, from what is known now. */
    void conclude() {
        Map<Obstacle, List<String>> names = new EnumMap<>(Obstacle.class);
        obstacles.forEach((caller, obstacle) ->
                names.computeIfAbsent(obstacle, unused -> new ArrayList<>()).add(caller.name));
        if (!request.plainWatchers().isEmpty()) {
            names.put(Obstacle.PLAIN_WATCH, request.plainWatchers());
        }
        names.replaceAll((obstacle, group) -> group.stream().sorted().toList());

        List<String> reasons = new ArrayList<>();
        names.forEach((obstacle, group) -> reasons.add(obstacle.describe(group)));
        reasons.addAll(
                awaitsCaches
                        ? List.of(Obstacle.subject(caches.allNames()) + " may still call from a cached list")
                        : caches.reasons());
        reasons.addAll(doubts);
        String reason = String.join("; ", reasons);
        if (awaited > 0) {
            // Nothing ever waits for those, so they are not why it timed out.
            names.remove(Obstacle.PLAIN_WATCH);
        }
        List<String> waitingFor = Stream.concat(names.values().stream(), Stream.of(caches.allNames()))
                .flatMap(Collection::stream)
                .limit(MAX_NAMED_CALLERS)
                .toList();
        if (awaited > 0 || (awaitsCaches && !isAbandoned)) {
            result.complete(Withdrawal.timedOut(waitingFor, reason));
        } else if (reasons.isEmpty()) {
            result.complete(Withdrawal.of(Withdrawal.Outcome.CONFIRMED));
        } else {
            result.complete(Withdrawal.unconfirmed(waitingFor, reason));
        }
    }
}
