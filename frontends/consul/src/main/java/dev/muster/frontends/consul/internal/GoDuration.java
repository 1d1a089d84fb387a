package dev.muster.frontends.consul.internal;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.text.Text;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads durations as Go writes them, such as {@code 10s}, {@code 1m30s} and {@code 0.5h}. */
final class GoDuration {
    private static final Pattern PART = Pattern.compile("([0-9]{0,19}(?:\\.[0-9]{0,19})?)(ns|us|µs|μs|ms|s|m|h)");
    private static final int MAX_CHARS = 64;

    private GoDuration() {}

    static Duration parse(String text) {
        double nanos = 0;
        Matcher part = PART.matcher(text);
        for (int at = 0; !text.equals("0") && (at == 0 || at < text.length()); at = part.end()) {
            if (text.length() > MAX_CHARS
                    || !part.region(at, text.length()).lookingAt()
                    || part.group(1).replace(".", "").isEmpty()) {
                throw new MalformedException(Text.quote(text) + " is not a duration, such as 10s or 1m30s");
            }
            nanos += Double.parseDouble(part.group(1)) * nanosIn(part.group(2));
        }
        return Duration.ofNanos(Math.round(nanos));
    }

    private static long nanosIn(String unit) {
        return switch (unit) {
            case "h" -> TimeUnit.HOURS.toNanos(1);
            case "m" -> MINUTES.toNanos(1);
            case "s" -> SECONDS.toNanos(1);
            case "ms" -> MILLISECONDS.toNanos(1);
            case "ns" -> 1;
            default -> 1000;
        };
    }
}
