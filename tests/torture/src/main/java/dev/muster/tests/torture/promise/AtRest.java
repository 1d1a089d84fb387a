package dev.muster.tests.torture.promise;

import dev.muster.tests.torture.history.Event;
import dev.muster.tests.torture.history.History;
import dev.muster.tests.torture.history.Kind;
import dev.muster.tests.torture.history.Services;
import dev.muster.tests.torture.history.Store;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Checks the fleet once the faults and the load have ended. */
final class AtRest {
    /** What pools and caches may keep. */
    private static final Map<String, Long> SLACK = Map.of("threads", 4L, "sockets", 4L, "heap_kib", 4096L);

    /** A hub on disk keeps up to three segments of its log in memory. */
    private static final long LOG_CACHE_KIB = 3 * 4096;

    private AtRest() {}

    static void checkViews(History history, Verdict verdict) {
        List<String> providers = withRole(history, Kind.AFTER, "provider")
                .map(Event::by)
                .sorted()
                .toList();
        withRole(history, Kind.AFTER, "auditor").forEach(audit -> {
            for (String service : List.of(Services.NODES, Services.HOLDS)) {
                verdict.expect(audit.labels(service).equals(providers), service + " should be " + providers, audit);
            }
            withRole(history, Kind.AFTER, "caller").forEach(caller -> {
                for (String service : Services.ALL) {
                    String listed = audit.get(service);
                    verdict.expect(
                            listed.equals(caller.facts().get(service)), service + " should be " + listed, caller);
                }
            });
        });
    }

    /** A process is compared with the greatest of its role, since it may be younger than the baseline. */
    static void checkGauges(History history, Verdict verdict) {
        boolean onEtcd = history.store() == Store.ETCD;
        if (!onEtcd) {
            checkHubsTogether(history, verdict);
        }
        for (String role : onEtcd ? List.of("hub", "provider", "caller") : List.of("provider", "caller")) {
            SLACK.forEach((gauge, slack) -> withRole(history, Kind.BEFORE, role)
                    .mapToLong(report -> report.number(gauge))
                    .max()
                    .ifPresent(baseline -> withRole(history, Kind.AFTER, role)
                            .forEach(report -> verdict.expect(
                                    report.number(gauge) <= baseline + slack, gauge + " was " + baseline, report))));
        }
    }

    /** The clients and the leader's work move between the members of a cluster, so only their sum can be compared. */
    private static void checkHubsTogether(History history, Verdict verdict) {
        List<Event> before = withRole(history, Kind.BEFORE, "hub").toList();
        List<Event> after = withRole(history, Kind.AFTER, "hub").toList();
        if (before.isEmpty() || after.isEmpty()) {
            return;
        }
        SLACK.forEach((gauge, slack) -> {
            long allowed = after.size() * (slack + (gauge.equals("heap_kib") ? LOG_CACHE_KIB : 0));
            long baseline = sum(before, gauge);
            long now = sum(after, gauge);
            verdict.expect(
                    now <= baseline + allowed,
                    "the hubs' %s went from %d to %d".formatted(gauge, baseline, now),
                    after.getFirst());
        });
    }

    private static long sum(List<Event> reports, String gauge) {
        return reports.stream().mapToLong(report -> report.number(gauge)).sum();
    }

    private static Stream<Event> withRole(History history, Kind kind, String role) {
        return history.of(kind).stream().filter(event -> event.role().equals(role));
    }
}
