package dev.muster.tests.torture;

import dev.muster.tests.torture.history.History;
import dev.muster.tests.torture.history.Kind;
import dev.muster.tests.torture.promise.Promise;
import dev.muster.tests.torture.promise.Verdict;
import dev.muster.tests.torture.promise.Withdrawals;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** What one run came to. */
record Summary(List<String> activity, Counts counts, List<Verdict> verdicts) {
    /** How much was put to the test. They add up over runs. */
    record Counts(long confirmed, long unconfirmed, long timedOut, long unknown, Withdrawals.Coverage picks) {
        static final Counts NONE = new Counts(0, 0, 0, 0, new Withdrawals.Coverage(0, 0, 0));

        Counts plus(Counts other) {
            return new Counts(
                    confirmed + other.confirmed,
                    unconfirmed + other.unconfirmed,
                    timedOut + other.timedOut,
                    unknown + other.unknown,
                    new Withdrawals.Coverage(
                            picks.checked() + other.picks.checked(),
                            picks.awaited() + other.picks.awaited(),
                            picks.excused() + other.picks.excused()));
        }

        @Override
        public String toString() {
            return "%d confirmed, %d unconfirmed, %d timed out, %d unknown; %d picks checked, %d awaited, %d excused"
                    .formatted(
                            confirmed,
                            unconfirmed,
                            timedOut,
                            unknown,
                            picks.checked(),
                            picks.awaited(),
                            picks.excused());
        }
    }

    static Summary of(History history) {
        Map<String, Long> outcomes = count(history, Kind.WITHDRAWAL, "outcome");
        return new Summary(
                List.of(
                        "Faults: " + count(history, Kind.FAULT, "fault"),
                        "Calls: " + count(history, Kind.ANSWER, "outcome"),
                        "Writes, by whether they were acknowledged: " + count(history, Kind.WRITE, "acknowledged"),
                        "Hubs that served: "
                                + history.of(Kind.SERVING).stream()
                                        .filter(serving -> serving.role().equals("hub"))
                                        .count()),
                new Counts(
                        outcomes.getOrDefault("CONFIRMED", 0L),
                        outcomes.getOrDefault("UNCONFIRMED", 0L),
                        outcomes.getOrDefault("TIMED_OUT", 0L),
                        outcomes.getOrDefault("UNKNOWN", 0L),
                        Withdrawals.coverage(history)),
                Promise.on(history.store()).stream()
                        .map(promise -> promise.judge(history))
                        .toList());
    }

    private static Map<String, Long> count(History history, Kind kind, String fact) {
        return history.of(kind).stream()
                .collect(Collectors.groupingBy(event -> event.get(fact), TreeMap::new, Collectors.counting()));
    }

    /** The verdicts on promises that were broken or untested. */
    List<Verdict> failures() {
        return verdicts.stream().filter(verdict -> !verdict.holds()).toList();
    }

    List<String> lines() {
        List<String> lines = new ArrayList<>(activity);
        lines.add("Withdrawals: " + counts);
        verdicts.forEach(verdict -> lines.add(verdict.toString()));
        return lines;
    }
}
