package dev.muster.hub.server.internal.extension;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.HubException;
import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The threads that extensions spawn, which the hub stops. */
public final class BackgroundWork {
    private static final Logger LOG = LoggerFactory.getLogger(BackgroundWork.class);

    private final ExecutorService threads = Executors.newThreadPerTaskExecutor(
            Thread.ofVirtual().name("muster-hub-extension").factory());

    public void spawn(String extension, Runnable task) {
        try {
            threads.execute(() -> {
                try {
                    task.run();
                } catch (Throwable failure) {
                    LOG.error("Background work of the extension {} crashed", extension, failure);
                }
            });
        } catch (RejectedExecutionException e) {
            throw HubException.notReady("the hub is stopping");
        }
    }

    public void stop(Duration timeout) throws InterruptedException {
        threads.shutdownNow();
        if (!threads.awaitTermination(timeout.toNanos(), NANOSECONDS)) {
            LOG.warn("Background work of an extension ignored its interrupt for {}", Text.duration(timeout));
        }
    }
}
