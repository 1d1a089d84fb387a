package dev.muster.discovery;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.Monitor;
import dev.muster.discovery.internal.concurrent.Tasks;
import dev.muster.discovery.internal.registry.Rules;
import dev.muster.discovery.internal.text.Text;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps an endpoint registered until it is closed: renews the lease, rides out a registry that goes away, and registers
 * again when it is back. Thread-safe.
 */
public final class Hold implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Hold.class);

    /** Whether the endpoint is listed, and if not, why. */
    public enum Status {
        /** The registry holds the lease. */
        LISTED,
        /** The readiness check does not pass. */
        NOT_READY,
        /** The lease has lapsed or was never granted, and the Hold is trying to register. */
        LOST,
        /** Another registration took this id. The Hold returns only once that one is gone. */
        SUPERSEDED,
        /** The Hold has withdrawn, or is withdrawing. */
        CLOSED,
        /** The registry refuses to list it, as for a wrong token or a limit. The Hold goes on trying. */
        REFUSED,
        /** The registry holds the lease, and an operator keeps the endpoint unlisted. {@link Hold#cordon()} says why. */
        CORDONED
    }

    private final String service;
    private final Duration withdrawalTimeout;
    private final Consumer<? super Status> onStatus;
    private final Consumer<? super Throwable> onError;
    private final Monitor monitor = new Monitor();
    private final HoldLoop loop;
    private volatile Endpoint endpoint;
    private volatile Status status = Status.LOST;
    private volatile @Nullable Deadline leaveBy;
    private @Nullable Withdrawal withdrawal;

    private Hold(Builder builder) {
        service = builder.service;
        endpoint = builder.endpoint;
        withdrawalTimeout = builder.withdrawalTimeout;
        onStatus = builder.onStatus;
        onError = builder.onError;
        WarmUp warmUp = new WarmUp(builder.warmUp, builder.warmUpElapsed, builder.clock);
        loop = new HoldLoop(
                this, builder.registrar, builder.ttl, builder.withdrawalDelay, builder.check, warmUp, builder.clock);
    }

    /**
     * Registers with the default settings.
     *
     * @throws RegistryException if the first registration fails
     */
    public static Hold of(Registrar registrar, String service, Endpoint endpoint) {
        return builder(registrar, service, endpoint).start();
    }

    /** For a Hold with settings of its own. */
    public static Builder builder(Registrar registrar, String service, Endpoint endpoint) {
        return new Builder(registrar, service, endpoint);
    }

    public String service() {
        return service;
    }

    /** The endpoint as last given, which the registry may not have heard yet. It has its full weight during a warm-up too. */
    public Endpoint endpoint() {
        return endpoint;
    }

    public Status status() {
        return status;
    }

    /** The registry's reason while it refuses to list the endpoint, or refuses its last {@link #update}. */
    public Optional<String> refusal() {
        return loop.refusal().map(Text::describe);
    }

    /** Who keeps the endpoint unlisted and why, while its status is {@link Status#CORDONED}. The Hold learns of it at a renewal. */
    public Optional<String> cordon() {
        return loop.cordon().filter(reason -> status == Status.CORDONED);
    }

    /**
     * Changes the endpoint, but not its id, in the background. Watchers see one change, and every later registration
     * carries the new values. While the registry refuses them, the old ones stay listed and {@link #refusal()} says why.
     *
     * @throws IllegalStateException if the Hold is closed
     */
    public void update(Endpoint endpoint) {
        Rules.checkUpdate(this.endpoint, endpoint);
        monitor.change(() -> {
            if (leaveBy != null) {
                throw new IllegalStateException("the Hold is closed");
            }
            this.endpoint = endpoint;
            loop.callSoon();
        });
    }

    /**
     * Leaves the service and waits until its callers have let go, or where the registry cannot know that, for the
     * withdrawal delay. Keep serving until this returns. Every call gives the same result.
     *
     * <p>An interrupted caller, or one of this Hold's own callbacks, gets {@link Withdrawal.Outcome#UNKNOWN} at once while
     * the withdrawal goes on.
     */
    public Withdrawal withdraw() {
        return withdraw(withdrawalTimeout);
    }

    /** As {@link #withdraw()}, with this timeout unless the withdrawal has already begun. */
    public Withdrawal withdraw(Duration timeout) {
        Withdrawal unknown = Withdrawal.of(Withdrawal.Outcome.UNKNOWN);
        try (var held = monitor.enter()) {
            if (leaveBy == null) {
                leaveBy = Deadline.after(timeout);
                loop.callSoon();
            }
            if (!loop.isInStep()) {
                Deadline answered =
                        Deadline.after(leaveBy.remaining().plus(LeaseKeeper.ANSWER_ALLOWANCE.multipliedBy(2)));
                if (!monitor.await(answered, () -> withdrawal != null)) {
                    finish(unknown);
                    loop.interruptCall();
                }
            }
            return requireNonNullElse(withdrawal, unknown);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return unknown;
        }
    }

    /** As {@link #withdraw()}. An outcome that needs attention is logged as a warning. */
    @Override
    public void close() {
        withdraw();
    }

    /** The deadline of the withdrawal, once one has been asked for. */
    @Nullable
    Deadline leaveBy() {
        return leaveBy;
    }

    void finish(Withdrawal result) {
        monitor.change(() -> {
            if (withdrawal != null) {
                return;
            }
            withdrawal = result;
            status = Status.CLOSED;
            if (result.outcome() == Withdrawal.Outcome.UNKNOWN
                    || !result.waitingFor().isEmpty()) {
                LOG.warn("Withdrew {} from {}, {}", endpoint, service, result);
            } else {
                LOG.info("Withdrew {} from {}, {}", endpoint, service, result);
            }
        });
    }

    void setStatus(Status next) {
        try (var held = monitor.enter()) {
            if (status == next || status == Status.CLOSED) {
                return;
            }
            status = next;
        }
        Tasks.notify(onStatus, next);
    }

    void report(Throwable failure) {
        Tasks.notify(onError, failure);
    }

    /** Settings for a {@link Hold}. */
    public static final class Builder {
        private final Registrar registrar;
        private final String service;
        private final Endpoint endpoint;
        private Duration ttl = Lease.DEFAULT_TTL;
        private Duration withdrawalTimeout = Duration.ofSeconds(10);
        private Duration withdrawalDelay = Duration.ofSeconds(2);
        private Duration warmUp = Duration.ZERO;
        private Duration warmUpElapsed = Duration.ZERO;
        private @Nullable Callable<Boolean> check;
        private boolean waitForRegistry;
        private MonotonicClock clock = MonotonicClock.system();
        private Consumer<? super Status> onStatus = status -> {};
        private Consumer<? super Throwable> onError;

        private Builder(Registrar registrar, String service, Endpoint endpoint) {
            this.registrar = requireNonNull(registrar);
            this.service = service;
            this.endpoint = endpoint;
            this.onError = failure -> LOG.warn("Holding {} in {}: {}", endpoint, service, Text.describe(failure));
        }

        /** How long the endpoint stays listed after its process dies; 10 s by default. */
        public Builder ttl(Duration ttl) {
            this.ttl = Rules.checkTtl(ttl);
            return this;
        }

        /**
         * Lists the endpoint only while {@code check} returns true. It runs three times per renewal period or more, and
         * fails if it throws or takes over half a period.
         */
        public Builder readyWhen(Callable<Boolean> check) {
            this.check = requireNonNull(check);
            return this;
        }

        /**
         * Lists the endpoint with a tenth of its weight at first, and raises that in steps to all of it over this time, up
         * to a day. The time runs from when it is first listed, and registering again does not restart it.
         */
        public Builder warmUp(Duration time) {
            return warmUp(time, Duration.ZERO);
        }

        /** As {@link #warmUp(Duration)}, for a server that an earlier Hold has warmed up for some time already. */
        public Builder warmUp(Duration time, Duration elapsed) {
            this.warmUp = Rules.checkWarmUp(time);
            this.warmUpElapsed = Rules.checkNotNegative("the elapsed warm-up", elapsed);
            return this;
        }

        /** Starts even if the registry is down, and registers in the background once it answers. */
        public Builder waitForRegistry() {
            this.waitForRegistry = true;
            return this;
        }

        /** The longest wait for callers to let go; 10 s by default. */
        public Builder withdrawalTimeout(Duration timeout) {
            this.withdrawalTimeout = Rules.checkNotNegative("the withdrawal timeout", timeout);
            return this;
        }

        /** How long callers are given when the registry cannot confirm that they let go; 2 s by default. */
        public Builder withdrawalDelay(Duration delay) {
            this.withdrawalDelay = Rules.checkNotNegative("the withdrawal delay", delay);
            return this;
        }

        /** Hears each change of status, in order. It must not block, since this Hold's renewals wait for it. */
        public Builder onStatus(Consumer<? super Status> listener) {
            this.onStatus = requireNonNull(listener);
            return this;
        }

        /** Hears each failure that the Hold rides out, in place of the log. It must not block. */
        public Builder onError(Consumer<? super Throwable> listener) {
            this.onError = requireNonNull(listener);
            return this;
        }

        /** The clock that schedules renewals, retries and readiness checks. */
        public Builder clock(MonotonicClock clock) {
            this.clock = requireNonNull(clock);
            return this;
        }

        /**
         * Registers, unless the endpoint is not ready yet or {@link #waitForRegistry()} was set, and starts renewing.
         *
         * @throws RegistryException if that first registration fails
         */
        public Hold start() {
            Rules.checkRegistration(service, endpoint, ttl);
            Hold hold = new Hold(this);
            hold.loop.start(waitForRegistry);
            return hold;
        }
    }
}
