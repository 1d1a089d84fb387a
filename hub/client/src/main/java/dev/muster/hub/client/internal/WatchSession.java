package dev.muster.hub.client.internal;

import static java.util.Objects.requireNonNull;
import static java.util.function.Predicate.not;

import dev.muster.discovery.RegistryException;
import dev.muster.discovery.Watcher;
import dev.muster.discovery.internal.concurrent.Backoff;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.Monitor;
import dev.muster.discovery.internal.concurrent.Tasks;
import dev.muster.discovery.internal.json.DiscoveryJson;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.net.ServerAddress;
import dev.muster.discovery.internal.registry.Feed;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.ErrorBody;
import dev.muster.hub.protocol.internal.SessionBody;
import dev.muster.hub.protocol.internal.WatchTiming;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.node.internal.Uuids;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * All of a client's watches, over one event stream. One thread reads the stream and reconnects; another tells the hub,
 * one request at a time, which services to send and which withdrawals the watchers here have let go.
 */
public final class WatchSession {
    private static final Logger LOG = LoggerFactory.getLogger(WatchSession.class);
    private static final Duration GOODBYE_TIMEOUT = Duration.ofMillis(1500);

    /** Keeps a message well under the 1 MB that nginx takes by default, even with the longest names. */
    private static final int MAX_SERVICES_PER_MESSAGE = 1024;

    private final Link link;
    private final String caller;
    private final UUID secret = UUID.randomUUID();
    private final Monitor monitor = new Monitor();
    private final LinkedHashMap<String, FollowedService> followed = new LinkedHashMap<>();

    /** Names about which the hub may not know what {@link #followed} now says. */
    private final Set<String> untold = new HashSet<>();

    /**
     * Names whose snapshot is on its way. Nothing more is said of them until it has come: after an unfollow the hub would
     * confirm withdrawals, and a later watch of the name would then take that old list for its own.
     */
    private final Set<String> awaited = new HashSet<>();

    private final Notices notices = new Notices();
    private final ExitHook exitHook = new ExitHook(this::leave);
    private final Backoff backoff = new Backoff();
    private @Nullable EventSource stream;

    /** The hub that last greeted this session, and so may remember it. */
    private volatile @Nullable ServerAddress host;

    private @Nullable UUID hubId;
    private @Nullable RegistryException outage;
    private int maxServices = Integer.MAX_VALUE;
    private long seq;
    private boolean started;
    private boolean leaving;
    private boolean closed;

    public WatchSession(Link link, String caller) {
        this.link = link;
        this.caller = caller;
    }

    public Watcher watch(String service) {
        try (var held = monitor.enter()) {
            if (closed) {
                throw Link.closedFailure();
            }
            FollowedService entry = followed.get(service);
            if (entry == null) {
                entry = new FollowedService(new Feed(() -> progressed(service)));
                if (outage != null) {
                    entry.lostTouch(outage);
                }
                followed.put(service, entry);
                entry.told = !untold.add(service);
                monitor.signal();
            }
            if (!started) {
                started = true;
                leaving = !exitHook.install();
                Tasks.start("muster-watch", this::keepReading);
                Tasks.start("muster-watch-sender", this::keepSending);
            }
            return entry.feed.open();
        }
    }

    private void progressed(String service) {
        try (var held = monitor.enter()) {
            FollowedService entry = followed.get(service);
            if (entry != null && entry.feed.isUnused()) {
                followed.remove(service);
                if (entry.told) {
                    untold.add(service);
                } else {
                    untold.remove(service);
                }
            }
            if (!untold.isEmpty() || !notices.isEmpty()) {
                monitor.signal();
            }
        }
    }

    private void keepReading() {
        try {
            Duration delay = Duration.ZERO;
            while (!monitor.await(Deadline.after(delay), () -> closed)) {
                // A hub that is not told of an unfollow would go on counting this caller.
                monitor.await(
                        Deadline.after(Deadline.FOREVER), () -> closed || !followed.isEmpty() || !untold.isEmpty());
                try {
                    readUntilBroken();
                } catch (RuntimeException e) {
                    if (e instanceof NoAnswerException && isTimeout(e)) {
                        link.foundSilent();
                    }
                    if (e instanceof HubException refusal && refusal.isNotReady()) {
                        loadByLookup();
                    }
                    delay = lostTouch(
                            e instanceof RegistryException known
                                    ? known
                                    : new RegistryException(
                                            "the hub sent an unreadable event: " + Text.describe(e), e));
                }
            }
        } catch (InterruptedException e) {
            close();
        }
    }

