package dev.muster.cli.wrapper;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.muster.cli.wrapper.Supervision.Effect;
import dev.muster.cli.wrapper.Supervision.Event;
import dev.muster.discovery.MonotonicClock;
import dev.muster.discovery.internal.text.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Runs a command once, and carries out what {@link Supervision} decides. */
public final class Supervisor {
    private static final int MAX_EVENTS = 4096;
    private static final long TICK_MILLIS = 50;

    /** Each tick lists the machine's processes. At rest that only keeps the record of sessions fresh. */
    private static final long TICK_AT_REST_MILLIS = 5000;

    private final Registration registration;
    private final StopPolicy policy;
    private final Consumer<String> log;
    private final Optional<Launcher> launcher = Launcher.find();
    private final BlockingQueue<Event> events = new ArrayBlockingQueue<>(MAX_EVENTS);
    private final CompletableFuture<Integer> firstStop = new CompletableFuture<>();
    private final CompletableFuture<Boolean> withdraw = new CompletableFuture<>();
    private volatile boolean started;
    private volatile @Nullable RuntimeException failure;

    /** Starts to take signals. {@code jvmStops} tells of a SIGTERM that was sent to the JVM itself. */
    public Supervisor(
            Registration registration, StopPolicy policy, CompletableFuture<?> jvmStops, Consumer<String> log) {
        this.registration = registration;
        this.policy = policy;
        this.log = log;
        launcher.ifPresent(parent -> parent.onSignal(this::signalled));
        var unused = jvmStops.thenRun(() -> signalled(Signals.TERM));
    }

    private void signalled(int signal) {
        boolean stops = policy.stopsOn(signal);
        if (stops) {
            firstStop.complete(signal);
        }
        // A server that has yet to start has nothing to reload.
        if (stops || started) {
            post(new Event.Signalled(signal));
        }
    }

    /**
     * Returns the command's exit status, once all of its processes have ended.
     *
     * @throws RuntimeException if the endpoint cannot be listed; no process is left then either
     */
    public int run(List<byte[]> command) throws InterruptedException {
        Processes processes = new Processes();
        Optional<Launcher.State> leftOver = launcher.flatMap(Launcher::leftOver);
        if (leftOver.isPresent()) {
            finish(leftOver.get(), processes);
            return 0;
        }
        Spawner spawner = new Spawner(launcher.map(Launcher::inheritance).orElseGet(Launcher::jvmsOwn));
        processes.adoptOrphans();
        if (firstStop.isDone()) {
            return Signals.status(firstStop.join());
        }
        int main;
        try {
            started = true;
            main = spawner.spawn(command);
        } catch (Spawner.CannotRun e) {
            log.accept("cannot run " + Text.escape(new String(command.getFirst(), UTF_8)) + ": " + e.getMessage());
            return e.status;
        }
        processes.follow(Set.of(main));
        save(false, processes.sessions());
        processes.reap((pid, status) -> post(new Event.Exited(pid, status)), () -> post(new Event.Tick()));
        hold();
        int status = supervise(main, processes);
        RuntimeException unlistable = failure;
        if (unlistable != null) {
            throw unlistable;
        }
        return status;
    }

    /** Stops what a JVM that died has left. Only its holder can withdraw an entry, so this one registers in its place first. */
    private void finish(Launcher.State state, Processes processes) throws InterruptedException {
        processes.follow(state.sessions());
        if (state.withdrawn()) {
            post(new Event.Unlisted());
        } else {
            post(new Event.Signalled(Signals.TERM));
            withdraw.complete(true);
            hold();
        }
        supervise(Supervision.NO_PROCESS, processes);
        RuntimeException unlistable = failure;
        if (unlistable != null) {
            log.accept("could not withdraw: " + Text.describe(unlistable));
        }
    }

    private void hold() {
        AtomicBoolean ready = new AtomicBoolean();
        Thread.ofVirtual().name("muster-registration").start(() -> {
            try {
                registration.holdUntil(withdraw, () -> {
                    // Ready allows a new main process to take over, which only Linux lets this JVM wait for.
                    if (Libc.LINUX && !ready.getAndSet(true)) {
                        post(new Event.Ready());
                    }
                });
            } catch (RuntimeException e) {
                failure = e;
            } finally {
                post(new Event.Unlisted());
            }
        });
    }

    private int supervise(int main, Processes processes) throws InterruptedException {
        Supervision supervision = new Supervision(main, policy, MonotonicClock.system());
        while (true) {
            List<Event> batch = new ArrayList<>();
            Event first = events.poll(supervision.isAtRest() ? TICK_AT_REST_MILLIS : TICK_MILLIS, MILLISECONDS);
            if (first != null) {
                batch.add(first);
            }
            events.drainTo(batch);
            batch.add(new Event.Tick());
            ProcessTree tree = processes.scan();
            for (Event event : batch) {
                for (Effect effect : supervision.step(event, tree)) {
                    switch (effect) {
                        case Effect.Withdraw start -> withdraw.complete(true);
                        case Effect.Check check ->
                            Thread.ofVirtual()
                                    .name("muster-check")
                                    .start(() -> post(new Event.Checked(registration.answers())));
                        case Effect.Signal(int pid, int signal) -> processes.signal(pid, signal);
                        case Effect.SignalAll(int signal) -> processes.signalAll(signal);
                        case Effect.Log(String line) -> log.accept(line);
                        case Effect.Exit(int status) -> {
                            save(true, Set.of());
                            return status;
                        }
                    }
                }
            }
            save(supervision.isWithdrawn(), processes.sessions());
        }
    }

    private void save(boolean withdrawn, Set<Integer> sessions) {
        launcher.ifPresent(parent -> parent.save(new Launcher.State(withdrawn, sessions)));
    }

    private void post(Event event) {
        try {
            events.put(event);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
