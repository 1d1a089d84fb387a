package dev.muster.hub.client.internal;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.RegistryException;
import dev.muster.discovery.Watcher;
import dev.muster.discovery.internal.Backoff;
import dev.muster.discovery.internal.Deadline;
import dev.muster.discovery.internal.DiscoveryJson;
import dev.muster.discovery.internal.Feed;
import dev.muster.discovery.internal.JsonValue;
import dev.muster.discovery.internal.Monitor;
import dev.muster.discovery.internal.Tasks;
import dev.muster.discovery.internal.Text;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.ErrorBody;
import dev.muster.hub.protocol.internal.SessionBody;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.node.internal.Uuids;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * All of a client's watches, over one event stream. One thread reads the stream and reconnects; another tells the hub,
 * one request at a time, which services to send and which withdrawals the watchers here have let go.
 */
public final class WatchSession {
    private static final Logger LOG = LoggerFactory.getLogger(WatchSession.class);
    /** Below the withdrawal delay, so that a caller is back before a provider that left meanwhile has stopped. */
    private static final Duration MAX_RECONNECT_DELAY = Duration.ofSeconds(1);

    private static final Duration GOODBYE_TIMEOUT = Duration.ofSeconds(1);
    private static final int MAX_QUESTIONS = 10_000;

    private final Link link;
    private final String caller;
    private final UUID secret = UUID.randomUUID();
    private final Monitor monitor = new Monitor();
    private final LinkedHashMap<String, FollowedService> followed = new LinkedHashMap<>();

    /** Names about which the hub may not know what {@link #followed} now says. */
    private final Set<String> untold = new HashSet<>();

    private final Deque<Question> questions = new ArrayDeque<>();
    private final Backoff backoff = new Backoff();
    private @Nullable EventSource stream;
    private @Nullable RegistryException outage;
    private int maxServices = Integer.MAX_VALUE;
    private long seq;
    private boolean started;
    private boolean closed;

    /** The hub asks whether the watchers of a feed are done with an endpoint that left by {@code revision}. */
    private record Question(long ticket, Feed feed, long revision, String id) {
        Feed.LetGo answer() {
            return feed.letGo(revision, id);
        }
    }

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
            if (!untold.isEmpty() || !questions.isEmpty()) {
                monitor.signal();
            }
        }
    }

    private void keepReading() {
        try {
            Duration delay = Duration.ZERO;
            while (!monitor.await(Deadline.after(delay), () -> closed)) {
                monitor.await(Deadline.after(Deadline.FOREVER), () -> closed || !followed.isEmpty());
                try {
                    readUntilBroken();
                } catch (RuntimeException e) {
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
        EventSource source = link.open(request, Http.CONNECT_TIMEOUT);
        try {
            while (true) {
                List<EventParser.Event> events = source.next(Deadline.FOREVER);
                try (var held = monitor.enter()) {
                    Set<FollowedService> touched = new HashSet<>();
                    events.forEach(event -> handle(event, source, touched));
                    touched.forEach(FollowedService::publish);
                }
            }
        } finally {
            link.release(source);
        }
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
        FollowedService service = followed.get(json.get("service").string());
        if (service == null) {
            return;
        }
        touched.add(service);
        switch (event.name()) {
            case "snapshot" -> {
                backoff.reset();
                service.snapshot(json);
            }
            case "change" -> service.change(json);
            case "departed" -> service.departed(json);
            default -> asked(service, json);
        }
    }

    private void greeted(JsonValue greeting, EventSource source) {
        Duration keepAlive = Duration.ofMillis(greeting.get("keep_alive_ms").longValue(1, Integer.MAX_VALUE));
        // One keep-alive may be late. This still leaves time to reconnect within three periods.
        source.limitSilence(keepAlive.multipliedBy(9).dividedBy(4));
        maxServices = greeting.get("max_services").intValue();
        link.restarts().saw(Uuids.read(greeting.get("hub_id")));
        stream = source;
        outage = null;
        untold.addAll(followed.keySet());
        monitor.signal();
    }

    /** The hub is told to unfollow, in case a later request for the same name has found room. */
    private void refused(JsonValue json) {
        HubException why = ErrorBody.read(json.get("error"));
        for (String name : json.get("services").list(JsonValue::string)) {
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
        if (questions.size() == MAX_QUESTIONS) {
            questions.removeFirst();
        }
        questions.add(new Question(
                json.get("ticket").longValue(),
                service.feed,
                service.feed.revision(),
                json.get("id").string()));
        monitor.signal();
    }

    /** Returns how long to wait before connecting again. The hub repeats its open questions then. */
    private Duration lostTouch(RegistryException cause) {
        try (var held = monitor.enter()) {
            stream = null;
            outage = cause;
            questions.clear();
            followed.values().forEach(service -> service.lostTouch(cause));
            return backoff.next(MAX_RECONNECT_DELAY);
        }
    }

    private void keepSending() {
        try {
            while (true) {
                EventSource source;
                SessionBody message;
                try (var held = monitor.enter()) {
                    monitor.await(Deadline.after(Deadline.FOREVER), () -> closed || (stream != null && hasNews()));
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

    private boolean hasNews() {
        return !untold.isEmpty() || questions.stream().anyMatch(question -> question.answer() != Feed.LetGo.NOT_YET);
    }

    private SessionBody takeNews() {
        while (followed.size() > maxServices) {
            Map.Entry<String, FollowedService> newest = followed.pollLastEntry();
            String why = "one client may follow " + maxServices + " services: the hub's max_session_services";
            newest.getValue().feed.end(new HubException(ErrorCode.UNAVAILABLE, why).withReason(Wire.REASON_LIMIT));
        }
        SessionBody message =
                new SessionBody(++seq, new ArrayList<>(), new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
        for (String service : untold) {
            FollowedService entry = followed.get(service);
            if (entry == null) {
                message.unfollow().add(service);
            } else {
                entry.told = true;
                message.follow().add(service);
            }
        }
        untold.clear();
        questions.removeIf(question -> switch (question.answer()) {
            case NOT_YET -> false;
            case YES -> message.released().add(question.ticket());
            case UNTRACKED -> message.untracked().add(question.ticket());
        });
        return message;
    }

    /** After a failure nothing is known of what the hub heard, so the stream starts over and all is said again. */
    private void send(EventSource source, SessionBody message) {
        try {
            link.sendTo(source.host(), request("POST", "").withBody(message.tree()));
        } catch (RegistryException e) {
            LOG.debug("The hub did not take a watch session's message", e);
            monitor.change(() -> {
                untold.addAll(message.unfollow());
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
                .within(Http.CONNECT_TIMEOUT);
    }

    /** Says goodbye, so that withdrawals do not wait out this session's grace. */
    public void close() {
        EventSource source;
        try (var held = monitor.enter()) {
            source = closed ? null : stream;
            closed = true;
            followed.values().forEach(service -> service.feed.end(Link.closedFailure()));
            monitor.signal();
        }
        if (source != null) {
            try {
                link.sendTo(source.host(), request("DELETE", "").within(GOODBYE_TIMEOUT));
            } catch (RegistryException e) {
                LOG.debug("The watch session is left to lapse", e);
            }
        }
    }
}
