package dev.muster.hub.server.internal;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.Monitor;
import dev.muster.hub.server.internal.callers.CallerSessions;
import dev.muster.hub.server.internal.config.Setting;
import dev.muster.hub.server.internal.config.Settings;
import dev.muster.hub.server.internal.http.EventStreams;
import dev.muster.hub.server.internal.store.ServingClock;
import dev.muster.hub.server.internal.store.TimedStore;
import dev.muster.hub.server.internal.watch.CatalogJson;
import dev.muster.hub.server.spi.Continuity;
import dev.muster.hub.server.spi.HubStore;
import java.time.Duration;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The hub's one timer: it moves the {@link ServingClock}, expires entries and sessions, and notices a store that is not live. */
final class Reaper {
    private static final Logger LOG = LoggerFactory.getLogger(Reaper.class);

    /** Short enough that every registrant goes within a second of its TTL. */
    private static final Duration LONGEST_INTERVAL = Duration.ofMillis(100);

    private final Thread thread =
            Thread.ofPlatform().daemon().name("muster-hub-reaper").unstarted(this::run);
    private final Monitor monitor = new Monitor();
    private final Duration interval;
    private final ServingClock clock;
    private final HubStore store;
    private final TimedStore writes;
    private final CallerSessions sessions;
    private final EventStreams streams;
    private final RecoverySurge surge;

    /** Told at each pass whether this hub is the one to run checks and lift cordons. It does not block. */
    private final Consumer<Boolean> lead;

    private final Runnable onFenced;
    private final Consumer<OutOfMemoryError> onOutOfMemory;
    private boolean stopped;
    private boolean failing;

    Reaper(
            Settings settings,
            ServingClock clock,
            HubStore store,
            TimedStore writes,
            CallerSessions sessions,
            EventStreams streams,
            RecoverySurge surge,
            Consumer<Boolean> lead,
            Runnable onFenced,
            Consumer<OutOfMemoryError> onOutOfMemory) {
        this.onOutOfMemory = onOutOfMemory;
        this.surge = surge;
        this.lead = lead;
        this.streams = streams;
        this.interval = Deadline.shorter(settings.get(Setting.PRUNE_INTERVAL), LONGEST_INTERVAL);
        this.clock = clock;
        this.store = store;
        this.writes = writes;
        this.sessions = sessions;
        this.onFenced = onFenced;
    }

    void start() {
        thread.start();
    }

    void stop(Duration timeout) throws InterruptedException {
        monitor.change(() -> stopped = true);
        if (thread.isAlive() && !thread.join(timeout)) {
            thread.interrupt();
        }
    }

    private void run() {
        try {
            while (!monitor.await(Deadline.after(interval), () -> stopped)) {
                pass();
            }
        } catch (InterruptedException stopping) {
            Thread.currentThread().interrupt();
        } catch (OutOfMemoryError error) {
            onOutOfMemory.accept(error);
        }
    }

    private void pass() {
        try {
            Continuity continuity = store.continuity();
            clock.tick(!surge.tick() && continuity == Continuity.LIVE);
            boolean writable =
                    continuity == Continuity.LIVE && writes.whyUnwritable().isEmpty();
            sessions.tick(writable);
            lead.accept(writable && writes.leads());
            switch (continuity) {
                case LIVE -> store.reap();
                case FENCED -> onFenced.run();
                // Another hub may be taking over, so watchers must not take silence for "no change".
                case DEGRADED, LOST -> streams.endAllWith(CatalogJson.DISCONNECTED);
            }
            failing = false;
        } catch (OutOfMemoryError error) {
            throw error;
        } catch (Throwable failure) {
            if (!failing) {
                LOG.warn("The store failed to expire entries; it will be tried again", failure);
            }
            failing = true;
        }
    }
}
