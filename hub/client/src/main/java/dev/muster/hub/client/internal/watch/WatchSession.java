package dev.muster.hub.client.internal.watch;

import dev.muster.discovery.MonotonicClock;
import dev.muster.discovery.RegistryException;
import dev.muster.discovery.Watcher;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.Monitor;
import dev.muster.discovery.internal.concurrent.StepLoop;
import dev.muster.discovery.internal.concurrent.Tasks;
import dev.muster.discovery.internal.json.DiscoveryJson;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.client.internal.http.EventParser.Event;
import dev.muster.hub.client.internal.http.EventStream;
import dev.muster.hub.client.internal.http.HubConnection;
import dev.muster.hub.client.internal.http.HubRequest;
import dev.muster.hub.client.internal.http.SharedLimiter;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.SessionBody;
import dev.muster.hub.protocol.internal.WatchTiming;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.node.internal.Uuids;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Carries all of a client's watches over one event stream, as its {@link SessionState} decides. One loop reads the stream
 * and reconnects. Another sends the session's messages, one at a time. Neither has a thread while it is idle.
 */
public final class WatchSession {
    private static final Logger LOG = LoggerFactory.getLogger(WatchSession.class);

    private final HubConnection hub;
    private final String caller;
    private final UUID secret = UUID.randomUUID();
    private final Goodbye goodbye;
    private final StepLoop reader = new StepLoop(this::startReading, this::read);
    private final StepLoop sender;

    // Only the reader uses these two.
    private @Nullable EventStream stream;
    private Deadline reconnectAt = Deadline.after(Duration.ZERO);

    // The monitor guards the rest.
    private final Monitor monitor = new Monitor();
    private final SessionState state = new SessionState(MonotonicClock.system());
    private boolean started;
    private boolean leaving;

    /** The stream, from the hub's greeting until it or a message fails. Messages wait while there is none. */
    private @Nullable EventStream greeted;

    public WatchSession(HubConnection hub, String caller) {
        this.hub = hub;
        this.caller = caller;
        this.goodbye = new Goodbye(hub, this::onExit);
        this.sender = new StepLoop(hub.threadsFor(SharedLimiter.Lane.MESSAGES), this::send);
    }

    /** Called between the reader's steps. An open stream's events do not wait behind other clients' attempts to open theirs. */
    private void startReading(Runnable step) {
        if (stream == null) {
            hub.threadsFor(SharedLimiter.Lane.STREAMS).execute(step);
        } else {
            Tasks.start("muster-watch", step);
        }
    }

    public Watcher watch(String service) {
        try (var held = monitor.enter()) {
            Watcher watcher = state.watch(service, () -> change(() -> state.onProgress(service)));
            if (!started) {
                started = true;
                leaving = !goodbye.installExitHook();
            }
            wakeForMessage();
            return watcher;
        }
    }

    private void change(Runnable change) {
        try (var held = monitor.enter()) {
            change.run();
            wakeForMessage();
        }
    }

    private void wakeForMessage() {
        if (state.mayHaveMessage()) {
            (greeted == null ? reader : sender).wake();
        }
    }

    private <T> T ask(Supplier<T> question) {
        try (var held = monitor.enter()) {
            return question.get();
        }
    }

    /** Returns the time until the next step, if nothing arrives before then. */
    private Duration read() {
        if (!reconnectAt.hasPassed()) {
            return reconnectAt.remaining();
        }
        if (stream == null && !ask(state::needsStream)) {
            return Deadline.FOREVER;
        }
        try {
            if (stream == null) {
                stream = hub.open(
                        request("GET", "?caller=" + Text.percentEncode(caller)).in(SharedLimiter.Lane.STREAMS),
                        WatchTiming.REQUEST_TIMEOUT);
                stream.onReadable(reader::wake);
            }
            drain(stream);
            return stream.untilSilent();
        } catch (InterruptedException e) {
            return disconnect(Tasks.interrupted(e));
        } catch (RegistryException e) {
            return disconnect(e);
        } catch (RuntimeException e) {
            return disconnect(new RegistryException("the hub sent an unreadable event: " + Text.describe(e), e));
        }
    }