    /** A hub that has lost touch with its store takes no watch, but a list that may be behind beats none. */
    private void loadByLookup() {
        Map<String, FollowedService> unloaded;
        try (var held = monitor.enter()) {
            unloaded = new HashMap<>(followed);
        }
        unloaded.values().removeIf(service -> service.feed.isLoaded());
        try {
            unloaded.forEach((name, service) -> service.feed.publishStale(
                    link.get(Wire.path(Wire.ENDPOINTS, name), DiscoveryJson::readUpdate),
                    new RegistryException("the hub takes no watch just now")));
        } catch (RegistryException e) {
            LOG.debug("The hub answers no lookup either", e);
        }
    }

    private void readUntilBroken() throws InterruptedException {
        HubRequest request = request("GET", "?caller=" + Text.percentEncode(caller));
        EventSource source = link.open(request, WatchTiming.REQUEST_TIMEOUT);
        try {
            while (true) {
                List<EventParser.Event> events = source.next(Deadline.FOREVER);
                try (var held = monitor.enter()) {
                    Set<FollowedService> touched = new HashSet<>();
                    events.forEach(event -> handle(event, source, touched));
                    touched.forEach(FollowedService::publish);
                }
            }
        } catch (RegistryException e) {
            if (isTimeout(e)) {
                link.foundSilent(source.host());
            }
            throw e;
        } finally {
            link.release(source);
        }
    }

    private static boolean isTimeout(Throwable failure) {
        return failure.getCause() instanceof TimeoutException;
    }

    private void handle(EventParser.Event event, EventSource source, Set<FollowedService> touched) {
        if (event.name().equals("session")) {
            greeted(event.json(), source);
            return;
        }
        if (event.name().equals("refused")) {
            refused(event.json());
            return;
        }
        if (!List.of("snapshot", "change", "departed", "withdrawal").contains(event.name())) {
            return;
        }
        JsonValue json = event.json();
        String name = json.get("service").string();
        if (event.name().equals("snapshot") && awaited.remove(name) && untold.contains(name)) {
            monitor.signal();
        }
        FollowedService service = followed.get(name);
        if (service == null) {
            return;
        }
        touched.add(service);
        switch (event.name()) {
            case "snapshot" -> {
                backoff.reset();
                service.snapshot(json, hubId);
            }
            case "change" -> service.change(json);
            case "departed" -> service.departed(json);
            default -> asked(service, json);
        }
    }

    private void greeted(JsonValue greeting, EventSource source) {
        Duration keepAlive = Duration.ofMillis(greeting.get("keep_alive_ms").longValue(1, Integer.MAX_VALUE));
        source.limitSilence(WatchTiming.silenceLimit(keepAlive));
        maxServices = greeting.get("max_services").intValue();
        hubId = Uuids.read(greeting.get("hub_id"));
        link.restarts().saw(hubId);
        stream = source;
        host = source.host();
        outage = null;
        awaited.clear();
        untold.addAll(followed.keySet());
        monitor.signal();
    }

    /** The hub is told to unfollow, in case a later request for the same name has found room. */
    private void refused(JsonValue json) {
        HubException why = ErrorBody.read(json.get("error"));
        for (String name : json.get("services").list(JsonValue::string)) {
            awaited.remove(name);
            FollowedService service = followed.remove(name);
            if (service != null) {
                untold.add(name);
                service.feed.end(why);
            }
        }
        monitor.signal();
    }

    private void asked(FollowedService service, JsonValue json) {
        service.publish();
        notices.add(json.get("ticket").longValue(), service.feed, json.get("id").string());
        monitor.signal();
    }

    /** Returns how long to wait before connecting again. */
    private Duration lostTouch(RegistryException cause) {
        try (var held = monitor.enter()) {
            stream = null;
            outage = cause;
            notices.clear();
            followed.values().forEach(service -> service.lostTouch(cause));
            return backoff.next(WatchTiming.MAX_RECONNECT_DELAY);
        }
    }

