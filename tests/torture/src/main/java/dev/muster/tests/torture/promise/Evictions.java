package dev.muster.tests.torture.promise;

import dev.muster.tests.torture.history.Event;
import dev.muster.tests.torture.history.History;
import dev.muster.tests.torture.history.Kind;
import dev.muster.tests.torture.history.Services;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Checks that a provider, once listed, stays in the hub's lists and in every View until a fault strikes it itself. */
final class Evictions {
    private final Map<String, Long> firstStruck = new HashMap<>();

    /** By observer and service, when each provider was first seen. */
    private final Map<String, Map<String, Long>> seen = new HashMap<>();

    private final Verdict verdict;

    private Evictions(Verdict verdict) {
        this.verdict = verdict;
    }

    static void check(History history, Verdict verdict) {
        Evictions evictions = new Evictions(verdict);
        history.of(Kind.FAULT)
                .forEach(fault -> evictions.firstStruck.merge(fault.get("target"), fault.from(), Math::min));
        for (Event list : history.of(Kind.AUDIT, Kind.VIEW)) {
            if (list.kind() == Kind.VIEW) {
                evictions.check(list, list.get("service"), list.labels("labels"));
            } else {
                evictions.check(list, Services.NODES, list.labels(Services.NODES));
                evictions.check(list, Services.HOLDS, list.labels(Services.HOLDS));
            }
        }
    }

    private void check(Event list, String service, List<String> listed) {
        Map<String, Long> earlier = seen.computeIfAbsent(list.by() + "/" + service, observer -> new HashMap<>());
        // Audits of different hubs overlap, so one that ends later may have read earlier.
        long began = list.kind() == Kind.AUDIT ? list.from() : list.at();
        earlier.forEach((provider, since) -> {
            if (since <= began && list.at() < firstStruck.getOrDefault(provider, Long.MAX_VALUE)) {
                verdict.expect(listed.contains(provider), provider + " has left " + service, list);
            }
        });
        listed.forEach(provider -> earlier.putIfAbsent(provider, list.at()));
    }
}
