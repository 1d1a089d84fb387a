package dev.muster.hub.server.internal.callers;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.LongPredicate;
import java.util.stream.Stream;

/**
 * What one withdrawal does about its service's pollers: it waits for the caches that turn over in time, and names them all.
 *
 * @param endsNanos when the last of those that it waits for has turned over
 * @param names those that it waits for
 * @param allNames every poller, those that it cannot wait for first
 */
record CacheWait(long endsNanos, List<String> names, List<String> allNames, List<String> reasons) {
    static final CacheWait NONE = new CacheWait(Long.MIN_VALUE, List.of(), List.of(), List.of());

    /** So that a cache which ends just at the timeout does not make the withdrawal time out. */
    private static final long MARGIN_NANOS = Duration.ofMillis(250).toNanos();

    /** @param leftAtNanos when the endpoint left the list, after which no read can have shown it */
    static CacheWait of(List<CallersImage.Poller> pollers, WithdrawalRequest request, long leftAtNanos, long nowNanos) {
        if (pollers.isEmpty()) {
            return NONE;
        }
        long timeout = request.timeout().plus(request.extension()).toNanos();
        SortedMap<String, Long> left = new TreeMap<>();
        for (CallersImage.Poller poller : pollers) {
            long turnover = Math.min(poller.readsUntilNanos(), leftAtNanos) + poller.cacheNanos();
            // One name may stand for a watch and a cache, and the wait for the first helps even if the second outlasts
            // it.
            left.merge(poller.name(), turnover - nowNanos, Math::max);
        }
        long wait = pollers.stream()
                .mapToLong(poller -> Math.min(poller.readsUntilNanos(), leftAtNanos) + poller.cacheNanos() - nowNanos)
                .filter(nanos -> nanos <= timeout - MARGIN_NANOS)
                .max()
                .orElse(0);
        List<String> outlasting = named(left, nanos -> nanos > Math.max(0, timeout - MARGIN_NANOS));
        List<String> rest = named(left, nanos -> nanos <= Math.max(0, timeout - MARGIN_NANOS));
        List<String> reasons = new ArrayList<>();
        if (!outlasting.isEmpty()) {
            long longest = Collections.max(left.values());
            reasons.add(Obstacle.subject(outlasting) + " may still call for " + seconds(longest)
                    + " from a cached list, which outlasts the timeout by " + seconds(Math.max(1, longest - timeout))
                    + " (shorten that cache and tell the hub, or raise the timeout)");
        }
        if (!rest.isEmpty()) {
            reasons.add(Obstacle.subject(rest)
                    + " cannot acknowledge a withdrawal, but should have dropped a cached list by now");
        }
        List<String> all = Stream.concat(outlasting.stream(), rest.stream()).toList();
        return new CacheWait(nowNanos + wait, rest.isEmpty() ? all : rest, all, reasons);
    }

    private static List<String> named(SortedMap<String, Long> left, LongPredicate which) {
        return left.entrySet().stream()
                .filter(each -> which.test(each.getValue()))
                .map(Map.Entry::getKey)
                .toList();
    }

    private static String seconds(long nanos) {
        return Math.ceilDiv(nanos, SECONDS.toNanos(1)) + "s";
    }
}
