package dev.muster.hub.server.internal.callers;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.muster.discovery.internal.registry.LruMaps;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.limits.Client;
import dev.muster.hub.server.internal.limits.Quota;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Decides what a withdrawal says. It is confirmed only if every caller that follows the service, and is connected or is
 * remembered, has let go. A protocol reports what its callers do and supplies the time, which never falls. Not thread-safe.
 *
 * <pre>
 *              its connection ends            grace ends           memory ends
 *   connected ---------------------> awaited -----------> away ---------------> forgotten
 *       |                                                  ^
 *       +------- it sends nothing for a whole withdrawal --+
 * </pre>
 *
 * <p>A withdrawal waits for a connected or awaited caller. One that is away makes it unconfirmed at once. A goodbye ends a
 * caller in any state.
 */
public final class Callers {
    /** The least time in which a live caller can be expected to answer a notice. */
    private static final long ANSWER_NANOS = Duration.ofMillis(500).toNanos();

    /** A caller that was only busy, and did not say so, is back this soon after its connection was closed. */
    private static final long RECONNECT_NANOS = Duration.ofSeconds(1).toNanos();

    /** A process that outlives the start of its exit by this much is finishing work, and may be cut off meanwhile. */
    private static final long QUICK_EXIT_NANOS = Duration.ofSeconds(1).toNanos();

    /** A provider whose request timed out before its own time did asks again within this. */
    private static final long REPEAT_NANOS = Duration.ofSeconds(2).toNanos();

    /** Pollers are forgotten up to this late, so that many share one tick. */
    private static final long POLLER_SWEEP_NANOS = Duration.ofSeconds(1).toNanos();

    private static final String STOPPING = "the hub is stopping (withdraw again from the next one)";

    /** Bounds the search for a remembered caller that gives way to a new follow. */
    private static final int MAX_ASKED_TO_GIVE_WAY = 256;

    /**
     * The hub's settings for its callers.
     *
     * @param grace how long withdrawals wait for a caller whose connection ended
     * @param memory how long such a caller is remembered
     * @param warmUp how long a caller that this hub does not know may need to find it
     * @param maxDisconnected the most callers to remember
     * @param follows limits the pairs of a caller and a service
     * @param notices limits the pairs of a withdrawal and a caller that it has asked
     */
    public record Limits(
            Duration grace, Duration memory, Duration warmUp, int maxDisconnected, Quota follows, Quota notices) {}

    /** What the protocol must do. Neither may block, or call back. */
    public interface Effects {
        /** Asks a connected caller to let go, behind the change that removed the endpoint. */
        void notify(UUID caller, PendingWithdrawal withdrawal);

        /** Closes a caller's connection, which already counts as ended. */
        void disconnect(UUID caller);
    }

    /** What a caller says about a withdrawal. */
    public enum Answer {
        RELEASED,
        IN_USE,
        UNTRACKED,
        /** It refused the list that lacks the endpoint. */
        REJECTED
    }

    private final Limits limits;
    private final Effects effects;
    private final UnknownCallers unknownCallers = new UnknownCallers();
    private final Map<UUID, CallerState> byId = new HashMap<>();
    private final Map<ServiceKey, Set<CallerState>> followers = new HashMap<>();
    private final TreeSet<CallerState> inGrace =
            new TreeSet<>(Comparator.<CallerState>comparingLong(caller -> requireNonNull(caller.graceEndsNanos))
                    .thenComparing(caller -> caller.id));

    /** When each disconnected caller is to be forgotten, soonest first. */
    private final LinkedHashMap<CallerState, Long> disconnected = new LinkedHashMap<>();

    private final PendingWithdrawals pending;
    private final Pollers pollers;

    /** For each endpoint whose provider is about to ask again, when it first asked. The caches have been turning over since. */
    private final Map<List<Object>, Repeat> repeats = LruMaps.map(4096);

    private boolean closed;

    private record Repeat(long leftAtNanos, long timedOutNanos) {}

    /** For a hub that starts with no memory of its callers. */
    public Callers(Limits limits, Effects effects, long nowNanos) {
        this.limits = limits;
        this.effects = effects;
        this.pollers = new Pollers(limits.memory);
        this.pending = new PendingWithdrawals(limits.notices);
        unknownCallers.addEverywhere(
                nowNanos + limits.warmUp.toNanos(),
                "the hub has just started, so callers of an earlier one may not be back yet (wait for warm_up_ms)");
    }

