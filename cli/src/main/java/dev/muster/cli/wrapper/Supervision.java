package dev.muster.cli.wrapper;

import dev.muster.discovery.MonotonicClock;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.text.Text;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Decides what happens to a running command. Whatever ends it, the order is the same: withdraw, ask every process to stop, wait
 * for them all, and kill what is left at the timeout. It does no I/O, and has one thread.
 */
final class Supervision {
    /** Stands for the main process once it has ended, or where it is another JVM's child. */
    static final int NO_PROCESS = 0;

    /** How long a new main process has until it must answer. */
    static final Duration HANDOVER = Duration.ofSeconds(5);

    /** One stop often arrives twice, as when it is sent to the wrapper and then to its group. */
    static final Duration SAME_STOP = Duration.ofSeconds(1);

    /** A process outlasts SIGKILL if it is stuck in the kernel, or belongs to another user. */
    static final Duration KILL_TIMEOUT = Duration.ofSeconds(3);

    sealed interface Event {
        record Signalled(int signal) implements Event {}

        record Exited(int pid, int status) implements Event {}

        /** The server has passed its check for the first time. */
        record Ready() implements Event {}

        /** The answer to {@link Effect.Check}. */
        record Checked(boolean passed) implements Event {}

        /** The endpoint is withdrawn, or cannot be listed at all. */
        record Unlisted() implements Event {}

        record Tick() implements Event {}
    }

    sealed interface Effect {
        record Withdraw() implements Effect {}

        record Check() implements Effect {}

        record Signal(int pid, int signal) implements Effect {}

        record SignalAll(int signal) implements Effect {}

        record Log(String line) implements Effect {}

        record Exit(int status) implements Effect {}
    }

    private enum Phase {
        RUNNING,
        WITHDRAWING,
        STOPPING,
        KILLING
    }

    private final StopPolicy policy;
    private final MonotonicClock clock;
    private final List<Effect> effects = new ArrayList<>();
    private Phase phase = Phase.RUNNING;
    private int main;
    private int status = 1;
    private int stopSignal;

    /** The processes that there were when the server first answered, or last changed its main process. */
    private @Nullable Set<Integer> established;

    /** The processes that are being stopped. One that starts meanwhile may be part of the stop, so it waits for these. */
    private Set<Integer> stopping = Set.of();

    private final Set<Integer> terminated = new HashSet<>();

    private @Nullable Deadline checkAt;
    private @Nullable Deadline sameStopUntil;

    /** When SIGTERM goes to the processes that nothing else has stopped. */
    private Deadline terminateAt;

    private Deadline phaseEnd;

    Supervision(int main, StopPolicy policy, MonotonicClock clock) {
        this.main = main;
        this.policy = policy;
        this.clock = clock;
        stopSignal = policy.signal();
        terminateAt = after(Deadline.FOREVER);
        phaseEnd = terminateAt;
    }

    /** Whether only an event can change anything, so that ticks may be rare. */
    boolean isAtRest() {
        return phase == Phase.RUNNING && checkAt == null;
    }

    boolean isWithdrawn() {
        return phase == Phase.STOPPING || phase == Phase.KILLING;
    }

    /** Takes an event, and the tree as it was at some time after it. */
    List<Effect> step(Event event, ProcessTree tree) {
        effects.clear();
        switch (event) {
            case Event.Signalled(int signal) -> signalled(signal, tree);
            case Event.Exited(int pid, int exitStatus) -> exited(pid, exitStatus, tree);
            case Event.Ready ready -> established = tree.pids();
            case Event.Checked(boolean passed) -> checked(passed, tree);
            case Event.Unlisted unlisted -> stop(tree);
            case Event.Tick tick -> tick(tree);
        }
        return List.copyOf(effects);
    }

    private void signalled(int signal, ProcessTree tree) {
        if (!policy.stopsOn(signal)) {
            passOn(signal, tree);
        } else if (sameStopUntil == null) {
            sameStopUntil = after(SAME_STOP);
            if (!isWithdrawn()) {
                stopSignal = policy.signalAfter(signal);
                withdraw();
            }
        } else if (sameStopUntil.hasPassed()) {
            sameStopUntil = after(SAME_STOP);
            if (isWithdrawn()) {
                effects.add(new Effect.SignalAll(signal));
            } else {
                effects.add(new Effect.Log("still withdrawing; the command is stopped after that"));
            }
        }
    }

