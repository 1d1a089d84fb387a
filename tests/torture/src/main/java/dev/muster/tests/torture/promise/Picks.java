package dev.muster.tests.torture.promise;

import dev.muster.tests.torture.history.Event;
import dev.muster.tests.torture.history.History;
import dev.muster.tests.torture.history.Kind;
import dev.muster.tests.torture.history.Services;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Finds the picks in a history. */
final class Picks {
    /** The pick was open from the time of its {@code evidence} up to {@code until}, and perhaps a little longer. */
    record Pick(String caller, String service, String label, long until, Event evidence) {}

    private Picks() {}

    static List<Pick> in(History history) {
        return Stream.concat(ofViews(history), ofNodes(history)).toList();
    }

    /** A pick that was never released was open as long as its caller is known to have lived. */
    private static Stream<Pick> ofViews(History history) {
        Map<String, Long> lastAlive = history.of(Kind.PICK, Kind.RELEASE, Kind.CALL, Kind.ANSWER).stream()
                .collect(Collectors.toMap(Event::by, Event::at, Math::max));
        Map<String, Long> released = history.of(Kind.RELEASE).stream().collect(Collectors.toMap(Picks::key, Event::at));
        return history.of(Kind.PICK).stream()
                .map(pick -> new Pick(
                        pick.by(),
                        pick.get("service"),
                        pick.get("label"),
                        released.getOrDefault(key(pick), lastAlive.getOrDefault(pick.by(), pick.at())),
                        pick));
    }

    private static String key(Event event) {
        return event.by() + "/" + event.get("pick");
    }

    /** A node does not show its picks. But if a call was answered, its pick was open while the handler ran. */
    private static Stream<Pick> ofNodes(History history) {
        Map<String, List<Event>> runs = Calls.byCall(history, Kind.RAN);
        Map<String, List<Event>> ends = Calls.byCall(history, Kind.FINISHED);
        return history.of(Kind.ANSWER).stream()
                .filter(answer -> answer.get("outcome").equals("ANSWERED"))
                .flatMap(answer -> {
                    List<Event> ran = runs.getOrDefault(answer.get("call"), List.of());
                    List<Event> ended = ends.getOrDefault(answer.get("call"), List.of());
                    // A call that ran twice, or never, breaks another promise.
                    return ran.size() == 1 && ended.size() == 1
                            ? Stream.of(new Pick(
                                    answer.by(),
                                    Services.NODES,
                                    ran.getFirst().by(),
                                    ended.getFirst().at(),
                                    ran.getFirst()))
                            : Stream.empty();
                });
    }
}