    /** A caller has a new connection, in place of any earlier one. It is given notices once it follows again. */
    public void connected(UUID id, String name, Client client) {
        CallerState caller = byId.computeIfAbsent(id, unused -> new CallerState(id, client));
        caller.name = name;
        caller.connected = true;
        disconnected.remove(caller);
        endGrace(caller);
    }

    public void disconnected(UUID id, long nowNanos) {
        CallerState caller = byId.get(id);
        if (caller != null
                && caller.leavingSinceNanos != null
                && nowNanos - caller.leavingSinceNanos < QUICK_EXIT_NANOS) {
            goodbye(id);
        } else if (caller != null) {
            disconnect(caller, limits.grace.toNanos(), nowNanos);
        }
    }

    /** The hub that had its connection ended it or is gone, which says nothing of whether its process has ended. */
    public void cutOff(UUID id, long nowNanos) {
        if (isConnected(id)) {
            disconnect(known(id), limits.grace.toNanos(), nowNanos);
        }
    }

    public boolean knows(UUID id) {
        return byId.containsKey(id);
    }

    public boolean isConnected(UUID id) {
        return knows(id) && known(id).connected;
    }

    private void disconnect(CallerState caller, long graceNanos, long nowNanos) {
        caller.connected = false;
        endGrace(caller);
        caller.graceEndsNanos = nowNanos + graceNanos;
        inGrace.add(caller);
        disconnected.putIfAbsent(caller, nowNanos + Math.max(limits.memory.toNanos(), limits.grace.toNanos()));
        if (disconnected.size() > limits.maxDisconnected) {
            forgetEarly(requireNonNull(disconnected.firstEntry()).getKey(), "max_watches");
        }
    }

    private void endGrace(CallerState caller) {
        if (caller.graceEndsNanos != null) {
            inGrace.remove(caller);
            caller.graceEndsNanos = null;
        }
    }

    /**
     * The caller's process is exiting. It counts as before until its connection ends, which is then its goodbye: at once after
     * a quick exit, and otherwise when it has not come back within the grace.
     */
    public void leaving(UUID id, long nowNanos) {
        CallerState caller = byId.get(id);
        if (caller != null && caller.connected) {
            caller.leavingSinceNanos = requireNonNullElse(caller.leavingSinceNanos, nowNanos);
        } else {
            goodbye(id);
        }
    }

    /** The caller has ended, and will make no more calls. */
    public void goodbye(UUID id) {
        CallerState caller = byId.get(id);
        if (caller != null) {
            unfollow(id, Set.copyOf(caller.follows));
            forget(caller);
        }
    }

    /** The number of the last message from a connected caller, or -1. */
    public long lastSeq(UUID id) {
        return known(id).lastSeq;
    }

    /** A connected caller has sent a message, so it is not silent. */
    public void heard(UUID id, long seq) {
        CallerState caller = known(id);
        caller.lastSeq = seq;
        caller.silent = false;
        caller.unansweredSinceNanos = null;
    }

    /** The services that a connected caller follows. */
    public Set<ServiceKey> followedBy(UUID id) {
        return known(id).follows;
    }

    /** Room for follows that is set aside until it is released. */
    public record Room(Client client, int follows) {}

    /** Sets aside room for as many of a connected caller's new follows as fit. */
    public Room reserve(UUID id, int wanted) {
        CallerState caller = known(id);
        int granted = 0;
        while (granted < wanted && acquireFollow(caller)) {
            granted++;
        }
        return new Room(caller.client, granted);
    }

    public void release(Room room) {
        limits.follows.release(room.client, room.follows);
    }

    /** Callers that are disconnected give way to it. */
    private boolean acquireFollow(CallerState caller) {
        while (!limits.follows.tryAcquire(caller.client, 1)) {
            Optional<CallerState> yielding = disconnected.keySet().stream()
                    .limit(MAX_ASKED_TO_GIVE_WAY)
                    .filter(remembered -> givesWay(remembered, caller))
                    .findFirst();
            if (yielding.isEmpty() || !limits.follows.isAtOwnLimit()) {
                return false;
            }
            forgetEarly(yielding.get(), "max_follows");
        }
        return true;
    }

    /**
     * Adds a service to those of a connected caller, room or not, since another hub may have admitted it. Call {@link #resume}
     * once its list is on its way.
     */
    public void follow(UUID id, ServiceKey service) {
        CallerState caller = known(id);
        if (!caller.follows.contains(service)) {
            if (!acquireFollow(caller)) {
                limits.follows.add(caller.client, 1);
            }
            addFollow(caller, service);
            // It may bring picks from a list that this hub never sent.
            pending.in(service).forEach(withdrawal -> pending.involve(caller, withdrawal));
        }
    }

