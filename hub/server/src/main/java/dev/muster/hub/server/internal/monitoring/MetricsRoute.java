package dev.muster.hub.server.internal.monitoring;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.hub.protocol.ClusterStatus;
import dev.muster.hub.protocol.HubStatus;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.hub.server.internal.callers.Withdrawals;
import dev.muster.hub.server.internal.history.RegistrationCounts;
import dev.muster.hub.server.internal.http.Reply;
import dev.muster.hub.server.internal.http.Route;
import dev.muster.node.runtime.Node;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Serves the meters. Each reads a count that the hub keeps anyway, so a hub that nobody scrapes never loads Micrometer. */
public final class MetricsRoute {
    private static final String PROMETHEUS_TEXT = "text/plain; version=0.0.4; charset=utf-8";

    private final StatusReport status;
    private final RegistrationCounts counts;
    private final Withdrawals withdrawals;
    private final Optional<Node> node;
    private final Optional<Supplier<ClusterStatus>> cluster;
    private final List<Route> routes = new CopyOnWriteArrayList<>();
    private @Nullable HubMeters meters;

    public MetricsRoute(
            StatusReport status,
            RegistrationCounts counts,
            Withdrawals withdrawals,
            Optional<Node> node,
            Optional<Supplier<ClusterStatus>> cluster) {
        this.status = status;
        this.counts = counts;
        this.withdrawals = withdrawals;
        this.node = node;
        this.cluster = cluster;
    }

    public Route route() {
        return Route.costly(Wire.METRICS, call -> Reply.of(PROMETHEUS_TEXT, scrape().getBytes(UTF_8), Map.of()));
    }

    /** Sets the routes whose answers are shown. */
    public void count(Collection<Route> served) {
        routes.addAll(served);
    }

    private synchronized String scrape() {
        HubStatus now = status.of(Wire.DEFAULT_NAMESPACE);
        if (meters == null) {
            meters = new HubMeters(counts, withdrawals, node, cluster, routes, now);
        }
        return meters.scrape(now, status.totals());
    }
}
