package dev.muster.tests.torture.promise;

import static java.util.Objects.requireNonNull;

import dev.muster.tests.torture.history.Event;
import dev.muster.tests.torture.history.History;
import dev.muster.tests.torture.history.Kind;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * Checks the revisions of lookups. A hub may be behind the others, but never behind what it gave before, even in an earlier
 * process. Once it has caught up, it is behind no hub.
 */
final class Revisions {
    private Revisions() {}

    static void check(History history, Verdict verdict) {
        Map<String, Long> lastByHub = new HashMap<>();
        Map<Long, String> lists = new HashMap<>();
        NavigableMap<Long, Long> highestByTime = new TreeMap<>(Map.of(Long.MIN_VALUE, 0L));
        for (Event lookup : history.of(Kind.LOOKUP)) {
            long revision = lookup.number("revision");
            long least = Boolean.parseBoolean(lookup.get("caught_up"))
                    ? requireNonNull(highestByTime.lowerEntry(lookup.from())).getValue()
                    : lastByHub.getOrDefault(lookup.get("hub"), 0L);
            verdict.expect(revision >= least, "the revision was " + least, lookup);
            String first = lists.computeIfAbsent(revision, unseen -> lookup.get("labels"));
            verdict.expect(first.equals(lookup.get("labels")), "this revision listed " + first, lookup);
            lastByHub.put(lookup.get("hub"), revision);
            highestByTime.put(
                    lookup.at(),
                    Math.max(revision, requireNonNull(highestByTime.lastEntry()).getValue()));
        }
    }
}
