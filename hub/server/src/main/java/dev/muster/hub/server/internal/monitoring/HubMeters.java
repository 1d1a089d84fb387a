package dev.muster.hub.server.internal.monitoring;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.muster.discovery.Withdrawal;
import dev.muster.hub.protocol.ClusterStatus;
import dev.muster.hub.protocol.HubStatus;
import dev.muster.hub.server.internal.callers.Withdrawals;
import dev.muster.hub.server.internal.catalog.Catalog;
import dev.muster.hub.server.internal.history.Cause;
import dev.muster.hub.server.internal.history.RegistrationCounts;
import dev.muster.hub.server.internal.http.Route;
import dev.muster.hub.server.internal.http.RouteStats;
import dev.muster.hub.server.spi.Continuity;
import dev.muster.integrations.micrometer.NodeMetrics;
import dev.muster.node.runtime.Node;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.FunctionTimer;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmThreadMetrics;
import io.micrometer.core.instrument.binder.system.FileDescriptorMetrics;
import io.micrometer.core.instrument.binder.system.ProcessorMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/** The meters themselves. No label holds anything that a registrant chose. Not thread-safe. */
final class HubMeters {
    private final PrometheusMeterRegistry meters = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    private HubStatus status;
    private StatusReport.Totals totals = new StatusReport.Totals(0, Catalog.Counts.NONE, 0, 0, 0);

    HubMeters(
            RegistrationCounts counts,
            Withdrawals withdrawals,
            Optional<Node> node,
            Optional<Supplier<ClusterStatus>> cluster,
            List<Route> routes,
            HubStatus first) {
        this.status = first;
        gauge("ready", "1 while the hub takes registrations", now -> now.isReady() ? 1 : 0);
        gauge("registrations", "Registered peers and plain endpoints", HubStatus::registrations);
        gauge("services", "Services with a member", now -> totals.services());
        gauge(
                "endpoints",
                "Listed members of all services",
                now -> totals.endpoints().listed());
        gauge(
                "endpoints.unlisted",
                "Members that a rule or a check keeps unlisted",
                now -> totals.endpoints().unlisted());
        gauge(
                "checks.failing",
                "Static endpoints whose check fails",
                now -> totals.endpoints().failing());
        gauge("cordons", "Cordons in force", now -> totals.cordons());
        gauge("splits", "Splits in force", now -> totals.splits());
        gauge("callers.away", "Callers that would make a withdrawal unconfirmed", now -> totals.awayCallers());
        gauge("watches", "Open event streams", HubStatus::watches);
        gauge("withdrawals.pending", "Withdrawals that wait for callers", now -> withdrawals.pending());
        for (Continuity state : Continuity.values()) {
            String word = word(state);
            gauge(
                    "store",
                    "1 for the store's present state",
                    now -> now.continuity().equals(word) ? 1 : 0,
                    "kind",
                    first.store(),
                    "state",
                    word);
        }
        for (Cause cause : EnumSet.complementOf(EnumSet.of(Cause.JOINED))) {
            counter(
                    cause.isArrival() ? "arrivals" : "removals",
                    cause.isArrival() ? "Registrations made" : "Registrations ended",
                    () -> counts.of(cause),
                    "reason",
                    cause.word());
        }
        for (Withdrawal.Outcome outcome : EnumSet.complementOf(EnumSet.of(Withdrawal.Outcome.UNKNOWN))) {
            counter("withdrawals", "Withdrawals answered", () -> withdrawals.count(outcome), "outcome", word(outcome));
        }
        cluster.ifPresent(this::members);
        routes.forEach(this::answers);
        Stream.of(
                        new JvmMemoryMetrics(),
                        new JvmThreadMetrics(),
                        new ProcessorMetrics(),
                        new FileDescriptorMetrics(),
                        new UptimeMetrics())
                .forEach(binder -> binder.bindTo(meters));
        node.ifPresent(running -> NodeMetrics.of(running).bindTo(meters));
    }

    private static String word(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }

    private void gauge(String name, String description, ToLongFunction<HubStatus> reading, String... tags) {
        Gauge.builder("muster.hub." + name, this, self -> reading.applyAsLong(self.status))
                .description(description)
                .tags(tags)
                .register(meters);
    }

    private void counter(String name, String description, LongSupplier reading, String... tags) {
        FunctionCounter.builder("muster.hub." + name, this, self -> reading.getAsLong())
                .description(description)
                .tags(tags)
                .register(meters);
    }

    private void members(Supplier<ClusterStatus> cluster) {
        gauge("leader", "1 while this hub leads its cluster", now -> leads(cluster.get()) ? 1 : 0);
        for (String role : List.of("leader", "follower", "unreachable", "unknown")) {
            gauge(
                    "members",
                    "The hubs of the cluster, as this one sees them",
                    now -> (int) cluster.get().members().stream()
                            .filter(member -> member.role().equals(role))
                            .count(),
                    "role",
                    role);
        }
    }

    private static boolean leads(ClusterStatus cluster) {
        return cluster.leader().equals(Optional.of(cluster.name()));
    }

    private void answers(Route route) {
        for (int hundreds : List.of(2, 4, 5)) {
            counter(
                    "requests",
                    "Requests answered",
                    () -> route.stats().count(hundreds),
                    "method",
                    route.method(),
                    "route",
                    route.path(),
                    "status",
                    hundreds + "xx");
        }
        if (route.waits()) {
            FunctionTimer.builder(
                            "muster.hub.handling",
                            route.stats(),
                            RouteStats::handled,
                            RouteStats::handlingNanos,
                            NANOSECONDS)
                    .description("Time in the routes that may wait")
                    .tags("method", route.method(), "route", route.path())
                    .register(meters);
        }
    }

    String scrape(HubStatus now, StatusReport.Totals all) {
        totals = all;
        status = now;
        return meters.scrape();
    }
}
