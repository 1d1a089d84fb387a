package dev.muster.discovery;

import dev.muster.discovery.internal.concurrent.Backoff;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.Tasks;
import dev.muster.discovery.internal.registry.RegistryClosed;
import dev.muster.discovery.internal.text.Text;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A {@link Hold}'s dealings with its registrar. One thread at a time uses it, so its writes never race each other. */
final class Tenancy {
    /** How long past its deadline a withdrawal may take to bring back the registry's answer. */
    static final Duration ANSWER_ALLOWANCE = Duration.ofSeconds(1);

    private static final Duration MAX_RETRY_DELAY = Duration.ofSeconds(5);

    private static final Duration UPDATE_RETRY_DELAY = Duration.ofMillis(500);
    private static final Duration MAX_WITHDRAWAL_RETRY_DELAY = Duration.ofMillis(500);

    private final Registrar registrar;
    private final String service;
    private final Duration ttl;
    private final MonotonicClock clock;
    private final Consumer<Hold.Status> status;
    private final Consumer<Throwable> report;
    private final Backoff backoff = new Backoff();

    private @Nullable Lease lease;
    /** Kept after it expires, because callers may still be using its endpoint. */
    private @Nullable Lease lastLease;

    private Deadline nextStep;
    private Deadline lapsesAt;
    /** Until then, a write that got no answer may have left an entry that no lease can remove. */
    private Deadline unansweredUntil;

    private @Nullable Long unlistedAtNanos;
    private volatile @Nullable Throwable refusal;

    Tenancy(
            Registrar registrar,
            String service,
            Duration ttl,
            MonotonicClock clock,
            Consumer<Hold.Status> status,
            Consumer<Throwable> report) {
        this.registrar = registrar;
        this.service = service;
        this.ttl = ttl;
        this.clock = clock;
        this.status = status;
        this.report = report;
        nextStep = Deadline.after(Duration.ZERO, clock);
        lapsesAt = nextStep;
        unansweredUntil = nextStep;
    }

    Deadline nextStep() {
        return nextStep;
    }

    /** Any thread may ask. */
    Optional<Throwable> refusal() {
        return Optional.ofNullable(refusal);
    }

    void registerFirst(Endpoint endpoint) {
        granted(registrar.register(service, endpoint, ttl));
    }

    /** Brings the registry one step closer to listing {@code endpoint} if it is ready, and nothing if it is not. */
    void step(Endpoint endpoint, boolean ready) throws InterruptedException {
        try {
            if (ready) {
                list(endpoint);
            } else {
                unlist();
            }
        } catch (RuntimeException | Error failure) {
            nextStep = Deadline.after(backoff.next(Deadline.shorter(period(), MAX_RETRY_DELAY)), clock);
            refusal = isRefusal(failure) ? failure : null;
            if (ready && (lapsesAt.hasPassed() || (lease == null && refusal != null))) {
                status.accept(refusal != null ? Hold.Status.REFUSED : Hold.Status.LOST);
            }
            report.accept(failure);
        }
    }

    /** When the registry does not take new values, the last ones that it took stay listed. */
    private void list(Endpoint endpoint) throws InterruptedException {
        Optional<Lease> current;
        try {
            current = renewOrRegister(endpoint);
        } catch (RegistryException failure) {
            keepOldValues(endpoint, failure);
            return;
        }
        refusal = null;
        accept(current);
    }

    /** When the registry does not take new values, the last ones that it took stay listed. */
    private void keepOldValues(Endpoint wanted, RegistryException failure) throws InterruptedException {
        Lease last = lastLease;
        // A registration that went unanswered may have applied, so only a refused one is followed by another.
        if (last == null || last.endpoint().equals(wanted) || (lease == null && !failure.isRefusal())) {
            throw failure;
        }
        Optional<Lease> current = renewOrRegister(last.endpoint());
        refusal = failure.isRefusal() ? failure : null;
        accept(current);
        if (!failure.isRefusal()) {
            nextStep = Deadline.after(Deadline.shorter(period(), UPDATE_RETRY_DELAY), clock);
        }
        report.accept(failure);
    }