    private void keepSending() {
        try {
            while (true) {
                EventSource source;
                SessionBody message;
                try (var held = monitor.enter()) {
                    awaitNews();
                    if (closed) {
                        return;
                    }
                    source = requireNonNull(stream);
                    message = takeNews();
                }
                send(source, message);
            }
        } catch (InterruptedException e) {
            close();
        }
    }

    private void awaitNews() throws InterruptedException {
        while (!closed && !hasNews()) {
            Deadline due = answerDue();
            monitor.await(
                    due != null ? due : Deadline.after(Deadline.FOREVER),
                    () -> closed || hasNews() || !Objects.equals(due, answerDue()));
        }
    }

    private @Nullable Deadline answerDue() {
        return stream == null ? null : notices.answerBy();
    }

    private boolean hasNews() {
        return stream != null && (!awaited.containsAll(untold) || notices.hasAnswers());
    }

    private SessionBody takeNews() {
        while (followed.size() > maxServices) {
            Map.Entry<String, FollowedService> newest = followed.pollLastEntry();
            String why = "one client may follow " + maxServices + " services: the hub's max_session_services";
            newest.getValue().feed.end(new HubException(ErrorCode.UNAVAILABLE, why).withReason(Wire.REASON_LIMIT));
        }
        SessionBody message = SessionBody.empty(++seq, leaving);
        // Unfollows go first, since they make room under the hub's limit.
        List<String> news = untold.stream()
                .filter(not(awaited::contains))
                .sorted(Comparator.comparing(followed::containsKey))
                .limit(MAX_SERVICES_PER_MESSAGE)
                .toList();
        for (String service : news) {
            untold.remove(service);
            FollowedService entry = followed.get(service);
            if (entry == null) {
                message.unfollow().add(service);
            } else {
                entry.told = true;
                awaited.add(service);
                message.follow().add(service);
                message.since().put(service, entry.since(hubId));
            }
        }
        notices.answerIn(message);
        return message;
    }

    /** After a failure nothing is known of what the hub heard, so the stream starts over and all is said again. */
    private void send(EventSource source, SessionBody message) {
        try {
            link.sendTo(source.host(), request("POST", "").withBody(message.tree()));
        } catch (RegistryException e) {
            LOG.debug("The hub did not take a watch session's message", e);
            if (isTimeout(e)) {
                link.foundSilent();
            }
            monitor.change(() -> {
                untold.addAll(message.unfollow());
                message.unfollow().stream()
                        .map(followed::get)
                        .filter(Objects::nonNull)
                        .forEach(followedAgain -> followedAgain.told = true);
                if (source.equals(stream)) {
                    stream = null;
                }
            });
            source.close();
        }
    }

    private HubRequest request(String method, String query) {
        return HubRequest.open(method, Wire.SESSION + query)
                .withSecret(Wire.SESSION_HEADER, secret)
                .within(WatchTiming.REQUEST_TIMEOUT);
    }

    /**
     * The JVM is exiting, and the program may still have calls open. So the session goes on answering, and the hub takes
     * the end of its stream for a goodbye.
     */
    private void leave() {
        monitor.change(() -> leaving = true);
        sayGoodbye(request("POST", "").withBody(SessionBody.empty(0, true).tree()));
    }

    /** Says goodbye, so that withdrawals no longer count this caller. */
    public void close() {
        monitor.change(() -> {
            closed = true;
            followed.values().forEach(service -> service.feed.end(Link.closedFailure()));
        });
        // Until this has been sent, another closer sends it too, and the exit hook keeps the JVM from halting.
        sayGoodbye(request("DELETE", ""));
        host = null;
        exitHook.remove();
    }

    /** A missed goodbye costs minutes of unconfirmed withdrawals, so neither an interrupt nor a dead connection stops it. */
    private void sayGoodbye(HubRequest request) {
        boolean interrupted = Thread.interrupted();
        try {
            if (!tryGoodbye(request)) {
                link.foundSilent();
                tryGoodbye(request);
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** Returns false if it went unanswered, and another connection might do better. */
    private boolean tryGoodbye(HubRequest goodbye) {
        ServerAddress last = host;
        try {
            if (last != null) {
                link.sendTo(last, goodbye.within(GOODBYE_TIMEOUT));
            }
            return true;
        } catch (RegistryException e) {
            LOG.debug("The hub did not take this caller's goodbye", e);
            return !Retries.isLostAnswer(e);
        }
    }
}
