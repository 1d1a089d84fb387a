package dev.muster.node.runtime.internal.event;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.Monitor;
import dev.muster.discovery.internal.registry.Rules;
import dev.muster.discovery.internal.text.Text;
import dev.muster.node.Event;
import dev.muster.node.EventException;
import dev.muster.node.EventHandle;
import dev.muster.node.Events;
import dev.muster.node.runtime.internal.Futures;
import dev.muster.node.runtime.internal.IoThread;
import dev.muster.node.runtime.internal.control.PeerLossDetector;
import dev.muster.node.runtime.internal.control.SystemMessenger;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Treats this node's events and others' alike. */
public final class NodeEvents implements Events {
    private final SystemMessenger messenger;
    private final EventTable table = new EventTable();
    private final RemoteWaits remote;

    private final class Own implements Event {
        private final EventHandle handle = new EventHandle(messenger.self(), table.create());

        @Override
        public EventHandle handle() {
            return handle;
        }

        @Override
        public boolean trigger() {
            return table.complete(handle.number(), EventResult.TRIGGERED).isTriggered();
        }

        @Override
        public boolean poison(String reason) {
            return !table.complete(handle.number(), EventResult.poisoned(reason))
                    .isTriggered();
        }

        @Override
        public void close() {
            poison("it was closed without being triggered");
        }
    }

    public NodeEvents(SystemMessenger messenger, PeerLossDetector lossDetector, long maxSubscriptions) {
        this.messenger = messenger;
        this.remote = new RemoteWaits(messenger, lossDetector);

        new Subscribers(messenger, table, maxSubscriptions).install();
        remote.install();
    }

    /** Fails the waits for other nodes' events. This node's own go on working. */
    public void close() {
        remote.close();
    }

    @Override
    public Event create() {
        return new Own();
    }

    private boolean isOwn(EventHandle event) {
        return event.owner().equals(messenger.self());
    }

    private CompletableFuture<EventResult> outcome(EventHandle event) {
        return isOwn(event) ? table.await(event.number()) : remote.await(event, null);
    }

    @Override
    public boolean await(EventHandle event, Duration timeout) throws InterruptedException {
        Deadline deadline = messenger.deadlineAfter(Rules.checkNotNegative("the timeout", timeout));
        EventResult outcome = await(outcome(event), deadline);
        if (outcome != null && outcome.poison() != null) {
            throw new EventException(EventException.Reason.POISONED, outcome.poison(), null);
        }
        return outcome != null;
    }

    /** Null if the deadline comes first. */
    private static @Nullable EventResult await(CompletableFuture<EventResult> wait, Deadline deadline)
            throws InterruptedException {
        try {
            Monitor monitor = new Monitor();
            var unused = wait.whenComplete((outcome, failure) -> monitor.signal());
            if (!wait.isDone() && !deadline.hasPassed()) {
                IoThread.checkMayBlock();
            }
            return monitor.await(deadline, wait::isDone) ? wait.get() : null;
        } catch (ExecutionException e) {
            // Made again, so that the stack trace is the caller's.
            EventException failure = (EventException) requireNonNull(e.getCause());
            throw new EventException(failure.reason(), Text.describe(failure), null);
        } finally {
            wait.cancel(false);
        }
    }

    @Override
    public CompletableFuture<Void> whenTriggered(EventHandle event) {
        CompletableFuture<EventResult> wait = outcome(event);
        CompletableFuture<Void> triggered = new CompletableFuture<>();
        var unused = wait.whenComplete((outcome, failure) -> {
            if (failure != null) {
                triggered.completeExceptionally(failure);
            } else if (outcome.poison() != null) {
                triggered.completeExceptionally(
                        new EventException(EventException.Reason.POISONED, outcome.poison(), null));
            } else {
                triggered.complete(null);
            }
        });
        var unusedToo = triggered.whenComplete((nothing, failure) -> wait.cancel(false));
        return triggered;
    }

    @Override
    public boolean trigger(EventHandle event) {
        return complete(event, EventResult.TRIGGERED).isTriggered();
    }

    @Override
    public boolean poison(EventHandle event, String reason) {
        return !complete(event, EventResult.poisoned(reason)).isTriggered();
    }

    private EventResult complete(EventHandle event, EventResult wanted) {
        if (isOwn(event)) {
            return table.complete(event.number(), wanted);
        }
        IoThread.checkMayBlock();
        EventResult outcome;
        try {
            outcome = await(remote.await(event, wanted), messenger.deadlineAfter(SystemMessenger.TIMEOUT));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new EventException(
                    EventException.Reason.INTERRUPTED, "interrupted while completing the event " + event, e);
        }
        if (outcome == null) {
            throw new EventException(
                    EventException.Reason.OWNER_LOST,
                    "the owner of the event " + event + " did not answer within "
                            + Text.duration(SystemMessenger.TIMEOUT),
                    null);
        }
        return outcome;
    }

    @Override
    public EventHandle merge(Collection<EventHandle> events) {
        List<EventHandle> inputs = List.copyOf(events);
        Event merged = create();
        CompletableFuture<EventResult> ended = table.await(merged.handle().number());
        AtomicInteger left = new AtomicInteger(inputs.size());
        for (EventHandle input : inputs) {
            CompletableFuture<EventResult> wait = outcome(input);
            // On a thread of its own, or a long chain of merges would overflow the stack.
            var unused = wait.whenCompleteAsync(
                    (outcome, failure) -> {
                        String poison = failure != null ? Futures.explain(failure) : outcome.poison();
                        if (poison != null) {
                            merged.poison(poison);
                        } else if (left.decrementAndGet() == 0) {
                            merged.trigger();
                        }
                    },
                    task -> Thread.ofVirtual().name("muster-merge").start(task));
            var unusedToo = ended.thenRun(() -> wait.cancel(false));
        }
        if (inputs.isEmpty()) {
            merged.trigger();
        }
        return merged.handle();
    }
}
