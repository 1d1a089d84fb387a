package dev.muster.hub.server.internal.callers;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.muster.discovery.Withdrawal;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Waits, with no thread, for callers to let go. It counts the outcomes, and logs why each was not confirmed. Thread-safe. */
public final class Withdrawals {
    /** This has a name of its own, so that it can be routed or silenced whatever this class is called. */
    private static final Logger LOG = LoggerFactory.getLogger("dev.muster.hub.Withdrawals");

    private final CallerSessions sessions;
    private final Map<Withdrawal.Outcome, Long> counts = new ConcurrentHashMap<>();
    private final Map<PendingWithdrawal, CompletableFuture<Withdrawal>> pending = new ConcurrentHashMap<>();
    private volatile boolean redirecting;
    private final ScheduledThreadPoolExecutor timer = new ScheduledThreadPoolExecutor(
            1, Thread.ofPlatform().daemon().name("muster-hub-withdrawals").factory());

    public Withdrawals(CallerSessions sessions) {
        this.sessions = sessions;
        timer.setRemoveOnCancelPolicy(true);
        timer.setKeepAliveTime(1, SECONDS);
        timer.allowCoreThreadTimeOut(true);
    }

    /**
     * Asks every caller to let go of an endpoint that the catalog has already dropped. It blocks only until they are being asked,
     * and the result never comes under a lock.
     */
    public CompletionStage<Withdrawal> await(CallerEvent.Withdrawing request) {
        Deadline deadline = Deadline.after(request.timeout());
        PendingWithdrawal withdrawal = sessions.withdraw(request);
        // The timeout also runs in real time, because the hub's clock stands still while it cannot serve.
        Future<?> timeout = timer.schedule(
                () -> sessions.timeOut(withdrawal), deadline.remaining().toNanos(), NANOSECONDS);
        CompletableFuture<Withdrawal> ended = withdrawal.result().copy();
        pending.put(withdrawal, ended);
        if (redirecting) {
            redirectAll();
        }
        return ended.whenCompleteAsync(
                        (result, redirected) -> {
                            timeout.cancel(false);
                            pending.remove(withdrawal);
                        },
                        task -> Thread.ofVirtual().name("muster-hub-withdrawal").start(task))
                .thenApply(result -> request.willRepeat() && result.outcome() == Withdrawal.Outcome.TIMED_OUT
                        ? result
                        : answered(request.service(), request.id(), result));
    }

    /** This hub is stopping, so each provider that waits, now or later, is told to ask another hub of the cluster. */
    public void redirectAll() {
        redirecting = true;
        pending.values()
                .forEach(waiting -> waiting.completeExceptionally(HubException.notReady("the hub is stopping")));
    }

    /** Counts and logs a result, and returns it. */
    public Withdrawal answered(ServiceKey service, String id, Withdrawal result) {
        counts.merge(result.outcome(), 1L, Long::sum);
        if (result.outcome() != Withdrawal.Outcome.CONFIRMED) {
            LOG.warn("The withdrawal of {} from {} ended {}", Text.quote(id), service.name(), result);
        }
        return result;
    }

    public int pending() {
        return pending.size();
    }

    public long count(Withdrawal.Outcome outcome) {
        return counts.getOrDefault(outcome, 0L);
    }
}