    private void exited(int pid, int exitStatus, ProcessTree tree) {
        if (pid != main) {
            return;
        }
        status = exitStatus;
        Optional<Integer> successor = phase == Phase.RUNNING && exitStatus == 0 && established != null
                ? tree.newOrphan(established)
                : Optional.empty();
        main = successor.orElse(NO_PROCESS);
        if (successor.isPresent()) {
            checkAt = after(HANDOVER);
        } else {
            withdraw();
        }
    }

    /** What the old main process left is its successor if the server still answers, and otherwise only a leftover. */
    private void checked(boolean passed, ProcessTree tree) {
        if (phase != Phase.RUNNING || checkAt != null) {
            return;
        }
        if (passed) {
            established = tree.pids();
            effects.add(new Effect.Log("process " + main + " has taken over as the server"));
        } else {
            main = NO_PROCESS;
            withdraw();
        }
    }

    private void withdraw() {
        if (phase == Phase.RUNNING) {
            phase = Phase.WITHDRAWING;
            effects.add(new Effect.Withdraw());
        }
    }

    private void stop(ProcessTree tree) {
        phase = Phase.STOPPING;
        phaseEnd = after(policy.timeout());
        terminateAt = after(policy.timeout().dividedBy(3).multipliedBy(2));
        if (stopSignal != Signals.TERM) {
            passOn(stopSignal, tree);
        } else {
            terminate(tree);
        }
    }

    private void tick(ProcessTree tree) {
        if (phase == Phase.RUNNING && checkAt != null && checkAt.hasPassed()) {
            checkAt = null;
            effects.add(new Effect.Check());
        } else if (isWithdrawn() && tree.ended() && main == NO_PROCESS) {
            effects.add(new Effect.Exit(status));
        } else if (phase == Phase.STOPPING && phaseEnd.hasPassed()) {
            phase = Phase.KILLING;
            phaseEnd = after(KILL_TIMEOUT);
            effects.add(new Effect.Log(
                    "the command has not stopped within " + Text.duration(policy.timeout()) + "; killing it"));
            effects.add(new Effect.SignalAll(Signals.KILL));
        } else if (phase == Phase.STOPPING && isTimeToTerminate()) {
            terminate(tree);
        } else if (phase == Phase.KILLING && phaseEnd.hasPassed()) {
            effects.add(new Effect.Log("these processes cannot be killed: " + tree.pids()));
            effects.add(new Effect.Exit(1));
        } else if (phase == Phase.KILLING) {
            effects.add(new Effect.SignalAll(Signals.KILL));
        }
    }

    /** A server may not stop on another signal at all, as a JVM does not on SIGQUIT. */
    private boolean isTimeToTerminate() {
        return stopSignal == Signals.TERM || main == NO_PROCESS || terminateAt.hasPassed();
    }

    /** Sends no process SIGTERM twice, and leaves a master time to stop its workers in its own way. */
    private void terminate(ProcessTree tree) {
        if (tree.members().isEmpty() && terminated.isEmpty()) {
            // Where processes cannot be listed, the command's group can still be signalled.
            terminated.add(main);
            effects.add(new Effect.SignalAll(Signals.TERM));
        }
        if (Collections.disjoint(stopping, tree.pids())) {
            stopping = tree.pids();
        }
        for (int pid : terminateAt.hasPassed() ? tree.pids() : tree.unmanaged()) {
            if (stopping.contains(pid) && terminated.add(pid)) {
                effects.add(new Effect.Signal(pid, Signals.TERM));
                // A suspended process acts on SIGTERM only once it runs again.
                effects.add(new Effect.Signal(pid, Signals.CONT));
            }
        }
    }

    private void passOn(int signal, ProcessTree tree) {
        tree.recipients(main, signal).stream()
                .filter(pid -> pid != NO_PROCESS)
                .forEach(pid -> effects.add(new Effect.Signal(pid, signal)));
    }

    private Deadline after(Duration duration) {
        return Deadline.after(duration, clock);
    }
}
