package dev.muster.node.runtime.internal;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The one thread that checks a node's deadlines, so that no call or stream pays for a timer. Its tasks must not block. */
public final class Sweeper {
    private static final Duration INTERVAL = Duration.ofMillis(20);

    private final Thread thread = new IoThread(() -> IoThread.keepRunning(this::run), "muster-sweeper");
    private final List<Task> tasks = new ArrayList<>();

    private record Task(long sweepsApart, Runnable action) {}

    /** Adds tasks, before the start. The interval is a multiple of 20 ms. */
    public void every(Duration interval, Runnable... actions) {
        Stream.of(actions).forEach(action -> tasks.add(new Task(interval.dividedBy(INTERVAL), action)));
    }

    public void start() {
        thread.start();
    }

    public void stop() {
        thread.interrupt();
    }

    private void run() {
        try {
            for (long sweeps = 1; ; sweeps++) {
                Thread.sleep(INTERVAL);
                for (Task task : tasks) {
                    if (sweeps % task.sweepsApart() == 0) {
                        IoThread.guard(task.action());
                    }
                }
            }
        } catch (InterruptedException stopped) {
            Thread.currentThread().interrupt();
        }
    }
}
