package dev.muster.hub.server.internal.callers;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.muster.discovery.Withdrawal;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import java.util.Map;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicInteger;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Waits, with no thread, for callers to let go. It counts the outcomes, and logs why each was not confirmed. Thread-safe. */
public final class Withdrawals {
    /** This has a name of its own, so that it can be routed or silenced whatever this class is called. */
    private static final Logger LOG = LoggerFactory.getLogger("dev.muster.hub.Withdrawals");

    private final CallerSessions sessions;
    private final Map<Withdrawal.Outcome, Long> counts = new ConcurrentHashMap<>();
    private final AtomicInteger pending = new AtomicInteger();
    private final ScheduledThreadPoolExecutor timer = new ScheduledThreadPoolExecutor(
            1, Thread.ofPlatform().daemon().name("muster-hub-withdrawals").factory());

    public Withdrawals(CallerSessions sessions) {
        this.sessions = sessions;
        timer.setRemoveOnCancelPolicy(true);
        timer.setKeepAliveTime(1, SECONDS);
        timer.allowCoreThreadTimeOut(true);
    }

    /** Asks every caller to let go of an endpoint that the catalog has already dropped. The result never comes under a lock. */
    public CompletionStage<Withdrawal> await(WithdrawalRequest request) {
        PendingWithdrawal withdrawal = sessions.withdraw(request);
        pending.incrementAndGet();
        // The timeout also runs in real time, because the hub's clock stands still while it cannot serve.
        Future<?> timeout = timer.schedule(
                () -> sessions.timeOut(withdrawal), request.timeout().toNanos(), NANOSECONDS);
        return withdrawal
                .result()
                .thenApplyAsync(
                        result -> {
                            timeout.cancel(false);
                            pending.decrementAndGet();
                            boolean isFinal = !request.willRepeat() || result.outcome() != Withdrawal.Outcome.TIMED_OUT;
                            return isFinal ? answered(request.service(), request.id(), result) : result;
                        },
                        task -> Thread.ofVirtual().name("muster-hub-withdrawal").start(task));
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
        return pending.get();
    }

    public long count(Withdrawal.Outcome outcome) {
        return counts.getOrDefault(outcome, 0L);
    }
}
