package dev.muster.discovery.internal.backend;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.RegistryException;
import dev.muster.discovery.Update;
import dev.muster.discovery.Watcher;
import dev.muster.discovery.internal.concurrent.Backoff;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.Monitor;
import dev.muster.discovery.internal.registry.Feed;
import dev.muster.discovery.internal.registry.RegistryClosed;
import dev.muster.discovery.internal.text.Text;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One thread for each watched service, which all its watchers share, and which tries again until they have gone. */
final class Followers {
    /** Below the withdrawal delay, so that a caller is back before a provider that left meanwhile has stopped. */
    private static final Duration MAX_RETRY_DELAY = Duration.ofSeconds(1);

    private final Backend backend;
    private final Monitor monitor = new Monitor();
    private final Map<String, Follower> followers = new HashMap<>();
    private boolean closed;

    Followers(Backend backend) {
        this.backend = backend;
    }

    Watcher watch(String service) {
        try (var held = monitor.enter()) {
            if (closed) {
                throw new RegistryClosed();
            }
            return followers
                    .computeIfAbsent(service, name -> new Follower(name).start())
                    .feed
                    .open();
        }
    }

    void close() {
        monitor.change(() -> {
            closed = true;
            followers.values().forEach(Follower::stop);
            followers.clear();
        });
    }

    private final class Follower implements Backend.Sink {
        private final String service;
        private final Feed feed = new Feed(this::stopIfUnused);
        private final Thread thread = Thread.ofVirtual().name("muster-watch").unstarted(this::run);
        private final Backoff backoff = new Backoff();
        private volatile boolean stopped;

        /** What the feed has, if that came whole and no outage has followed. */
        private final AtomicReference<@Nullable Update> last = new AtomicReference<>();

        Follower(String service) {
            this.service = service;
        }

        Follower start() {
            thread.start();
            return this;
        }

        private void stopIfUnused() {
            try (var held = monitor.enter()) {
                if (feed.isUnused() && followers.remove(service, this)) {
                    stop();
                }
            }
        }

        void stop() {
            stopped = true;
            feed.end(new RegistryClosed());
            thread.interrupt();
        }

        private void run() {
            try {
                while (!stopped) {
                    Deadline steady = Deadline.after(MAX_RETRY_DELAY.multipliedBy(5));
                    try {
                        backend.follow(service, this);
                    } catch (RuntimeException | Error e) {
                        lostTouch(
                                e instanceof RegistryException known
                                        ? known
                                        : new RegistryException("the watch failed: " + Text.describe(e), e));
                    }
                    // Not after each read, or a server that answers reads and refuses watches would be asked without
                    // pause.
                    if (steady.hasPassed()) {
                        backoff.reset();
                    }
                    Thread.sleep(backoff.next(MAX_RETRY_DELAY));
                }
            } catch (InterruptedException stopping) {
                Thread.currentThread().interrupt();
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
