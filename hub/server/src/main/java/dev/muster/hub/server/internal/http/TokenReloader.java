package dev.muster.hub.server.internal.http;

import dev.muster.hub.server.internal.access.Access;
import java.time.Duration;

/** Keeps the hub's tokens in step with their files, on a thread of its own, so that no request waits for a disk. */
final class TokenReloader {
    private static final Duration INTERVAL = Duration.ofMillis(100);

    private final Access access;
    private final EventStreams streams;
    private final Thread thread = Thread.ofVirtual().name("muster-hub-tokens").unstarted(this::run);

    TokenReloader(Access access, EventStreams streams) {
        this.access = access;
        this.streams = streams;
    }

    /** Reloads before it returns, since a standby may have read its files long ago. */
    void start() {
        if (access.hasTokens()) {
            reload();
            thread.start();
        }
    }

    void stop() {
        thread.interrupt();
    }

    private void run() {
        try {
            while (true) {
                Thread.sleep(INTERVAL);
                reload();
            }
        } catch (InterruptedException stopping) {
            Thread.currentThread().interrupt();
        }
    }

    private void reload() {
        if (access.reloadTokens()) {
            streams.endUnauthorized();
        }
    }
}
