package dev.muster.discovery.internal.backend;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.RegistryException;
import dev.muster.discovery.Update;
import dev.muster.discovery.Watcher;
import dev.muster.discovery.internal.concurrent.Backoff;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.Monitor;
import dev.muster.discovery.internal.concurrent.StepLoop;
import dev.muster.discovery.internal.concurrent.TaskQueue;
import dev.muster.discovery.internal.concurrent.Tasks;
import dev.muster.discovery.internal.registry.Feed;
import dev.muster.discovery.internal.registry.RegistryClosed;
import dev.muster.discovery.internal.text.Text;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One backend watch for each service, which all its watchers share, and which is tried again until they have gone. */
final class SharedWatches {
    /** Below the withdrawal delay, so that a caller is back before a provider that left meanwhile has stopped. */
    private static final Duration MAX_RETRY_DELAY = Duration.ofSeconds(1);

    /** A service whose step has waited this long for a thread is behind, and its watchers are told so. */
    private static final Duration MAX_WAIT_FOR_A_TURN = Duration.ofSeconds(2);

    private final Backend backend;

    // Watches that are loading, failing and working each have threads of their own, so that no kind delays another.
    private final TaskQueue starting = new TaskQueue("muster-watch-start", 16);
    private final TaskQueue retrying = new TaskQueue("muster-watch-retry", 16);
    private final TaskQueue running = new TaskQueue("muster-watch", 32);

    private final Monitor monitor = new Monitor();
    private final Map<String, SharedWatch> watches = new HashMap<>();
    private boolean closed;

    SharedWatches(Backend backend) {
        this.backend = backend;
    }

    Watcher watch(String service) {
        try (var held = monitor.enter()) {
            if (closed) {
                throw new RegistryClosed();
            }
            return watches.computeIfAbsent(service, name -> new SharedWatch(name).start())
                    .feed
                    .open();
        }
    }

    void close() {
        monitor.change(() -> {
            closed = true;
            watches.values().forEach(SharedWatch::stop);
            watches.clear();
        });
    }

    private final class SharedWatch implements Backend.Sink {
        private final String service;
        private final Feed feed = new Feed(this::stopIfUnused);
        private final StepLoop loop = new StepLoop(this::execute, this::step);
        private final Backoff backoff = new Backoff();
        private volatile boolean stopped;
        private volatile boolean mustReload;
        private boolean failing;
        private Backend.@Nullable Watch watch;
        private Deadline retryAt = Deadline.after(Duration.ZERO);
        private Deadline steadyAt = retryAt;

        /** The last update published, or null if a partial change or an outage has followed it. */
        private final AtomicReference<@Nullable Update> last = new AtomicReference<>();

        SharedWatch(String service) {
            this.service = service;
        }

        SharedWatch start() {
            loop.wake();
            return this;
        }

        private void stopIfUnused() {
            try (var held = monitor.enter()) {
                if (feed.isUnused() && watches.remove(service, this)) {
                    stop();
                }
            }
        }

        void stop() {
            stopped = true;
            feed.end(new RegistryClosed());
            loop.wake();
        }

        private void execute(Runnable step) {
            if (watch == null) {
                (failing ? retrying : starting).execute(step);
                return;
            }
            Future<?> late = Tasks.onTimer(MAX_WAIT_FOR_A_TURN, this::fellBehind);
            running.execute(() -> {
                late.cancel(false);
                step.run();
            });
        }

        /** Only an answer from the registry ends the outage, and a step may bring none, so the service is read again. */
        private void fellBehind() {
            lostTouch(new RegistryException("the registry has yet to answer the reads of other services"));
            mustReload = true;
            loop.wake();
        }

        private Duration step() {
            if (stopped) {
                closeWatch();
                return Deadline.FOREVER;
            }
            if (mustReload) {
                mustReload = false;
                closeWatch();
                last.set(null);
                return Duration.ZERO;
            }
            if (!retryAt.hasPassed()) {
                return retryAt.remaining();
            }
            try {
                if (watch == null) {
                    steadyAt = Deadline.after(MAX_RETRY_DELAY.multipliedBy(5));
                    watch = backend.follow(service, this, loop::wake);
                }
                Duration pause = watch.step();
                failing = false;
                return pause;
            } catch (RuntimeException | Error e) {
                failing = true;
                closeWatch();
                lostTouch(
                        e instanceof RegistryException known
                                ? known
                                : new RegistryException("the watch failed: " + Text.describe(e), e));
            }
            // A mere read resets nothing, or a server that answers reads and refuses watches would get no pause.
            if (steadyAt.hasPassed()) {
                backoff.reset();
            }
            retryAt = Deadline.after(backoff.next(MAX_RETRY_DELAY));
            return retryAt.remaining();
        }

        private void closeWatch() {
            if (watch != null) {
                Tasks.notify(Backend.Watch::close, watch);
                watch = null;
            }
        }

        private void lostTouch(RegistryException cause) {
            last.set(null);
            feed.markStale(cause);
        }

        @Override
        public void changed(long revision, Collection<Endpoint> put, Collection<String> removed) {
            last.set(null);
            feed.publishChange(revision, put, removed);
        }

        @Override
        public void accept(Update update) {
            Update before = last.getAndSet(update);
            if (before == null || !before.generation().equals(update.generation())) {
                feed.publish(update);
            } else if (!before.endpoints().equals(update.endpoints())) {
                Set<String> departed =
                        before.endpoints().stream().map(Endpoint::id).collect(Collectors.toCollection(HashSet::new));
                update.endpoints().forEach(endpoint -> departed.remove(endpoint.id()));
                feed.publish(update.withDeparted(departed));
            }
        }
    }
}
