package dev.muster.hub.protocol;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.text.Text;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How the hub checks a static endpoint. It is listed from its first pass, and then by the thresholds. Immutable. */
public final class Check {
    private static final String TCP = "tcp";

    private final String target;
    private final Duration interval;
    private final Duration timeout;
    private final int failures;
    private final int successes;
    private final boolean insecure;

    private Check(String target, Duration interval, Duration timeout, int failures, int successes, boolean insecure) {
        this.target = target;
        this.interval = interval;
        this.timeout = timeout;
        this.failures = failures;
        this.successes = successes;
        this.insecure = insecure;
    }

    /** Passes while the endpoint's port accepts connections. */
    public static Check tcp() {
        return of(TCP);
    }

    /** Either {@code tcp}, or an HTTP or HTTPS URL on the endpoint's own host, whose GET must answer 2xx. */
    public static Check of(String target) {
        if (target.length() > 2048) {
            throw new MalformedException("a check's URL has up to 2048 characters");
        }
        return new Check(
                target.equalsIgnoreCase(TCP) ? TCP : target, Duration.ofSeconds(5), Duration.ofSeconds(2), 3, 2, false);
    }

    /** The pause between tries, from 100 ms to an hour; 5 s by default. */
    public Check withInterval(Duration interval) {
        checkRange("interval", interval, Duration.ofMillis(100), Duration.ofHours(1));
        return new Check(target, interval, timeout, failures, successes, insecure);
    }

    /** The longest wait for one try, from 10 ms to 30 s; 2 s by default. */
    public Check withTimeout(Duration timeout) {
        checkRange("timeout", timeout, Duration.ofMillis(10), Duration.ofSeconds(30));
        return new Check(target, interval, timeout, failures, successes, insecure);
    }

    private static void checkRange(String name, Duration value, Duration min, Duration max) {
        if (value.compareTo(min) < 0 || value.compareTo(max) > 0) {
            throw new MalformedException(
                    "a check's " + name + " must be from " + Text.duration(min) + " to " + Text.duration(max));
        }
    }

    /** How many failures in a row unlist the endpoint, and how many passes list it again; 3 and 2 by default. */
    public Check withThresholds(int failures, int successes) {
        if (Math.min(failures, successes) < 1 || Math.max(failures, successes) > 100) {
            throw new MalformedException("a check's failures and successes must each be from 1 to 100");
        }
        return new Check(target, interval, timeout, failures, successes, insecure);
    }

    /** Whether to accept any certificate. By default the hub trusts the JDK's authorities, or its {@code check_ca_file}. */
    public Check withInsecure(boolean insecure) {
        return new Check(target, interval, timeout, failures, successes, insecure);
    }

    /** Either {@code tcp} or the URL. */
    public String target() {
        return target;
    }

    public boolean isTcp() {
        return target.equals(TCP);
    }

    public Duration interval() {
        return interval;
    }

    public Duration timeout() {
        return timeout;
    }

    public int failures() {
        return failures;
    }

    public int successes() {
        return successes;
    }

    public boolean isInsecure() {
        return insecure;
    }

    private List<Object> fields() {
        return List.of(target, interval, timeout, failures, successes, insecure);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Check that && fields().equals(that.fields());
    }

    @Override
    public int hashCode() {
        return fields().hashCode();
    }

    /** Leaves out a URL's login and query, which may be secret. */
    @Override
    public String toString() {
        return target.replaceFirst("(?s)[?#].*", "").replaceFirst("(?s)//[^/]*@", "//");
    }
}