    private void drain(EventStream open) throws InterruptedException {
        do {
            List<Event> events = open.next(Duration.ZERO);
            if (!events.isEmpty()) {
                change(() -> apply(events, open));
            }
        } while (open.isReadable());
    }

    private void apply(List<Event> events, EventStream open) {
        for (Event event : events) {
            if (event.name().equals("session")) {
                onGreeting(event.json(), open);
            } else {
                state.onEvent(event);
            }
        }
        state.publish();
    }

    private void onGreeting(JsonValue greeting, EventStream open) {
        Duration keepAlive = Duration.ofMillis(greeting.get("keep_alive_ms").longValue(1, Integer.MAX_VALUE));
        open.limitSilence(WatchTiming.silenceLimit(keepAlive));
        UUID hubId = Uuids.read(greeting.get("hub_id"));
        state.onGreeting(hubId, greeting.get("max_services").intValue());
        greeted = open;
        hub.sawCluster(greeting.get("cluster").optional(JsonValue::bool).orElse(false));
        goodbye.isOwedTo(open.host());
        hub.restarts().saw(hubId);
    }

    /** Returns how long to wait before connecting again. */
    private Duration disconnect(RegistryException cause) {
        if (stream != null) {
            stream.close();
        }
        if (isTimeout(cause)) {
            hub.reportSilence(stream == null ? null : stream.host());
        }
        stream = null;
        // Another hub would confirm withdrawals, knowing nothing of a list that was loaded by a lookup.
        if (cause instanceof HubException refusal
                && refusal.isNotReady()
                && !Wire.hasReason(refusal, Wire.REASON_ANOTHER_HUB)) {
            loadByLookup();
        }
        try (var held = monitor.enter()) {
            greeted = null;
            reconnectAt = Deadline.after(state.onDisconnect(cause));
            return reconnectAt.remaining();
        }
    }

    /** A hub that has lost touch with its store takes no watch, but a list that may be behind is better than none. */
    private void loadByLookup() {
        try {
            ask(state::unloaded)
                    .forEach((name, feed) -> feed.publishStale(
                            hub.get(Wire.path(Wire.ENDPOINTS, name), DiscoveryJson::readUpdate),
                            new RegistryException("the hub takes no watch just now")));
        } catch (RegistryException e) {
            LOG.debug("The hub answers no lookup either", e);
        }
    }

    /** Sends a message if one is due. Returns the time until the next step. */
    private Duration send() {
        EventStream open;
        SessionBody message;
        try (var held = monitor.enter()) {
            open = greeted;
            Duration wait = state.untilMessage();
            if (open == null || !wait.isZero()) {
                return open == null ? Deadline.FOREVER : wait;
            }
            message = state.takeMessage(leaving);
        }
        try {
            hub.sendTo(open.host(), request("POST", "").withBody(message.tree()).in(SharedLimiter.Lane.MESSAGES));
        } catch (RegistryException e) {
            sendFailed(message, open, e);
        }
        return ask(state::untilMessage);
    }

    /** Nothing is known of what the hub heard, so the stream starts over and everything is sent again. */
    private void sendFailed(SessionBody message, EventStream open, RegistryException failure) {
        LOG.debug("The hub did not take a watch session's message", failure);
        if (isTimeout(failure)) {
            hub.reportSilence(null);
        }
        change(() -> {
            state.onMessageFailed(message);
            if (open.equals(greeted)) {
                greeted = null;
            }
        });
        open.close();
    }

    private static boolean isTimeout(Throwable failure) {
        return failure.getCause() instanceof TimeoutException;
    }

    private HubRequest request(String method, String query) {
        return HubRequest.toPublic(method, Wire.SESSION + query)
                .withSecret(Wire.SESSION_HEADER, secret)
                .within(WatchTiming.REQUEST_TIMEOUT);
    }

    /** The program may still have calls open, so the session goes on answering. The end of its stream is its goodbye. */
    private void onExit() {
        change(() -> leaving = true);
        goodbye.send(request("POST", "").withBody(SessionBody.empty(0, true).tree()));
    }

    public void close() {
        change(state::close);
        goodbye.sendLast(request("DELETE", ""));
    }
}
