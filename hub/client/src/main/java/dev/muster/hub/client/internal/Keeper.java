package dev.muster.hub.client.internal;

import dev.muster.discovery.RegistryException;
import dev.muster.discovery.internal.concurrent.Backoff;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.Monitor;
import dev.muster.discovery.internal.text.Text;
import java.time.Duration;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs a renewal in the background: when it is due, when nudged, and soon again after a failure. */
final class Keeper {
    private static final Logger LOG = LoggerFactory.getLogger(Keeper.class);
    private static final Duration MAX_RETRY_DELAY = Duration.ofSeconds(5);

    private final Runnable renewal;
    private final Supplier<Duration> period;
    private final Thread thread = Thread.ofVirtual().name("muster-peer").unstarted(this::run);
    private final Monitor monitor = new Monitor();
    private volatile boolean stopped;
    private boolean nudged;

    Keeper(Runnable renewal, Supplier<Duration> period) {
        this.renewal = renewal;
        this.period = period;
    }

    /** Harmless when repeated. */
    void start() {
        monitor.change(() -> {
            if (thread.getState() == Thread.State.NEW) {
                thread.start();
            }
        });
    }

    void nudge() {
        monitor.change(() -> nudged = true);
    }

    void stop() {
        monitor.change(() -> stopped = true);
        thread.interrupt();
    }

    private void run() {
        Backoff backoff = new Backoff();
        boolean failing = false;
        try {
            while (awaitTurn(failing ? backoff.next(Deadline.shorter(period.get(), MAX_RETRY_DELAY)) : period.get())) {
                try {
                    renewal.run();
                    backoff.reset();
                    failing = false;
                } catch (RegistryException e) {
                    if (!stopped && !failing) {
                        LOG.warn("Keeping the peer registered, and will go on trying: {}", Text.describe(e));
                    }
                    failing = true;
                }
            }
        } catch (InterruptedException stopping) {
            Thread.currentThread().interrupt();
        }
    }

    private boolean awaitTurn(Duration delay) throws InterruptedException {
        try (var held = monitor.enter()) {
            monitor.await(Deadline.after(delay), () -> nudged || stopped);
            nudged = false;
            return !stopped;
        }
    }
}
