package dev.muster.cli.health;

import dev.muster.discovery.MonotonicClock;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.Monitor;
import java.time.Duration;
import java.util.function.Consumer;

/** Says why a check fails, at first and whenever the reason changes, in a bounded number of lines. Thread-safe. */
final class ReasonLog {
    static final int LINES_PER_WINDOW = 10;
    static final Duration WINDOW = Duration.ofMinutes(1);

    private final Consumer<String> log;
    private final MonotonicClock clock;
    private final Monitor monitor = new Monitor();
    private Deadline windowEnd;
    private int lines;
    private String told = "";

    ReasonLog(Consumer<String> log, MonotonicClock clock) {
        this.log = log;
        this.clock = clock;
        windowEnd = Deadline.after(WINDOW, clock);
    }

    void passed() {
        monitor.change(() -> told = "");
    }

    /** A reason that finds no room is told in the next window, if it still holds. */
    void failed(String reason) {
        try (var held = monitor.enter()) {
            if (windowEnd.hasPassed()) {
                windowEnd = Deadline.after(WINDOW, clock);
                lines = 0;
            }
            if (!reason.equals(told) && lines < LINES_PER_WINDOW) {
                lines++;
                told = reason;
                log.accept(reason);
            }
        }
    }
}
