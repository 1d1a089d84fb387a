package dev.muster.tests.torture.promise;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.muster.tests.torture.history.Event;
import dev.muster.tests.torture.history.History;
import dev.muster.tests.torture.history.Kind;
import dev.muster.tests.torture.history.Services;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Checks what each caller was told against what the providers ran. */
final class Calls {
    /** A lost connection may be noticed only when it is next used, and then takes up to 2 s to settle. */
    private static final long AFTERMATH_NANOS = SECONDS.toNanos(3);

    /** The faults that touch a node or its connections. Any other, SIGTERM included, must leave no call in doubt. */
    private static final Set<String> HARSH = Set.of("KILL", "PAUSE", "CUT_NODE");

    private Calls() {}

    static void check(History history, Verdict verdict) {
        Map<String, List<Event>> runs = byCall(history, Kind.RAN);
        Map<String, List<Event>> answers = byCall(history, Kind.ANSWER);
        List<Event> harsh = history.of(Kind.FAULT).stream()
                .filter(fault -> HARSH.contains(fault.get("fault")))
                .toList();
        Map<String, Long> firstLists = history.of(Kind.VIEW).stream()
                .filter(view -> view.get("service").equals(Services.NODES)
                        && !view.labels("labels").isEmpty())
                .collect(Collectors.toMap(Event::by, Event::at, Math::min));
        for (Event call : history.of(Kind.CALL)) {
            List<Event> ran = runs.getOrDefault(call.get("call"), List.of());
            List<Event> answered = answers.getOrDefault(call.get("call"), List.of());
            if (ran.size() > 1) {
                verdict.expect(false, "it ran twice", ran.getLast());
            } else if (answered.isEmpty()) {
                verdict.expect(wasKilled(call.by(), harsh), "it never ended", call);
            } else {
                Event answer = answered.getFirst();
                switch (answer.get("outcome")) {
                    case "ANSWERED" -> verdict.expect(!ran.isEmpty(), "it never ran", answer);
                    case "NOT_RUN" -> verdict.expect(ran.isEmpty(), "it did run", answer);
                    case "UNKNOWN" ->
                        verdict.expect(
                                harsh.stream().anyMatch(fault -> explains(fault, call, ran, answer))
                                        || leftLate(call, answer, firstLists),
                                "no fault struck either end",
                                answer);
                    default -> verdict.expect(false, "no handler gives this", answer);
                }
            }
        }
    }

    private static boolean wasKilled(String caller, List<Event> faults) {
        return faults.stream()
                .anyMatch(fault ->
                        fault.get("fault").equals("KILL") && fault.get("target").equals(caller));
    }

    private static boolean explains(Event fault, Event call, List<Event> ran, Event answer) {
        String target = fault.get("target");
        boolean atAnEnd = target.equals(call.by())
                || (ran.isEmpty()
                        ? target.startsWith("provider")
                        : target.equals(ran.getFirst().by()));
        return atAnEnd && fault.from() < answer.at() && call.at() < fault.at() + AFTERMATH_NANOS;
    }

    /** A new caller's calls wait for a hub to give it a list, and one that has spent most of its time so may run out of it. */
    private static boolean leftLate(Event call, Event answer, Map<String, Long> firstLists) {
        long listed = firstLists.getOrDefault(call.by(), Long.MIN_VALUE);
        return listed > call.at() + (answer.at() - call.at()) / 2
                && answer.get("detail").contains("within");
    }

    static Map<String, List<Event>> byCall(History history, Kind kind) {
        return history.of(kind).stream().collect(Collectors.groupingBy(event -> event.get("call")));
    }
}
