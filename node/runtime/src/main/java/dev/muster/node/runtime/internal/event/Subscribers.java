package dev.muster.node.runtime.internal.event;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.node.Dispatch;
import dev.muster.node.EventHandle;
import dev.muster.node.WorkerId;
import dev.muster.node.internal.Handles;
import dev.muster.node.runtime.internal.control.SystemMessenger;
import dev.muster.node.runtime.internal.dispatch.RawRequest;
import dev.muster.node.runtime.internal.limits.SharedLimit;
import dev.muster.node.spi.Transport;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/** Tells other nodes how this one's events end, and completes those that they ask it to. */
final class Subscribers {
    static final String SUBSCRIBE = "_event_subscribe";
    static final String REQUEST = "_event_trigger_request";
    static final String COMPLETED = "_event_trigger";

    /** These handlers block until their answer is written, so that the answers count against {@code maxInFlight}. */
    private static final Dispatch COUNTED = Dispatch.virtualThread().duringDrain();

    private final SystemMessenger messenger;
    private final EventTable table;
    private final SharedLimit room;
    private final Set<Subscription> subscriptions = ConcurrentHashMap.newKeySet();

    private record Subscription(EventHandle event, WorkerId subscriber) {}

    /** On the wire, the worker is the low half. */
    private record ResponseId(long worker, long number) {}

    Subscribers(SystemMessenger messenger, EventTable table, long maxSubscriptions) {
        this.messenger = messenger;
        this.table = table;
        this.room = new SharedLimit(maxSubscriptions);
    }

    void install() {
        messenger.serveJson(SUBSCRIBE, COUNTED, request -> {
            JsonValue json = request.json();
            subscribe(own(json), worker(json.get("subscriber_worker")), request.source());
            return SystemMessenger.NULL;
        });
        messenger.serveJson(REQUEST, COUNTED, this::complete);
    }

    /** Reads all of the message before it waits, so that a requester which is slow to read holds no parsed JSON here. */
    private Object complete(RawRequest request) {
        JsonValue json = request.json();
        EventHandle event = own(json);
        EventResult wanted = EventResult.read(json);
        Optional<ResponseId> responseId = json.get("response_id")
                .optional(id -> Handles.readBits(id, (high, low) -> new ResponseId(low, high.bits())));
        boolean wasPending = !table.isComplete(event.number());
        EventResult outcome = table.complete(event.number(), wanted);
        subscribe(event, worker(json.get("requester_worker")), request.source());
        boolean granted = outcome.isTriggered() || (wasPending && outcome.equals(wanted));
        responseId.ifPresent(id ->
                awaitWritten(messenger.acknowledge(id.worker(), id.number(), granted ? null : "event was poisoned")));
        return SystemMessenger.NULL;
    }

    private EventHandle own(JsonValue message) {
        EventHandle event = Handles.readBits(message.get("handle"), EventHandle::new);
        if (!event.owner().equals(messenger.self())) {
            throw new MalformedException("the event " + event + " is another node's");
        }
        return event;
    }

    private static WorkerId worker(JsonValue json) {
        return new WorkerId(Handles.unsigned(json));
    }

    /** The limit is shared out by connection, since a message can name any subscriber. */
    private void subscribe(EventHandle event, WorkerId subscriber, Transport.Source source) {
        Subscription subscription = new Subscription(event, subscriber);
        CompletableFuture<EventResult> wait = table.await(event.number());
        if (wait.isDone()) {
            awaitWritten(messenger.send(subscriber, COMPLETED, completion(event, wait.join())));
            return;
        }
        Runnable giveBack = room.tryTake(source, 1);
        if (giveBack == null) {
            wait.cancel(false);
            EventResult refusal = EventResult.poisoned("its owner has too many subscribers to take another");
            awaitWritten(messenger.send(subscriber, COMPLETED, completion(event, refusal)));
        } else if (subscriptions.add(subscription)) {
            var unused = wait.thenAccept(outcome -> {
                subscriptions.remove(subscription);
                giveBack.run();
                messenger.sendBestEffort(subscriber, COMPLETED, completion(event, outcome));
            });
        } else {
            giveBack.run();
            wait.cancel(false);
        }
    }

    private static Object completion(EventHandle event, EventResult outcome) {
        return Json.object("handle", Handles.bits(event.owner(), event.number()), "poisoned", outcome.poison());
    }

    /** A subscriber that cannot be reached asks again when it can. */
    private static void awaitWritten(CompletableFuture<?> message) {
        message.handle((written, failure) -> true).join();
    }
}
