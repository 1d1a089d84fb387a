package dev.muster.discovery;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.StepLoop;
import dev.muster.discovery.internal.concurrent.TaskQueue;
import dev.muster.discovery.internal.concurrent.Tasks;
import dev.muster.discovery.internal.registry.RegistryQueues;
import dev.muster.discovery.internal.registry.RenewalBatcher;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.FutureTask;
import org.jspecify.annotations.Nullable;

/**
 * A {@link Hold}'s background work. Each step runs the application's callbacks, and hands the {@link LeaseKeeper}'s next
 * call to one of the registry's threads when it is due. No step waits for the registry.
 */
final class HoldLoop {
    private static final Duration LEAST_WAIT_FOR_A_TURN = Duration.ofSeconds(1);

    private final Hold hold;
    private final Registrar registrar;
    private final Duration withdrawalDelay;
    private final LeaseKeeper keeper;
    private final @Nullable Readiness readiness;
    private final WarmUp warmUp;
    private final RegistryQueues queues;
    private final StepLoop loop;

    /** The keeper's statuses and failures wait here for a step, so that no callback takes a thread from renewals. */
    private final Queue<Runnable> events = new ConcurrentLinkedQueue<>();

    private volatile boolean started;
    private volatile boolean callNow;
    private volatile @Nullable Thread stepping;
    private volatile @Nullable Call call;
    private Deadline turnBy = Deadline.after(Duration.ZERO);
    private int warmUpStep;
    private boolean withdrawing;
    private Registrar.@Nullable Subscription restarts;

    HoldLoop(
            Hold hold,
            Registrar registrar,
            Duration ttl,
            Duration withdrawalDelay,
            @Nullable Callable<Boolean> check,
            WarmUp warmUp,
            MonotonicClock clock) {
        this.hold = hold;
        this.registrar = registrar;
        this.withdrawalDelay = withdrawalDelay;
        this.warmUp = warmUp;
        warmUpStep = warmUp.step();
        queues = RegistryQueues.of(registrar);
        loop = new StepLoop(Tasks.withCallersClassLoader(queues.holdSteps), this::step);
        keeper = new LeaseKeeper(
                registrar,
                hold.service(),
                ttl,
                clock,
                status -> {
                    if (status == Hold.Status.LISTED) {
                        warmUp.begin();
                    }
                    post(() -> hold.setStatus(status));
                },
                failure -> post(() -> hold.report(failure)));
        readiness = check == null
                ? null
                : new Readiness(check, Lease.renewAfter(ttl), clock, queues.readinessChecks, hold::report);
    }

    Optional<Throwable> refusal() {
        return keeper.refusal();
    }

    Optional<String> cordon() {
        return keeper.cordon();
    }

    /** Has the keeper call the registry without waiting for the next renewal, or begin a withdrawal that was asked for. */
    void callSoon() {
        callNow = true;
        wake();
    }

    /** Whether the caller is one of the Hold's callbacks. */
    boolean isInStep() {
        return Thread.currentThread().equals(stepping);
    }

    void interruptCall() {
        Optional.ofNullable(call).ifPresent(late -> late.cancel(true));
    }

    /** The first status is told on the caller's thread, before the loop runs. */
    void start(boolean waitForRegistry) {
        restarts = registrar.onRestart(this::callSoon);
        try {
            if (readiness != null && !readiness.checkNow()) {
                keeper.setStatus(Hold.Status.NOT_READY);
            } else if (!waitForRegistry) {
                keeper.registerFirst(WarmUp.at(warmUpStep, hold.endpoint()));
            }
        } catch (RuntimeException | Error failure) {
            unsubscribe();
            throw failure;
        }
        runEvents();
        started = true;
        loop.wake();
    }

    private void unsubscribe() {
        if (restarts != null) {
            Tasks.notify(Registrar.Subscription::close, restarts);
        }
    }

