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

/**
 * Makes a {@link Hold}'s calls to its registrar, and decides when the next is due. One thread at a time uses it, so its
 * writes never race each other.
 */
final class LeaseKeeper {
    /** How long past its deadline a withdrawal may take to bring back the registry's answer. */
    static final Duration ANSWER_ALLOWANCE = Duration.ofSeconds(1);

    private static final Duration MAX_RETRY_DELAY = Duration.ofSeconds(5);
    private static final Duration UPDATE_RETRY_DELAY = Duration.ofMillis(500);
    private static final Duration MAX_WITHDRAWAL_RETRY_DELAY = Duration.ofMillis(500);

    private final Registrar registrar;
    private final String service;
    private final Duration ttl;
    private final MonotonicClock clock;
    private final Consumer<Hold.Status> onStatus;
    private final Consumer<Throwable> report;
    private final Backoff backoff = new Backoff();

    private @Nullable Lease lease;
    /** Kept after it expires, because callers may still be using its endpoint. */
    private @Nullable Lease lastLease;

    private Deadline nextStep;
    private volatile Deadline lapsesAt;
    /** Until then, a write that got no answer may have left an entry that no lease can remove. */
    private Deadline unansweredUntil;

    private @Nullable Long unlistedAtNanos;
    private Hold.Status status = Hold.Status.LOST;
    private boolean mayHaveStrayEntry;
    private @Nullable Withdrawal withdrawal;
    private volatile @Nullable Throwable refusal;
    private volatile Optional<String> cordon = Optional.empty();

    LeaseKeeper(
            Registrar registrar,
            String service,
            Duration ttl,
            MonotonicClock clock,
            Consumer<Hold.Status> onStatus,
            Consumer<Throwable> report) {
        this.registrar = registrar;
        this.service = service;
        this.ttl = ttl;
        this.clock = clock;
        this.onStatus = onStatus;
        this.report = report;
        nextStep = Deadline.after(Duration.ZERO, clock);
        lapsesAt = nextStep;
        unansweredUntil = nextStep;
    }

    Deadline nextStep() {
        return nextStep;
    }

    /** Any thread may ask. */
    Deadline lapsesAt() {
        return lapsesAt;
    }

    boolean hasLiveLease() {
        return lease != null && !lapsesAt.hasPassed();
    }

    Hold.Status status() {
        return status;
    }

    void setStatus(Hold.Status next) {
        if (status != next) {
            status = next;
            onStatus.accept(next);
        }
    }

    /** Any thread may ask. */
    Optional<Throwable> refusal() {
        return Optional.ofNullable(refusal);
    }

    /** Any thread may ask. */
    Optional<String> cordon() {
        return cordon;
    }

    void registerFirst(Endpoint endpoint) {
        granted(registrar.register(service, endpoint, ttl));
    }

    /** Brings the registry one step closer to listing {@code endpoint} if it is ready, and nothing if it is not. */
    void step(Endpoint endpoint, boolean ready) {
        try {
            if (ready) {
                list(endpoint);
            } else {
                unlist();
            }
        } catch (RuntimeException | Error failure) {
            failed(failure, ready);
        }
    }

    /** The lease, if a {@link #step} that lists this endpoint would only renew it. */
    Optional<Lease> leaseToRenew(Endpoint endpoint) {
        return Optional.ofNullable(lease).filter(held -> held.endpoint().equals(endpoint));
    }

    /** Takes the place of a {@link #step}, after a batch has renewed the {@link #leaseToRenew}. */
    void renewed(Lease held) {
        try {
            refusal = null;
            granted(held);
        } catch (RuntimeException | Error failure) {
            failed(failure, true);
        }
    }

    void failed(Throwable failure, boolean ready) {
        nextStep = Deadline.after(backoff.next(Deadline.shorter(period(), MAX_RETRY_DELAY)), clock);
        refusal = isRefusal(failure) ? failure : null;
        if (ready && (lapsesAt.hasPassed() || (lease == null && refusal != null))) {
            setStatus(refusal != null ? Hold.Status.REFUSED : Hold.Status.LOST);
        }
        report.accept(failure);
    }