    private void addFollow(CallerState caller, ServiceKey service) {
        caller.follows.add(service);
        followers.computeIfAbsent(service, unused -> new HashSet<>()).add(caller);
    }

    /** A caller found no room. It may hold a list from an earlier hub, and will ask again within the time that any caller needs. */
    public void followRefused(ServiceKey service, long nowNanos) {
        doubt(
                service,
                nowNanos + limits.warmUp.toNanos(),
                "the hub had no room for a caller that may hold an old list (raise max_follows)");
    }

    /** A client that holds much of the limit must not make the hub forget the callers of one that holds less. */
    private boolean givesWay(CallerState remembered, CallerState connected) {
        return limits.follows.holdsLittle(connected.client)
                || limits.follows.held(remembered.client) >= limits.follows.held(connected.client);
    }

    /** Gives a connected caller the notices that it has not answered for services that it has just followed, or again. */
    public void resume(UUID id, Set<ServiceKey> services, long nowNanos) {
        CallerState caller = known(id);
        for (PendingWithdrawal withdrawal : caller.open) {
            if (services.contains(withdrawal.request().service())) {
                ask(caller, withdrawal, nowNanos);
            }
        }
    }

    /** The caller holds no pick of these services, and will make none. */
    public void unfollow(UUID id, Set<ServiceKey> services) {
        CallerState caller = known(id);
        services.forEach(service -> removeFollow(caller, service));
        for (PendingWithdrawal withdrawal : List.copyOf(caller.open)) {
            if (services.contains(withdrawal.request().service())) {
                pending.release(caller, withdrawal);
            }
        }
    }

    private void removeFollow(CallerState caller, ServiceKey service) {
        if (caller.follows.remove(service)) {
            limits.follows.release(caller.client, 1);
            followers.computeIfPresent(service, (name, set) -> set.remove(caller) && set.isEmpty() ? null : set);
        }
    }

    public void answered(UUID id, long ticket, Answer answer) {
        CallerState caller = known(id);
        PendingWithdrawal withdrawal = pending.find(ticket);
        if (withdrawal != null && caller.open.contains(withdrawal)) {
            switch (answer) {
                case RELEASED -> pending.release(caller, withdrawal);
                case IN_USE -> withdrawal.set(caller, Obstacle.IN_USE);
                case UNTRACKED -> pending.stopWaiting(caller, withdrawal, Obstacle.UNTRACKED);
                case REJECTED -> pending.stopWaiting(caller, withdrawal, Obstacle.REJECTED);
            }
        }
    }

    /** Asks the callers of a service to let go. Its result may be there at once. */
    public PendingWithdrawal withdraw(WithdrawalRequest request, long nowNanos) {
        PendingWithdrawal withdrawal = pending.begin(request, nowNanos);
        unknownCallers.reason(request.service(), nowNanos).ifPresent(withdrawal::doubt);
        if (request.exit() == WithdrawalRequest.Exit.SUCCEEDED_IN_PLACE) {
            withdrawal.doubt("a successor lists the same id at the same address, so callers go on calling there");
        }
        if (closed) {
            abandon(withdrawal, STOPPING);
            return withdrawal;
        }
        for (CallerState caller : followers.getOrDefault(request.service(), Set.of())) {
            if (pending.involve(caller, withdrawal) && !caller.isAway()) {
                ask(caller, withdrawal, nowNanos);
            }
        }
        withdrawal.leftAtNanos = leftAt(request, nowNanos);
        withdrawal.await(
                CacheWait.of(pollers.of(request.service()).toList(), request, withdrawal.leftAtNanos, nowNanos),
                nowNanos);
        pending.concludeIfSettled(withdrawal);
        return withdrawal;
    }

    private long leftAt(WithdrawalRequest request, long nowNanos) {
        Repeat repeat = repeats.remove(List.of(request.service(), request.id()));
        return repeat != null
                        && request.exit() == WithdrawalRequest.Exit.EARLIER
                        && nowNanos - repeat.timedOutNanos < REPEAT_NANOS
                ? repeat.leftAtNanos
                : nowNanos;
    }

    void identify(UUID id, String protocol) {
        Optional.ofNullable(byId.get(id)).ifPresent(caller -> caller.protocol = protocol);
    }

    /** A list that it is given from now on lacks the endpoints of the withdrawals under way, so those are not concerned. */
    void polled(CallerEvent.Polled event, long nowNanos) {
        pollers.add(new CallersImage.Poller(
                event.service(),
                event.name(),
                event.protocol(),
                nowNanos + event.term().toNanos(),
                event.cache().toNanos()));
    }

