package dev.muster.cli;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.Monitor;
import java.time.Duration;
import java.util.function.Consumer;

/** Logs the failures that a command rides out, but not the same one again and again. */
final class ErrorLog implements Consumer<Throwable> {
    private static final Duration QUIET_TIME = Duration.ofMinutes(1);

    private final Consumer<String> log;
    private final Monitor monitor = new Monitor();
    private String last = "";
    private Deadline quietUntil = Deadline.after(Duration.ZERO);

    ErrorLog(Consumer<String> log) {
        this.log = log;
    }

    @Override
    public void accept(Throwable failure) {
        try (var held = monitor.enter()) {
            String line = Advice.explain(failure);
            if (!line.equals(last) || quietUntil.hasPassed()) {
                last = line;
                quietUntil = Deadline.after(QUIET_TIME);
                log.accept(line);
            }
        }
    }
}
