package dev.muster.node.runtime.internal.event;

import dev.muster.discovery.internal.json.Json;
import dev.muster.node.EventException;
import dev.muster.node.EventHandle;
import dev.muster.node.internal.Handles;
import dev.muster.node.runtime.internal.Futures;
import dev.muster.node.runtime.internal.control.PeerLossDetector;
import dev.muster.node.runtime.internal.control.SystemMessenger;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** This node's waits for other nodes' events, with one subscription for each event. Futures complete outside the lock. */
final class RemoteWaits {
    private final SystemMessenger messenger;
    private final PeerLossDetector lossDetector;
    private final Map<EventHandle, Subscription> subscriptions = new HashMap<>();
    private boolean closed;

    private final class Subscription implements PeerLossDetector.Watcher {
        private final CompletableFuture<Boolean> ended = new CompletableFuture<>();
        private final Waiters waiters = new Waiters();
        private final EventHandle event;

        Subscription(EventHandle event) {
            this.event = event;
        }

        @Override
        public void reconnected() {
            send(Subscribers.SUBSCRIBE, message(event, "subscriber"));
        }

        void send(String handler, Object message) {
            var unused = messenger
                    .greet(event.owner())
                    .thenCompose(known -> messenger.send(event.owner(), handler, message))
                    .whenComplete((written, failure) -> {
                        if (failure != null) {
                            lost(Futures.explain(failure));
                        }
                    });
        }

        @Override
        public void lost(String why) {
            fail(EventException.Reason.OWNER_LOST, "the owner of the event " + event + " was lost: " + why);
        }

        void fail(EventException.Reason reason, String message) {
            end(this).forEach(wait -> wait.completeExceptionally(new EventException(reason, message, null)));
        }
    }

    RemoteWaits(SystemMessenger messenger, PeerLossDetector lossDetector) {
        this.messenger = messenger;
        this.lossDetector = lossDetector;
    }

    void install() {
        messenger.serveCommand(Subscribers.COMPLETED, SystemMessenger.EXEMPT, json -> {
            EventResult outcome = EventResult.read(json);
            Subscription subscription = find(Handles.readBits(json.get("handle"), EventHandle::new));
            if (subscription != null) {
                end(subscription).forEach(wait -> wait.complete(outcome));
            }
        });
    }

    /**
     * Cancel the future to give up the wait.
     *
     * @param request how to ask the owner to complete the event, if at all; the owner then says how it has ended
     */
    CompletableFuture<EventResult> await(EventHandle event, @Nullable EventResult request) {
        Subscription subscription;
        CompletableFuture<EventResult> wait;
        boolean isNew;
        synchronized (this) {
            if (closed) {
                return CompletableFuture.failedFuture(
                        new EventException(EventException.Reason.SHUT_DOWN, "this node has shut down", null));
            }
            isNew = !subscriptions.containsKey(event);
            if (isNew && subscriptions.size() >= EventTable.MAX_PENDING) {
                throw new IllegalStateException("this node waits for " + EventTable.MAX_PENDING + " remote events");
            }
            subscription = subscriptions.computeIfAbsent(event, Subscription::new);
            wait = subscription.waiters.add();
        }
        var unused = wait.whenComplete((outcome, failure) -> forget(subscription, wait));
        if (isNew) {
            lossDetector.watch(event.owner(), subscription.ended, subscription);
        }
        if (request != null) {
            Map<String, @Nullable Object> message = message(event, "requester");
            message.put("poisoned", request.poison());
            subscription.send(Subscribers.REQUEST, message);
        } else if (isNew) {
            subscription.reconnected();
        }
        return wait;
    }

    private Map<String, @Nullable Object> message(EventHandle event, String role) {
        return Json.object(
                "handle",
                Handles.bits(event.owner(), event.number()),
                role + "_worker",
                Handles.unsigned(messenger.self().bits()),
                role + "_instance",
                messenger.instance());
    }

    private synchronized @Nullable Subscription find(EventHandle event) {
        return subscriptions.get(event);
    }

    private synchronized void forget(Subscription subscription, CompletableFuture<EventResult> wait) {
        if (subscription.waiters.remove(wait)) {
            end(subscription);
        }
    }

    /** Only the loss detector hears of {@code ended}, so that may complete under the lock. */
    private synchronized List<CompletableFuture<EventResult>> end(Subscription subscription) {
        subscriptions.remove(subscription.event, subscription);
        subscription.ended.complete(true);
        return subscription.waiters.take();
    }

    void close() {
        List<Subscription> all;
        synchronized (this) {
            closed = true;
            all = List.copyOf(subscriptions.values());
        }
        all.forEach(subscription -> subscription.fail(EventException.Reason.SHUT_DOWN, "this node has shut down"));
    }
}
