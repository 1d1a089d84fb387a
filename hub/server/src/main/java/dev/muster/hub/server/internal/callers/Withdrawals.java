package dev.muster.hub.server.internal.callers;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.muster.discovery.Withdrawal;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.history.Event;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Waits, with no thread, for callers to let go. It counts the outcomes, and logs why each was not confirmed. Thread-safe. */
public final class Withdrawals {
    /** This has a name of its own, so that it can be routed or silenced whatever this class is called. */
    private static final Logger LOG = LoggerFactory.getLogger("dev.muster.hub.Withdrawals");

    private static final int MAX_MERGED_REASONS = 3;

    private final CallerSessions sessions;
    private final Consumer<Event> history;
    private final Map<Withdrawal.Outcome, Long> counts = new ConcurrentHashMap<>();
    private final Map<PendingWithdrawal, CompletableFuture<Withdrawal>> pending = new ConcurrentHashMap<>();
    private volatile boolean redirecting;
    private final ScheduledThreadPoolExecutor timer = new ScheduledThreadPoolExecutor(
            1, Thread.ofPlatform().daemon().name("muster-hub-withdrawals").factory());

    /** What a result is about. The service and the id are null where there are several. */
    public record Subject(
            String namespace,
            @Nullable String service,
            @Nullable String id,
            int endpoints) {
        public static Subject of(ServiceKey service, String id) {
            return new Subject(service.namespace(), service.name(), id, 1);
        }
    }

    public Withdrawals(CallerSessions sessions, Consumer<Event> history) {
        this.history = history;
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
        return track(sessions.withdraw(request), deadline);
    }

    /** As {@link #await}, with the worst of their outcomes. They all have the same timeout. */
    public CompletionStage<Withdrawal> awaitAll(List<CallerEvent.Withdrawing> requests) {
        Deadline deadline = Deadline.after(requests.getFirst().timeout());
        List<CompletableFuture<Withdrawal>> results = sessions.withdrawAll(requests).stream()
                .map(withdrawal -> track(withdrawal, deadline))
                .toList();
        return CompletableFuture.allOf(results.toArray(CompletableFuture<?>[]::new))
                .thenApply(done ->
                        merge(results.stream().map(CompletableFuture::resultNow).toList()));
    }

    private static Withdrawal merge(List<Withdrawal> results) {
        for (Withdrawal.Outcome outcome : List.of(Withdrawal.Outcome.TIMED_OUT, Withdrawal.Outcome.UNCONFIRMED)) {
            List<Withdrawal> worst = results.stream()
                    .filter(result -> result.outcome() == outcome)
                    .toList();
            if (!worst.isEmpty()) {
                List<String> callers = worst.stream()
                        .flatMap(result -> result.waitingFor().stream())
                        .distinct()
                        .limit(PendingWithdrawal.MAX_NAMED_CALLERS)
                        .toList();
                String reason = worst.stream()
                        .flatMap(result -> result.reason().stream())
                        .distinct()
                        .limit(MAX_MERGED_REASONS)
                        .collect(Collectors.joining("; "));
                return outcome == Withdrawal.Outcome.TIMED_OUT
                        ? Withdrawal.timedOut(callers, reason)
                        : Withdrawal.unconfirmed(callers, reason);
            }
        }
        return Withdrawal.of(Withdrawal.Outcome.CONFIRMED);
    }

    private CompletableFuture<Withdrawal> track(PendingWithdrawal withdrawal, Deadline deadline) {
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
                task -> Thread.ofVirtual().name("muster-hub-withdrawal").start(task));
    }

    /** This hub is stopping, so each provider that waits, now or later, is told to ask another hub of the cluster. */
    public void redirectAll() {
        redirecting = true;
        pending.values()
                .forEach(waiting -> waiting.completeExceptionally(HubException.notReady("the hub is stopping")));
    }

    /** Counts and logs a final result, adds it to the history, and returns it. */
    public Withdrawal answered(Subject subject, Withdrawal result) {
        counts.merge(result.outcome(), 1L, Long::sum);
        String what = subject.id == null ? subject.endpoints + " endpoints" : Text.quote(subject.id);
        if (result.outcome() != Withdrawal.Outcome.CONFIRMED) {
            LOG.warn(
                    "The withdrawal of {} from {} ended {}",
                    what,
                    new ServiceKey(subject.namespace, requireNonNullElse(subject.service, "*")),
                    result);
        }
        String detail = subject.id == null
                ? what + result.reason().map(why -> ": " + why).orElse("")
                : result.reason().orElse(null);
        history.accept(Event.of(
                        subject.namespace,
                        result.outcome().name().toLowerCase(Locale.ROOT),
                        subject.service,
                        subject.id)
                .withDetail(detail));
        return result;
    }

    public int pending() {
        return pending.size();
    }

    public long count(Withdrawal.Outcome outcome) {
        return counts.getOrDefault(outcome, 0L);
    }
}