    /** Runs the callbacks and decides what comes next. The keeper is left alone while a call has it. */
    private Duration step() {
        stepping = Thread.currentThread();
        try {
            Call pending = call;
            runEvents();
            Deadline deadline = hold.leaveBy();
            return deadline == null
                    ? Deadline.shorter(stepReadiness(), stayListed(pending))
                    : withdraw(pending, deadline);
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
        // A call that outlasted the lease may have renewed it after all.
        hold.setStatus(keeper.status());
        int step = warmUp.step();
        if (!callNow && step == warmUpStep && !keeper.nextStep().hasPassed()) {
            return Deadline.shorter(keeper.nextStep().nextLook(), warmUp.nextLook(step));
        }
        warmUpStep = step;
        callNow = false;
        turnBy = Deadline.after(Deadline.longer(keeper.lapsesAt().remaining(), LEAST_WAIT_FOR_A_TURN));
        Runnable work = () -> keeper.step(WarmUp.at(step, hold.endpoint()), isReady());
        keeper.leaseToRenew(WarmUp.at(step, hold.endpoint()))
                .filter(lease -> isReady())
                .<Call>map(lease -> new BatchedCall(nextQueue(), work, lease))
                .orElseGet(() -> new Call(nextQueue(), work))
                .submit();
        return turnBy.remaining();
    }

    /** A Hold that keeps failing leaves the renewals' threads to the others once its lease has lapsed. */
    private TaskQueue nextQueue() {
        if (!keeper.hasLiveLease()) {
            return queues.registrations;
        }
        return isReady() ? queues.renewals : queues.withdrawals;
    }

    /** A Hold whose lease lapses while its call waits for a thread or an answer must not go on saying that it is listed. */
    private Duration awaitTurn(Call pending) {
        if (hold.status() != Hold.Status.LISTED && hold.status() != Hold.Status.CORDONED) {
            return Deadline.FOREVER;
        }
        if (!turnBy.hasPassed()) {
            return turnBy.remaining();
        }
        if (pending.takeBack()) {
            keeper.failed(new RegistryException("the registry has yet to answer the calls of other Holds"), true);
        } else if (keeper.lapsesAt().hasPassed()) {
            hold.setStatus(Hold.Status.LOST);
            hold.report(new RegistryException("the registry did not answer before the lease lapsed"));
        } else {
            return keeper.lapsesAt().nextLook();
        }
        return Deadline.FOREVER;
    }

    private Duration withdraw(@Nullable Call pending, Deadline deadline) {
        if (pending != null && (withdrawing || !pending.takeBack())) {
            return Deadline.FOREVER;
        }
        if (!withdrawing) {
            withdrawing = true;
            unsubscribe();
            if (readiness != null) {
                readiness.stop();
            }
            hold.setStatus(Hold.Status.CLOSED);
            keeper.beginWithdrawal();
        }
        if (!keeper.nextStep().hasPassed()) {
            return keeper.nextStep().nextLook();
        }
        keeper.withdrawal()
                .ifPresentOrElse(
                        hold::finish,
                        () -> new Call(queues.withdrawals, () -> keeper.withdraw(deadline, withdrawalDelay)).submit());
        return Deadline.FOREVER;
    }

    /** The keeper's turn on one of the registry's threads. Its end wakes the loop. */
    private class Call extends FutureTask<@Nullable Void> {
        final TaskQueue queue;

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
            boolean removed = dequeue();
            if (removed) {
                call = null;
            }
            return removed;
        }

        boolean dequeue() {
            return queue.remove(this);
        }

        @Override
        public void run() {
            super.run();
            end();
        }

        final void end() {
            call = null;
            loop.wake();
        }
    }

    /** A renewal that may share a request with others. It takes a thread only if that does not renew it. */
    private final class BatchedCall extends Call implements RenewalBatcher.Renewal {
        private final Lease lease;

        BatchedCall(TaskQueue queue, Runnable work, Lease lease) {
            super(queue, work);
            this.lease = lease;
        }

        @Override
        void submit() {
            call = this;
            queues.batches.add(this);
        }

        @Override
        boolean dequeue() {
            return queues.batches.remove(this) || super.dequeue();
        }

        @Override
        public Set<Lease> renewTogether(List<Lease> leases) {
            return LeaseKeeper.renewWithinTtl(lease, () -> registrar.renewTogether(leases));
        }

        @Override
        public Lease lease() {
            return lease;
        }

        @Override
        public void renewed() {
            keeper.renewed(lease);
            end();
        }

        @Override
        public void failed(RegistryException failure) {
            keeper.failed(failure, true);
            end();
        }

        @Override
        public void sendAlone() {
            queue.execute(this);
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

    private void wake() {
        if (started) {
            loop.wake();
        }
    }
}
