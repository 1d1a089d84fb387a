package dev.muster.discovery.internal.text;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.MalformedException;
import java.time.Duration;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Durations as people type them. */
public final class Durations {
    private static final Pattern FORM = Pattern.compile("([0-9]{1,9}(?:\\.[0-9]{1,3})?)(ms|s|m|h|d)");

    private Durations() {}

    public static Duration parse(String text) {
        Matcher parts = FORM.matcher(text);
        if (!parts.matches()) {
            throw new MalformedException("write a number and its unit, such as 500ms, 10s, 2m or 1h");
        }
        long unitMillis = switch (requireNonNull(parts.group(2))) {
            case "ms" -> 1;
            case "s" -> 1000;
            case "m" -> 60_000;
            case "h" -> 3_600_000;
            default -> 86_400_000;
        };
        return Duration.ofMillis(Math.round(Double.parseDouble(parts.group(1)) * unitMillis));
    }
}