    private void ask(CallerState caller, PendingWithdrawal withdrawal, long nowNanos) {
        withdrawal.set(caller, Obstacle.NO_ANSWER);
        if (caller.unansweredSinceNanos == null) {
            caller.unansweredSinceNanos = nowNanos;
        }
        if (caller.connected) {
            effects.notify(caller.id, withdrawal);
        }
    }

    /** Ends a withdrawal whose time is up, unless it has ended. The callers that sent nothing meanwhile become silent. */
    public void timeOut(long ticket, long nowNanos) {
        PendingWithdrawal withdrawal = pending.find(ticket);
        if (withdrawal == null) {
            return;
        }
        List<CallerState> awaited = withdrawal.awaitedCallers();
        if (withdrawal.haveCachesTurnedOver(nowNanos)) {
            withdrawal.stopAwaitingCaches();
        }
        WithdrawalRequest request = withdrawal.request();
        if (request.willRepeat()) {
            repeats.put(List.of(request.service(), request.id()), new Repeat(withdrawal.leftAtNanos, nowNanos));
        }
        pending.conclude(withdrawal);
        for (CallerState caller : request.willRepeat() ? List.<CallerState>of() : awaited) {
            Long since = caller.unansweredSinceNanos;
            if (since != null && nowNanos - since >= ANSWER_NANOS && !caller.mayHaveExited()) {
                caller.silent = true;
                if (caller.connected) {
                    effects.disconnect(caller.id);
                    disconnect(caller, RECONNECT_NANOS, nowNanos);
                }
            }
        }
    }

    /** Whether {@link #tick} would end anything. */
    public boolean isTickDue(long nowNanos) {
        return isGraceOver(nowNanos)
                || isMemoryOver(nowNanos)
                || !overdue(nowNanos).isEmpty()
                || pending.all().stream().anyMatch(withdrawal -> withdrawal.haveCachesTurnedOver(nowNanos))
                || pollers.hasEnded(nowNanos - POLLER_SWEEP_NANOS)
                || unknownCallers.hasEnded(nowNanos);
    }

    private boolean isGraceOver(long nowNanos) {
        return !inGrace.isEmpty() && requireNonNull(inGrace.first().graceEndsNanos) <= nowNanos;
    }

    private boolean isMemoryOver(long nowNanos) {
        return !disconnected.isEmpty()
                && requireNonNull(disconnected.firstEntry()).getValue() <= nowNanos;
    }

    private List<PendingWithdrawal> overdue(long nowNanos) {
        return pending.all().stream()
                .filter(withdrawal -> withdrawal.ageNanos(nowNanos)
                        >= withdrawal.request().timeout().toNanos())
                .toList();
    }

    /** Ends the graces, memories and withdrawals whose time is up. */
    public void tick(long nowNanos) {
        while (isGraceOver(nowNanos)) {
            CallerState caller = inGrace.first();
            if (caller.mayHaveExited() || caller.follows.isEmpty()) {
                goodbye(caller.id);
            } else {
                giveUpOn(caller);
            }
        }
        while (isMemoryOver(nowNanos)) {
            forget(requireNonNull(disconnected.firstEntry()).getKey());
        }
        for (PendingWithdrawal withdrawal : pending.all()) {
            if (withdrawal.haveCachesTurnedOver(nowNanos)) {
                withdrawal.stopAwaitingCaches();
                pending.concludeIfSettled(withdrawal);
            }
        }
        pollers.expire(nowNanos);
        overdue(nowNanos).forEach(withdrawal -> timeOut(withdrawal.ticket(), nowNanos));
        unknownCallers.expire(nowNanos);
    }

    private void giveUpOn(CallerState caller) {
        endGrace(caller);
        for (PendingWithdrawal withdrawal : List.copyOf(caller.open)) {
            if (withdrawal.awaits(caller)) {
                pending.stopWaiting(caller, withdrawal, caller.whyAway());
            }
        }
    }

    /** A caller that is forgotten early still counts, without its name, for as long as it would have. */
    private void forgetEarly(CallerState caller, String limit) {
        for (ServiceKey service : caller.follows) {
            doubt(
                    service,
                    requireNonNull(disconnected.get(caller)),
                    "the hub had no room to remember a caller that lost it (raise " + limit + ")");
        }
        forget(caller);
    }

