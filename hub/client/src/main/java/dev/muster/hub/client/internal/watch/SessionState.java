package dev.muster.hub.client.internal.watch;

import static java.util.function.Predicate.not;

import dev.muster.discovery.MonotonicClock;
import dev.muster.discovery.RegistryException;
import dev.muster.discovery.Watcher;
import dev.muster.discovery.internal.concurrent.Backoff;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.registry.Feed;
import dev.muster.discovery.internal.registry.RegistryClosed;
import dev.muster.hub.client.internal.http.EventParser.Event;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.ErrorBody;
import dev.muster.hub.protocol.internal.SessionBody;
import dev.muster.hub.protocol.internal.WatchTiming;
import dev.muster.hub.protocol.internal.Wire;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The decisions of a watch session: what the hub's events mean for the watchers, and what to tell the hub next. It does
 * no I/O. Not thread-safe.
 */
final class SessionState {
    /** Keeps a message well under the 1 MB that nginx takes by default, even with the longest names. */
    private static final int MAX_SERVICES_PER_MESSAGE = 1024;

    private final Map<String, FollowedService> followed = new LinkedHashMap<>();

    /** The services whose follow or unfollow has yet to be sent. */
    private final Set<String> unsent = new HashSet<>();

    /**
     * The services whose snapshot is on its way. Nothing more is sent about them until it has come: after an unfollow the
     * hub would confirm withdrawals, and a later watch of the service would then take that old list for its own.
     */
    private final Set<String> awaitingSnapshot = new HashSet<>();

    private final Set<FollowedService> unpublished = new HashSet<>();
    private final WithdrawalNotices notices;
    private final Backoff backoff = new Backoff();
    private @Nullable UUID hubId;
    private @Nullable RegistryException outage;
    private int maxServices = Integer.MAX_VALUE;
    private long seq;
    private boolean closed;

    SessionState(MonotonicClock clock) {
        notices = new WithdrawalNotices(clock);
    }

    /** {@code onProgress} must lead to a call of {@link #onProgress}. */
    Watcher watch(String name, Runnable onProgress) {
        if (closed) {
            throw new RegistryClosed();
        }
        FollowedService service = followed.get(name);
        if (service == null) {
            service = new FollowedService(new Feed(onProgress));
            if (outage != null) {
                service.markStale(outage);
            }
            followed.put(name, service);
            service.knownToHub = !unsent.add(name);
        }
        return service.feed.open();
    }

    /** One of a service's watchers has closed, or released an endpoint. */
    void onProgress(String name) {
        FollowedService service = followed.get(name);
        if (service != null && service.feed.isUnused()) {
            followed.remove(name);
            if (service.knownToHub) {
                unsent.add(name);
            } else {
                unsent.remove(name);
            }
        }
    }

    /** An unfollow needs a stream too, or the hub would go on counting this caller. */
    boolean needsStream() {
        return !closed && (!followed.isEmpty() || !unsent.isEmpty());
    }

    /** A new stream follows nothing, so every service is followed again. */
    void onGreeting(UUID hubId, int maxServices) {
        this.hubId = hubId;
        this.maxServices = maxServices;
        outage = null;
        awaitingSnapshot.clear();
        unsent.addAll(followed.keySet());
    }

    /** The watchers hear of an event at the next {@link #publish}. */
    void onEvent(Event event) {
        switch (event.name()) {
            case "snapshot" -> onSnapshot(event.json());
            case "change" -> ifFollowed(event.json(), FollowedService::change);
            case "departed" -> ifFollowed(event.json(), FollowedService::departed);
            case "withdrawal" -> ifFollowed(event.json(), this::onWithdrawal);
            case "refused" -> onRefused(event.json());
            default -> {} // A later hub may have more events.
        }
    }

    private void ifFollowed(JsonValue event, BiConsumer<FollowedService, JsonValue> action) {
        FollowedService service = followed.get(event.get("service").string());
        if (service != null) {
            unpublished.add(service);
            action.accept(service, event);
        }
    }

    private void onSnapshot(JsonValue event) {
        awaitingSnapshot.remove(event.get("service").string());
        ifFollowed(event, (service, snapshot) -> {
            backoff.reset();
            service.snapshot(snapshot, hubId);
        });
    }

    private void onWithdrawal(FollowedService service, JsonValue event) {
        service.publish();
        notices.add(
                event.get("ticket").longValue(), service.feed, event.get("id").string());
    }

    /** The hub is told to unfollow, in case a later request for the same service has found room. */
    private void onRefused(JsonValue event) {
        HubException why = ErrorBody.read(event.get("error"));
        for (String name : event.get("services").list(JsonValue::string)) {
            awaitingSnapshot.remove(name);
            FollowedService service = followed.remove(name);
            if (service != null) {
                unsent.add(name);
                service.feed.end(why);
            }
        }
    }

    void publish() {
        unpublished.forEach(FollowedService::publish);
        unpublished.clear();
    }

    /** The watchers keep their lists. Returns how long to wait before connecting again. */
    Duration onDisconnect(RegistryException cause) {
        outage = cause;
        notices.clear();
        unpublished.clear();
        followed.values().forEach(service -> service.markStale(cause));
        return backoff.next(WatchTiming.MAX_RECONNECT_DELAY);
    }

    /** The feeds that have never had a list, by service. */
    Map<String, Feed> unloaded() {
        Map<String, Feed> feeds = new HashMap<>();
        followed.forEach((name, service) -> feeds.put(name, service.feed));
        feeds.values().removeIf(Feed::isLoaded);
        return feeds;
    }

    /** A quick test: if it is false, no message is due. */
    boolean mayHaveMessage() {
        return !unsent.isEmpty() || !notices.isEmpty();
    }

    /** The time until a message is due, if nothing else happens. */
    Duration untilMessage() {
        if (closed) {
            return Deadline.FOREVER;
        }
        return awaitingSnapshot.containsAll(unsent) ? notices.untilAnswer() : Duration.ZERO;
    }

    SessionBody takeMessage(boolean leaving) {
        if (followed.size() > maxServices) {
            refuseNewest();
        }
        SessionBody message = SessionBody.empty(++seq, leaving);
        // Unfollows go first, since they make room under the hub's limit.
        List<String> names = unsent.stream()
                .filter(not(awaitingSnapshot::contains))
                .sorted(Comparator.comparing(followed::containsKey))
                .limit(MAX_SERVICES_PER_MESSAGE)
                .toList();
        for (String name : names) {
            unsent.remove(name);
            FollowedService service = followed.get(name);
            if (service == null) {
                message.unfollow().add(name);
            } else {
                service.knownToHub = true;
                awaitingSnapshot.add(name);
                message.follow().add(name);
                message.since().put(name, service.since(hubId));
            }
        }
        notices.answerIn(message);
        return message;
    }

    private void refuseNewest() {
        String why = "one client may follow " + maxServices + " services: the hub's max_session_services";
        HubException refusal = new HubException(ErrorCode.UNAVAILABLE, why).withReason(Wire.REASON_LIMIT);
        List<String> newest = followed.keySet().stream().skip(maxServices).toList();
        newest.stream().map(followed::remove).forEach(service -> service.feed.end(refusal));
    }

    /** The next stream repeats the follows and the notices by itself, so only the unfollows need keeping. */
    void onMessageFailed(SessionBody message) {
        for (String name : message.unfollow()) {
            unsent.add(name);
            FollowedService followedAgain = followed.get(name);
            if (followedAgain != null) {
                followedAgain.knownToHub = true;
            }
        }
    }

    void close() {
        closed = true;
        followed.values().forEach(service -> service.feed.end(new RegistryClosed()));
    }
}
