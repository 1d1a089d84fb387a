package dev.muster.node.runtime.internal.service;

import dev.muster.discovery.MonotonicClock;
import dev.muster.discovery.Pick;
import dev.muster.discovery.Selection;
import dev.muster.discovery.internal.text.Text;
import dev.muster.node.CallException;
import dev.muster.node.CallException.Outcome;
import dev.muster.node.internal.ListedPeer;
import dev.muster.node.runtime.internal.peer.Call;
import dev.muster.node.runtime.internal.peer.Destination;
import dev.muster.node.runtime.internal.peer.Envelope;
import dev.muster.node.runtime.internal.peer.Peer;
import dev.muster.node.runtime.internal.peer.PeerTable;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Sends each request to one node of a service, and on to another only if it was not run. The pick stays open until the
 * call ends, which is what a leaving node waits for.
 */
final class ServiceDestination implements Destination {
    private static final int MAX_TRIES = 16;

    private final PeerTable peers;
    private final MonotonicClock clock;
    private final ServiceViews views;
    private final String name;
    private final UnaryOperator<Selection> narrow;
    private volatile Bound bound;

    /** A selection lasts as long as its View, which is closed when idle and replaced at the next call. */
    private record Bound(ServiceView service, Selection selection) {}

    ServiceDestination(
            PeerTable peers, MonotonicClock clock, ServiceViews views, String name, UnaryOperator<Selection> narrow) {
        this.peers = peers;
        this.clock = clock;
        this.views = views;
        this.name = name;
        this.narrow = narrow;
        this.bound = enterAnew();
        bound.service().exit();
    }

    private Bound enterAnew() {
        ServiceView service = views.enter(name);
        try {
            return new Bound(
                    service,
                    narrow.apply(service.view.where(
                            endpoint -> service.peerOf(endpoint).isPresent())));
        } catch (RuntimeException e) {
            service.exit();
            throw e;
        }
    }

    @Override
    public CompletableFuture<byte[]> send(Envelope envelope, boolean mayWait) {
        Bound entered = bound;
        if (!entered.service().tryEnter()) {
            entered = enterAnew();
            bound = entered;
        }
        Delivery delivery = new Delivery(entered, envelope);
        if (!entered.service().firstCalls.offer(delivery)) {
            delivery.attempt(entered.selection(), mayWait);
        }
        return delivery.result;
    }

    /** One request and its retries. It counts as a user of its View until it ends. */
    private final class Delivery implements FirstCallQueue.Waiting {
        private final CompletableFuture<byte[]> result = new CompletableFuture<>();
        private final ServiceView service;
        private final Selection selection;
        private final Envelope envelope;
        private int tries;
        private @Nullable CallException lastFailure;

        Delivery(Bound entered, Envelope envelope) {
            this.service = entered.service();
            this.selection = entered.selection();
            this.envelope = envelope;
        }

        @Override
        public Envelope envelope() {
            return envelope;
        }

        @Override
        public void start() {
            attempt(selection, false);
        }

        void attempt(Selection candidates, boolean mayWait) {
            Pick pick;
            try {
                pick = candidates.pick(envelope.key());
            } catch (RuntimeException e) {
                // With nobody else to call, the next call may as well look them up again.
                service.forgetUnregistered();
                notRun(e);
                return;
            }
            ListedPeer listed = service.peerOf(pick.endpoint()).orElseThrow();
            if (listed.info() == null && service.isUnregistered(pick.endpoint())) {
                pick.reportUnreachable();
                pick.close();
                attempt(candidates.where(other -> !service.isUnregistered(other)), mayWait);
                return;
            }
            Peer peer = peers.get(listed.worker());
            peer.learn(listed);
            try {
                Call call = peer.send(envelope, mayWait);
                var unused = call.result.whenComplete((reply, failure) -> {
                    if (failure == null) {
                        pick.close();
                        service.exit();
                        result.complete(reply);
                    } else {
                        failed(candidates, pick, (CallException) failure, call.peerAtFault);
                    }
                });
            } catch (CallException queueFull) {
                failed(candidates, pick, queueFull, false);
            }
        }

        private void failed(Selection candidates, Pick pick, CallException failure, boolean peerAtFault) {
            if (peerAtFault) {
                pick.reportUnreachable();
            }
            pick.close();
            lastFailure = failure;
            // An endpoint that turns out to be no node uses up no try.
            if (PeerTable.NotRegistered.caused(failure)
                    && service.peerOf(pick.endpoint()).orElseThrow().info() == null) {
                service.markUnregistered(pick.endpoint(), clock);
            } else {
                tries++;
            }
            if (failure.outcome() == Outcome.NOT_RUN && tries < MAX_TRIES && envelope.isWanted()) {
                attempt(
                        candidates.excluding(
                                other -> other.id().equals(pick.endpoint().id())),
                        false);
            } else {
                service.exit();
                result.completeExceptionally(failure);
            }
        }

        /** If nodes were tried, the caller is told the last one's refusal, which says more than that none is left. */
        @Override
        public void notRun(Exception cause) {
            service.exit();
            result.completeExceptionally(
                    lastFailure != null
                            ? lastFailure
                            : envelope.failure(Outcome.NOT_RUN, name, Text.describe(cause), cause));
        }
    }
}
