package dev.muster.discovery.internal.registry;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.RegistryException;
import dev.muster.discovery.Update;
import dev.muster.discovery.Watcher;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.Monitor;
import java.time.Duration;
import java.util.Collection;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Fans one service's updates out to its watchers in this process. It gives each watcher the latest update, keeps
 * revisions rising, and knows whether they have all let an endpoint go. It runs {@code onProgress} outside
 * its lock.
 */
public final class Feed {
    private static final int MAX_DEPARTED = 4096;

    private final Monitor monitor = new Monitor();
    private final Set<Reader> readers = new HashSet<>();
    private final Runnable onProgress;
    private @Nullable LatestUpdate latest;
    private @Nullable RegistryException outage;
    private @Nullable RegistryException ended;

    /** Whether the watchers here are done with an endpoint. */
    public enum LetGo {
        NOT_YET,
        YES,
        /** All that report it have let go, but some watcher never reports. */
        UNTRACKED
    }

    /** {@code onProgress} runs when {@link #letGo} or {@link #isUnused} may have changed. It must not block. */
    public Feed(Runnable onProgress) {
        this.onProgress = onProgress;
    }

    public Watcher open() {
        try (var held = monitor.enter()) {
            Reader reader = new Reader();
            reader.unread = latest != null;
            reader.unreportedOutage = outage;
            readers.add(reader);
            return reader;
        }
    }

    public boolean isUnused() {
        try (var held = monitor.enter()) {
            return readers.isEmpty();
        }
    }

    /** Ends any outage and offers the update to every watcher. */
    public void publish(Update update) {
        monitor.change(() -> {
            if (latest == null) {
                latest = new LatestUpdate(update);
            } else {
                latest.replace(update);
            }
            offer(update.departed());
        });
    }

    /** As {@link #publish}, for a change to what was last published. It takes no longer for a large service. */
    public void publishChange(long revision, Collection<Endpoint> put, Collection<String> removed) {
        monitor.change(() -> {
            requireNonNull(latest).change(revision, put, removed);
            offer(removed);
        });
    }

    private void offer(Collection<String> departed) {
        outage = null;
        for (Reader reader : readers) {
            reader.unread = true;
            reader.onNews.run();
            if (reader.departed.size() < MAX_DEPARTED) {
                reader.departed.addAll(departed);
            }
        }
    }

    /** Offers an update that may be behind already. */
    public void publishStale(Update update, RegistryException cause) {
        monitor.change(() -> {
            publish(update);
            markStale(cause);
        });
    }

    public boolean isLoaded() {
        try (var held = monitor.enter()) {
            return latest != null;
        }
    }

    /** The backend has lost touch, and goes on trying. */
    public void markStale(RegistryException cause) {
        monitor.change(() -> {
            if (outage == null) {
                for (Reader reader : readers) {
                    reader.unreportedOutage = cause;
                    reader.onNews.run();
                }
            }
            outage = cause;
        });
    }

    /** The backend will publish no more. */
    public void end(RegistryException cause) {
        monitor.change(() -> {
            ended = cause;
            readers.forEach(reader -> reader.onNews.run());
        });
    }

    /** The revision that watchers get for the last update published. */
    public long revision() {
        try (var held = monitor.enter()) {
            return latest == null ? 0 : latest.revision();
        }
    }

    /** Whether every watcher has acted on {@code revision} and is done with the endpoint {@code id}. */
    public LetGo letGo(long revision, String id) {
        try (var held = monitor.enter()) {
            LetGo answer = LetGo.YES;
            for (Reader reader : readers) {
                if (reader.neverReleases) {
                    answer = LetGo.UNTRACKED;
                } else if (reader.hasRead && (reader.released < revision || reader.stillInUse.contains(id))) {
                    return LetGo.NOT_YET;
                }
            }
            return answer;
        }
    }

    /** A watcher that can say when {@link #next} would not wait, so that no thread need wait in it. */
    public final class Reader implements Watcher {
        private Runnable onNews = () -> {};
        private final Set<String> departed = new HashSet<>();
        private boolean unread;
        private @Nullable RegistryException unreportedOutage;
        private volatile @Nullable RegistryException staleness;
        private boolean hasRead;
        private boolean neverReleases;
        private long released = -1;
        private Set<String> stillInUse = Set.of();

        /** The listener hears of news from now on. It runs under the feed's lock, so it must not block. */
        public void onNews(Runnable listener) {
            monitor.change(() -> onNews = listener);
        }

        @Override
        public Optional<Update> next(Duration timeout) throws InterruptedException {
            if (turnsOutNotToRelease()) {
                onProgress.run();
            }
            try (var held = monitor.enter()) {
                monitor.await(Deadline.after(timeout), () -> hasNews() || ended != null || !readers.contains(this));
                if (ended != null || !readers.contains(this)) {
                    throw ended != null ? ended : new RegistryException("the watcher is closed");
                }
                Optional<Update> taken = take();
                if (hasNews()) {
                    onNews.run();
                }
                return taken;
            }
        }

        private boolean turnsOutNotToRelease() {
            try (var held = monitor.enter()) {
                boolean newly = hasRead && released < 0 && !neverReleases;
                neverReleases |= newly;
                return newly;
            }
        }

        private boolean hasNews() {
            return unread || unreportedOutage != null;
        }

        /** An outage is reported in order: before the update that ended it, and after one that preceded it. */
        private Optional<Update> take() {
            if (unreportedOutage != null && (outage == null || !unread)) {
                staleness = unreportedOutage;
                unreportedOutage = null;
                return Optional.empty();
            }
            if (!unread) {
                return Optional.empty();
            }
            Update update = requireNonNull(latest).get().withDeparted(departed);
            departed.clear();
            unread = false;
            hasRead = true;
            staleness = null;
            return Optional.of(update);
        }

        @Override
        public Optional<RegistryException> staleness() {
            return Optional.ofNullable(staleness);
        }

        @Override
        public void release(Update seen, Set<String> stillInUse) {
            try (var held = monitor.enter()) {
                if (seen.revision() < released) {
                    return;
                }
                this.released = seen.revision();
                this.stillInUse = Set.copyOf(stillInUse);
                neverReleases = false;
            }
            onProgress.run();
        }

        @Override
        public void close() {
            monitor.change(() -> {
                readers.remove(this);
                onNews.run();
            });
            onProgress.run();
        }
    }
}
