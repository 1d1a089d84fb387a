package dev.muster.discovery.internal.text;

import dev.muster.discovery.internal.concurrent.Deadline;
import java.time.Duration;
import org.slf4j.event.Level;

/** Keeps a warning that any peer can cause from filling the log. */
public final class LogThrottle {
    private static final int WARNINGS_A_MINUTE = 20;

    private Deadline minuteEnds = Deadline.after(Duration.ZERO);
    private int left;

    /** The level of the next line. */
    public synchronized Level level() {
        if (minuteEnds.hasPassed()) {
            minuteEnds = Deadline.after(Duration.ofMinutes(1));
            left = WARNINGS_A_MINUTE;
        }
        if (left == 0) {
            return Level.DEBUG;
        }
        left--;
        return Level.WARN;
    }
}
