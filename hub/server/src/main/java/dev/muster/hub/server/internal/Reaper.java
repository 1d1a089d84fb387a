package dev.muster.hub.server.internal;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.Monitor;
import dev.muster.hub.server.internal.config.Setting;
import dev.muster.hub.server.internal.config.Settings;
import dev.muster.hub.server.internal.directory.Directory;
import dev.muster.hub.server.internal.directory.Sessions;
import dev.muster.hub.server.internal.http.EventStreams;
import dev.muster.hub.server.spi.Continuity;
import dev.muster.hub.server.spi.HubStore;
import java.time.Duration;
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
    private final Sessions sessions;
    private final EventStreams streams;
    private final Rush rush;
    private final Runnable onFenced;
    private boolean stopped;
    private boolean failing;

    Reaper(
            Settings settings,
            ServingClock clock,
            HubStore store,
            Sessions sessions,
            EventStreams streams,
            Rush rush,
            Runnable onFenced) {
        this.rush = rush;
        this.streams = streams;
        this.interval = Deadline.shorter(settings.duration(Setting.PRUNE_INTERVAL_MS), LONGEST_INTERVAL);
        this.clock = clock;
        this.store = store;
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
        }
    }

    private void pass() {
        try {
            Continuity continuity = store.continuity();
            clock.tick(!rush.look() && continuity == Continuity.LIVE);
            sessions.tick(continuity == Continuity.LIVE);
            switch (continuity) {
                case LIVE -> store.reap();
                case FENCED -> onFenced.run();
                // Another hub may be taking over, so watchers must not take silence for "no change".
                case DEGRADED, LOST -> streams.endAllWith(Directory.disconnected());
            }
            failing = false;
        } catch (Throwable failure) {
            if (!failing) {
                LOG.warn("The store failed to expire entries; it will be tried again", failure);
            }
            failing = true;
        }
    }
}