    /** Empty if another registration has the id. */
    private Optional<Lease> renewOrRegister(Endpoint endpoint) throws InterruptedException {
        Lease held = lease;
        if (held != null) {
            try {
                return Optional.of(
                        held.endpoint().equals(endpoint) ? renew(held) : write(() -> registrar.update(held, endpoint)));
            } catch (LeaseExpiredException expired) {
                lease = null;
                status.accept(Hold.Status.LOST);
                report.accept(expired);
            }
        }
        // Only the first registration displaces another, or two Holds of one id would fight for ever.
        return write(() -> lastLease == null
                ? Optional.of(registrar.register(service, endpoint, ttl))
                : registrar.registerIfAbsent(service, endpoint, ttl));
    }

    private void accept(Optional<Lease> current) {
        if (current.isPresent()) {
            granted(current.get());
        } else {
            settled();
            status.accept(Hold.Status.SUPERSEDED);
        }
    }

    /** Gives up on a silent renewal early enough to try twice more within the lease. */
    private Lease renew(Lease held) throws InterruptedException {
        Duration timeout = Deadline.longer(held.ttl().dividedBy(4), Duration.ofMillis(50));
        return within(timeout, "a renewal", () -> {
            registrar.renew(held);
            return held;
        });
    }

    private <T> T write(Supplier<T> write) {
        try {
            return write.get();
        } catch (LeaseExpiredException refused) {
            throw refused;
        } catch (RuntimeException | Error failure) {
            if (!isRefusal(failure)) {
                unansweredUntil = Deadline.after(ttl, clock);
            }
            throw failure;
        }
    }

    private static boolean isRefusal(Throwable failure) {
        return failure instanceof RegistryException known && known.isRefusal();
    }

    private void unlist() {
        refusal = null;
        status.accept(Hold.Status.NOT_READY);
        if (lease != null) {
            registrar.deregister(lease);
            lease = null;
            unlistedAtNanos = clock.nanos();
        }
        settled();
    }

    private void granted(Lease granted) {
        if (!granted.equals(lease)) {
            unansweredUntil = Deadline.after(Duration.ZERO, clock);
        }
        lease = granted;
        lastLease = granted;
        unlistedAtNanos = null;
        lapsesAt = Deadline.after(granted.ttl(), clock);
        settled();
        status.accept(Hold.Status.LISTED);
    }

    private void settled() {
        backoff.reset();
        nextStep = Deadline.after(period(), clock);
    }

    private Duration period() {
        return Lease.renewAfter(lastLease == null ? ttl : lastLease.ttl());
    }

    Withdrawal leave(Deadline deadline, Duration delay) throws InterruptedException {
        Withdrawal unknown = Withdrawal.of(Withdrawal.Outcome.UNKNOWN);
        boolean unanswered = !unansweredUntil.hasPassed();
        Lease last = lastLease;
        if (last == null) {
            return unanswered ? unknown : Withdrawal.of(Withdrawal.Outcome.CONFIRMED);
        }
        Withdrawal result = withdraw(last, deadline);
        if (result.outcome() == Withdrawal.Outcome.UNCONFIRMED) {
            Duration owed = unlistedAtNanos == null ? delay : delay.minusNanos(clock.nanos() - unlistedAtNanos);
            Thread.sleep(Deadline.shorter(owed, deadline.remaining()));
        }
        return unanswered ? unknown : result;
    }

    /** Retries until the deadline: a registry that is restarting will have callers who still use this endpoint. */
    private Withdrawal withdraw(Lease last, Deadline deadline) throws InterruptedException {
        backoff.reset();
        while (true) {
            Duration timeout = deadline.remaining();
            try {
                return within(timeout.plus(ANSWER_ALLOWANCE), "a withdrawal", () -> registrar.withdraw(last, timeout));
            } catch (RuntimeException failure) {
                if (deadline.hasPassed() || failure instanceof RegistryClosed) {
                    report.accept(failure);
                    return Withdrawal.of(Withdrawal.Outcome.UNKNOWN);
                }
                Thread.sleep(Deadline.shorter(backoff.next(MAX_WITHDRAWAL_RETRY_DELAY), deadline.remaining()));
            }
        }
    }

    private static <T> T within(Duration timeout, String what, Callable<T> call) throws InterruptedException {
        try {
            return Tasks.callWithin(timeout, call);
        } catch (TimeoutException e) {
            throw new RegistryException("the registry did not answer " + what + " within " + Text.duration(timeout), e);
        } catch (ExecutionException e) {
            throw e.getCause() instanceof RuntimeException failure
                    ? failure
                    : new RegistryException(what + " failed", e.getCause());
        }
    }
}
