package dev.muster.discovery;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.Monitor;
import dev.muster.discovery.internal.concurrent.StepLoop;
import dev.muster.discovery.internal.concurrent.TaskQueue;
import dev.muster.discovery.internal.concurrent.Tasks;
import dev.muster.discovery.internal.text.Text;
import dev.muster.discovery.spi.ViewCache;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One {@link View}'s use of a {@link ViewCache}: it saves lists in the background, and says when to start from the last. */
final class CachedList {
    private static final Logger LOG = LoggerFactory.getLogger(View.class);

    /**
     * A cached list may name servers that have gone, so the registry gets its chance first. Its client may be about to try
     * another of its hosts, so a first failure does not end the wait at once.
     */
    private static final Duration WAIT_AFTER_FAILURE = Duration.ofMillis(500);

    private static final Duration WAIT_IN_SILENCE = Duration.ofSeconds(3);
    private static final Duration BETWEEN_WRITES = Duration.ofMillis(200);
    private static final TaskQueue WRITES = new TaskQueue("muster-cache", 8);

    private final ViewCache cache;
    private final String service;
    private final AtomicReference<@Nullable Update> unsaved = new AtomicReference<>();
    private final StepLoop writer = new StepLoop(WRITES, this::step);
    private final Monitor writing = new Monitor();
    private volatile Deadline readAt = Deadline.after(WAIT_IN_SILENCE);
    private Deadline nextWrite = Deadline.after(Duration.ZERO);
    private boolean failing;

    CachedList(ViewCache cache, String service) {
        this.cache = cache;
        this.service = service;
    }

    void registryFailed() {
        readAt = Deadline.after(Deadline.shorter(readAt.remaining(), WAIT_AFTER_FAILURE));
    }

    /** When a View that still has no list should {@link #read}. */
    Deadline readAt() {
        return readAt;
    }

    Optional<Update> read(Consumer<? super Throwable> report) {
        try {
            return cache.read(service);
        } catch (RegistryException unusable) {
            Tasks.notify(report, unusable);
            return Optional.empty();
        }
    }

    /** Does not block. */
    void saveSoon(Update list) {
        unsaved.set(list);
        writer.wake();
    }

    private Duration step() {
        if (!nextWrite.hasPassed()) {
            return nextWrite.remaining();
        }
        flush();
        nextWrite = Deadline.after(BETWEEN_WRITES);
        return Deadline.FOREVER;
    }

    /** Only the first of a run of failures is logged. */
    void flush() {
        try (var held = writing.enter()) {
            Update list = unsaved.getAndSet(null);
            try {
                if (list != null) {
                    cache.write(service, list);
                    failing = false;
                }
            } catch (RegistryException e) {
                if (!failing) {
                    LOG.warn("Following {}: {}", service, Text.describe(e));
                }
                failing = true;
            }
        }
    }
}