    /** The withdrawals under way keep its name, and stay unconfirmed. */
    private void forget(CallerState caller) {
        giveUpOn(caller);
        List.copyOf(caller.follows).forEach(service -> removeFollow(caller, service));
        disconnected.remove(caller);
        byId.remove(caller.id);
    }

    private void doubt(ServiceKey service, long endsNanos, String reason) {
        unknownCallers.add(service, endsNanos, reason);
        pending.in(service).forEach(withdrawal -> withdrawal.doubt(reason));
    }

    /** The hub takes no watch just now, and a caller may load a list by a lookup, so the warm-up starts again. */
    public void watchesRefused(long nowNanos) {
        String reason =
                "the hub has just had trouble with its store, so callers may not be back yet (wait for warm_up_ms)";
        unknownCallers.addEverywhere(nowNanos + limits.warmUp.toNanos(), reason);
        pending.all().forEach(withdrawal -> withdrawal.doubt(reason));
    }

    /** The hub will hear no more answers, so every withdrawal ends unconfirmed, now and from now on. */
    public void close() {
        closed = true;
        pending.all().forEach(withdrawal -> abandon(withdrawal, STOPPING));
    }

    private void abandon(PendingWithdrawal withdrawal, String reason) {
        withdrawal.abandon(reason);
        pending.conclude(withdrawal);
    }

    Stream<Follower> describeFollowers(ServiceKey service, long nowNanos) {
        Stream<Follower> withSessions = followers.getOrDefault(service, Set.of()).stream()
                .map(caller -> {
                    Long forgetNanos = disconnected.get(caller);
                    return new Follower(
                            caller.name,
                            caller.protocol,
                            caller.state(),
                            forgetNanos == null ? null : Duration.ofNanos(Math.max(0, forgetNanos - nowNanos)));
                });
        return Stream.concat(withSessions, pollers.describe(service, nowNanos));
    }

    boolean isWarmingUp(long nowNanos) {
        return unknownCallers.isEverywhere(nowNanos);
    }

    /** How many disconnected callers would make a withdrawal unconfirmed. */
    long awayCount() {
        return disconnected.keySet().stream()
                .filter(caller -> caller.isAway() && !caller.follows.isEmpty())
                .count();
    }

    /** Takes a service from those of each disconnected caller that has this name. */
    void forgetNamed(ServiceKey service, String name, long nowNanos) {
        pollers.forgetNamed(service, name, nowNanos);
        followers.getOrDefault(service, Set.of()).stream()
                .filter(caller -> !caller.connected && caller.name.equals(name))
                .toList()
                .forEach(caller -> unfollow(caller.id, Set.of(service)));
    }

    /** The withdrawals under way, oldest first. */
    public List<PendingWithdrawal> pending() {
        return pending.all();
    }

    CallersImage save(List<CallersImage.Session> sessions, List<CallersImage.PlainWatch> watches) {
        List<CallersImage.Remembered> all = byId.values().stream()
                .map(caller -> caller.save(disconnected.get(caller)))
                .toList();
        Map<UUID, String> protocols = byId.values().stream()
                .filter(caller -> !caller.protocol.equals(Follower.SESSION))
                .collect(Collectors.toMap(caller -> caller.id, caller -> caller.protocol));
        return new CallersImage(
                pending.lastTicket, all, unknownCallers.save(), sessions, watches, protocols, pollers.save());
    }

    /** The withdrawals under way end unconfirmed, since their answers may be among what the image skips. */
    void restore(CallersImage image) {
        pending.all().forEach(withdrawal -> abandon(withdrawal, "the hub fell behind its cluster (withdraw again)"));
        List.copyOf(byId.values()).forEach(this::forget);
        pending.lastTicket = image.lastTicket();
        unknownCallers.restore(image.doubts());
        image.callers().stream()
                .sorted(Comparator.comparingLong(caller -> requireNonNullElse(caller.forgetNanos(), 0L)))
                .forEachOrdered(this::remember);
        image.protocols().forEach(this::identify);
        pollers.restore(image.pollers());
    }

    private void remember(CallersImage.Remembered saved) {
        CallerState caller = CallerState.restore(saved);
        byId.put(caller.id, caller);
        limits.follows.add(caller.client, saved.follows().size());
        saved.follows().forEach(service -> addFollow(caller, service));
        if (saved.forgetNanos() != null) {
            disconnected.put(caller, saved.forgetNanos());
        }
        if (caller.graceEndsNanos != null) {
            inGrace.add(caller);
        }
    }

    private CallerState known(UUID id) {
        return requireNonNull(byId.get(id), "the caller is not connected");
    }
}
