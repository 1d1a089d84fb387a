package dev.muster.discovery;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.Monitor;
import dev.muster.discovery.internal.concurrent.StepLoop;
import dev.muster.discovery.internal.concurrent.TaskQueue;
import dev.muster.discovery.internal.concurrent.Tasks;
import dev.muster.discovery.internal.registry.Rules;
import dev.muster.discovery.internal.text.Text;
import java.time.Duration;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.FutureTask;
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
    private static final Duration LEAST_WAIT_FOR_A_TURN = Duration.ofSeconds(1);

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
        REFUSED
    }

    private final String service;
    private final Duration withdrawalTimeout;
    private final Duration withdrawalDelay;
    private final Consumer<? super Status> onStatus;
    private final Consumer<? super Throwable> onError;
    private final Monitor monitor = new Monitor();
    private final LeaseKeeper keeper;
    private final @Nullable Readiness readiness;
    private final RegistryQueues queues;
    private final StepLoop loop;

    /** What the keeper has to tell. The next step runs these, so that no callback takes a thread from renewals. */
    private final Queue<Runnable> events = new ConcurrentLinkedQueue<>();

    private volatile Endpoint endpoint;
    private volatile Status status = Status.LOST;
    private volatile boolean started;
    private volatile boolean callNow;
    private volatile @Nullable Thread stepping;
    private volatile @Nullable Call call;
    private volatile @Nullable Deadline leaveBy;
    private @Nullable Withdrawal withdrawal;
    private Deadline turnBy = Deadline.after(Duration.ZERO);

    /** Null once the withdrawal has begun. */
    private Registrar.@Nullable Subscription restarts;

    private Hold(Builder builder) {
        service = builder.service;
        endpoint = builder.endpoint;
        withdrawalTimeout = builder.withdrawalTimeout;
        withdrawalDelay = builder.withdrawalDelay;
        onStatus = builder.onStatus;
        onError = builder.onError;
        queues = RegistryQueues.of(builder.registrar);
        loop = new StepLoop(queues.holdSteps, this::step);
        keeper = new LeaseKeeper(
                builder.registrar,
                service,
                builder.ttl,
                builder.clock,
                next -> post(() -> setStatus(next)),
                failure -> post(() -> report(failure)));
        readiness = builder.check == null
                ? null
                : new Readiness(
                        builder.check,
                        Lease.renewAfter(builder.ttl),
                        builder.clock,
                        queues.readinessChecks,
                        this::report);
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

    /** The endpoint as last given, which the registry may not have heard yet. */
    public Endpoint endpoint() {
        return endpoint;
    }

    public Status status() {
        return status;
    }

    /** The registry's reason while it refuses to list the endpoint, or refuses its last {@link #update}. */
    public Optional<String> refusal() {
        return keeper.refusal().map(Text::describe);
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
            callSoon();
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
                loop.wake();
            }
            if (!Thread.currentThread().equals(stepping)) {
                Deadline answered =
                        Deadline.after(leaveBy.remaining().plus(LeaseKeeper.ANSWER_ALLOWANCE.multipliedBy(2)));
                if (!monitor.await(answered, () -> withdrawal != null)) {
                    finish(unknown);
                    Optional.ofNullable(call).ifPresent(late -> late.cancel(true));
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

    /** The first status is told on the caller's thread, before the loop runs. */
    private void start(Registrar registrar, boolean waitForRegistry) {
        if (readiness != null && !readiness.checkNow()) {
            keeper.setStatus(Status.NOT_READY);
        } else if (!waitForRegistry) {
            keeper.registerFirst(endpoint);
        }
        runEvents();
        restarts = registrar.onRestart(this::callSoon);
        started = true;
        loop.wake();
    }

    /** Runs the callbacks and decides what comes next. The keeper is left alone while a call has it. */
    private Duration step() {
        stepping = Thread.currentThread();
        try {
            Call pending = call;
            runEvents();
            Deadline deadline = leaveBy;
            return deadline == null ? Deadline.shorter(stepReadiness(), stayListed(pending)) : leave(pending, deadline);
        } finally {
            stepping = null;
        }
    }

    private Duration stepReadiness() {
        boolean wasReady = isReady();
        Duration pause = readiness == null ? Deadline.FOREVER : readiness.step(loop::wake);
        if (isReady() != wasReady) {
            callNow = true;
        }
        return pause;
    }

    private boolean isReady() {
        return readiness == null || readiness.isReady();
    }

    private Duration stayListed(@Nullable Call pending) {
        if (pending != null) {
            return awaitTurn(pending);
        }
        if (!callNow && !keeper.nextStep().hasPassed()) {
            return keeper.nextStep().nextLook();
        }
        callNow = false;
        turnBy = Deadline.after(Deadline.longer(keeper.lapsesAt().remaining(), LEAST_WAIT_FOR_A_TURN));
        TaskQueue queue = keeper.hasLease() ? queues.renewals : queues.registrations;
        new Call(queue, () -> keeper.step(endpoint, isReady())).submit();
        return turnBy.remaining();
    }

    /** A Hold whose lease lapses while its call waits for a thread must not go on saying that it is listed. */
    private Duration awaitTurn(Call pending) {
        if (status != Status.LISTED) {
            return Deadline.FOREVER;
        }
        if (!turnBy.hasPassed()) {
            return turnBy.remaining();
        }
        if (pending.takeBack()) {
            keeper.failed(new RegistryException("the registry has yet to answer the calls of other Holds"), true);
        }
        return Deadline.FOREVER;
    }

    private Duration leave(@Nullable Call pending, Deadline deadline) {
        if (pending != null && (restarts == null || !pending.takeBack())) {
            return Deadline.FOREVER;
        }
        if (restarts != null) {
            Tasks.notify(Registrar.Subscription::close, restarts);
            restarts = null;
            if (readiness != null) {
                readiness.stop();
            }
            setStatus(Status.CLOSED);
            keeper.beginWithdrawal();
        }
        if (!keeper.nextStep().hasPassed()) {
            return keeper.nextStep().nextLook();
        }
        keeper.withdrawal()
                .ifPresentOrElse(
                        this::finish,
                        () -> new Call(queues.withdrawals, () -> keeper.withdraw(deadline, withdrawalDelay)).submit());
        return Deadline.FOREVER;
    }

    /** The keeper's turn on one of the registry's threads. Its end wakes the loop. */
    private final class Call extends FutureTask<@Nullable Void> {
        private final TaskQueue queue;

        Call(TaskQueue queue, Runnable work) {
            super(work, null);
            this.queue = queue;
        }

        void submit() {
            call = this;
            queue.execute(this);
        }

        /** False if it has started. */
        boolean takeBack() {
            boolean removed = queue.remove(this);
            if (removed) {
                call = null;
            }
            return removed;
        }

        @Override
        public void run() {
            super.run();
            call = null;
            loop.wake();
        }
    }

    private void post(Runnable event) {
        events.add(event);
        wake();
    }

    private void runEvents() {
        for (Runnable event = events.poll(); event != null; event = events.poll()) {
            event.run();
        }
    }

    private void finish(Withdrawal result) {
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

    private void callSoon() {
        callNow = true;
        wake();
    }

    private void wake() {
        if (started) {
            loop.wake();
        }
    }

    private void setStatus(Status next) {
        try (var held = monitor.enter()) {
            if (status == next || status == Status.CLOSED) {
                return;
            }
            status = next;
        }
        Tasks.notify(onStatus, next);
    }

    private void report(Throwable failure) {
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
            hold.start(registrar, waitForRegistry);
            return hold;
        }
    }
}