    private void list(Endpoint endpoint) {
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
    private void keepOldValues(Endpoint wanted, RegistryException failure) {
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
    private Optional<Lease> renewOrRegister(Endpoint endpoint) {
        Lease held = lease;
        if (held != null) {
            try {
                return Optional.of(
                        held.endpoint().equals(endpoint) ? renew(held) : write(() -> registrar.update(held, endpoint)));
            } catch (LeaseExpiredException expired) {
                lease = null;
                setStatus(Hold.Status.LOST);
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
            setStatus(Hold.Status.SUPERSEDED);
        }
    }

    private Lease renew(Lease held) {
        return renewWithinTtl(held, () -> {
            registrar.renew(held);
            return held;
        });
    }

    /** Gives up on a silent renewal early enough to try twice more within the lease. */
    static <T> T renewWithinTtl(Lease lease, Callable<T> renewal) {
        return within(Deadline.longer(lease.ttl().dividedBy(4), Duration.ofMillis(50)), "a renewal", renewal);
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
        setStatus(Hold.Status.NOT_READY);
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
        cordon = registrar.cordonOf(granted);
        setStatus(cordon.isPresent() ? Hold.Status.CORDONED : Hold.Status.LISTED);
    }

    private void settled() {
        backoff.reset();
        nextStep = Deadline.after(period(), clock);
    }

    private Duration period() {
        return Lease.renewAfter(lastLease == null ? ttl : lastLease.ttl());
    }

    void beginWithdrawal() {
        mayHaveStrayEntry = !unansweredUntil.hasPassed();
        backoff.reset();
        nextStep = Deadline.after(Duration.ZERO);
    }

    /** How the withdrawal ended, which the Hold may say once {@link #nextStep} has passed. */
    Optional<Withdrawal> withdrawal() {
        return Optional.ofNullable(withdrawal);
    }

    /** One try. More follow until the deadline: a registry that is restarting has callers who still use this endpoint. */
    void withdraw(Deadline deadline, Duration delay) {
        Withdrawal unknown = Withdrawal.of(Withdrawal.Outcome.UNKNOWN);
        Lease last = lastLease;
        Duration timeout = deadline.remaining();
        try {
            Withdrawal result = last == null
                    ? Withdrawal.of(Withdrawal.Outcome.CONFIRMED)
                    : within(timeout.plus(ANSWER_ALLOWANCE), "a withdrawal", () -> registrar.withdraw(last, timeout));
            if (result.outcome() == Withdrawal.Outcome.UNCONFIRMED) {
                Duration owed = unlistedAtNanos == null ? delay : delay.minusNanos(clock.nanos() - unlistedAtNanos);
                nextStep = Deadline.after(Deadline.shorter(owed, deadline.remaining()));
            }
            withdrawal = mayHaveStrayEntry ? unknown : result;
        } catch (RuntimeException failure) {
            if (deadline.hasPassed() || failure instanceof RegistryClosed) {
                report.accept(failure);
                withdrawal = unknown;
            } else {
                nextStep = Deadline.after(
                        Deadline.shorter(backoff.next(MAX_WITHDRAWAL_RETRY_DELAY), deadline.remaining()));
            }
        }
    }

    private static <T> T within(Duration timeout, String what, Callable<T> call) {
        try {
            return Tasks.runWithin(timeout, call);
        } catch (InterruptedException e) {
            throw Tasks.interrupted(e);
        } catch (TimeoutException e) {
            throw new RegistryException("the registry did not answer " + what + " within " + Text.duration(timeout), e);
        } catch (ExecutionException e) {
            throw e.getCause() instanceof RuntimeException failure
                    ? failure
                    : new RegistryException(what + " failed", e.getCause());
        }
    }
}
