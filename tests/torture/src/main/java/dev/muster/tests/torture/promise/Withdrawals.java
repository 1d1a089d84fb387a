package dev.muster.tests.torture.promise;

import dev.muster.tests.torture.history.Event;
import dev.muster.tests.torture.history.History;
import dev.muster.tests.torture.history.Kind;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Checks each pick against the confirmed withdrawals of its endpoint. All processes read one clock. A pick is recorded as
 * shorter than it was and a confirmation as later, so a pick that outlasts a confirmation here did so in fact.
 */
public final class Withdrawals {
    /** The documented default of {@code warm_up_ms}. The check does not ask the hub, whose settings may be the bug. */
    public static final Duration WARM_UP = Duration.ofSeconds(8);

    /** The documented default of {@code caller_memory_ms}. */
    static final Duration CALLER_MEMORY = Duration.ofMinutes(5);

    /**
     * How far a history put the promise to the test.
     *
     * @param checked the picks of endpoints whose withdrawal was confirmed
     * @param awaited those of them that were open when that withdrawal began, or began during it
     * @param excused those that outlasted it, but whose caller the promise does not cover
     */
    public record Coverage(long checked, long awaited, long excused) {}

    private Withdrawals() {}

    public static Coverage coverage(History history) {
        return check(history, new Verdict(""));
    }

    static Coverage check(History history, Verdict verdict) {
        Map<String, List<Event>> confirmations = confirmationsByListing(history);
        Absences absences = new Absences(history);
        long checked = 0;
        long awaited = 0;
        long excused = 0;
        for (Picks.Pick pick : Picks.in(history)) {
            List<Event> confirmed = confirmations.getOrDefault(key(pick.service(), pick.label()), List.of());
            if (confirmed.isEmpty()) {
                continue;
            }
            List<Event> outlasted = confirmed.stream()
                    .takeWhile(withdrawal -> withdrawal.at() < pick.until())
                    .toList();
            Event broken = outlasted.stream()
                    .filter(withdrawal -> !absences.excuse(pick.caller(), withdrawal))
                    .findFirst()
                    .orElse(null);
            verdict.expect(broken == null, broken == null ? "" : breach(pick, broken), pick.evidence());
            checked++;
            awaited += outlasted.isEmpty() && confirmed.getFirst().from() < pick.until() ? 1 : 0;
            excused += !outlasted.isEmpty() && broken == null ? 1 : 0;
        }
        return new Coverage(checked, awaited, excused);
    }

    /**
     * A confirmation covers the listing that it ends and the earlier ones of the same id, which a caller may still hold.
     * It does not cover a later one. Each list is in the order of time.
     */
    private static Map<String, List<Event>> confirmationsByListing(History history) {
        Map<String, List<List<Event>>> byId = new HashMap<>();
        Map<String, List<Event>> byListing = new HashMap<>();
        for (Event withdrawal : history.of(Kind.WITHDRAWAL)) {
            String service = withdrawal.get("service");
            List<List<Event>> listings =
                    byId.computeIfAbsent(key(service, withdrawal.get("id")), id -> new ArrayList<>());
            listings.add(byListing.computeIfAbsent(key(service, withdrawal.get("label")), label -> new ArrayList<>()));
            if (withdrawal.get("outcome").equals("CONFIRMED")) {
                listings.forEach(confirmations -> confirmations.add(withdrawal));
            }
        }
        return byListing;
    }

    private static String key(String service, String name) {
        return service + "/" + name;
    }

    private static String breach(Picks.Pick pick, Event withdrawal) {
        return "%s held it %d ms after the withdrawal of %s was confirmed at %d"
                .formatted(
                        pick.caller(),
                        Duration.ofNanos(pick.until() - withdrawal.at()).toMillis(),
                        withdrawal.get("label"),
                        withdrawal.at());
    }
}
