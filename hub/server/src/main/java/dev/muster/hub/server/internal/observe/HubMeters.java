package dev.muster.hub.server.internal.observe;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.discovery.internal.concurrent.Monitor;
import dev.muster.hub.protocol.HubStatus;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.hub.server.internal.http.Reply;
import dev.muster.hub.server.internal.http.Route;
import dev.muster.hub.server.internal.registration.Registrations;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The hub's meters. Each reads a count that the hub keeps anyway, so a hub that nobody scrapes never loads Micrometer. */
public final class HubMeters {
    private static final String PROMETHEUS_TEXT = "text/plain; version=0.0.4; charset=utf-8";

    private final Registrations.Parts hub;
    private final Supplier<HubStatus> status;
    private final List<Route> routes = new CopyOnWriteArrayList<>();
    private final Monitor monitor = new Monitor();
    private @Nullable Scraper scraper;

    public HubMeters(Registrations.Parts hub, Supplier<HubStatus> status) {
        this.hub = hub;
        this.status = status;
    }

    public Route route() {
        return Route.blocking("GET", Wire.METRICS, call -> Reply.of(PROMETHEUS_TEXT, scrape().getBytes(UTF_8)));
    }

    /** The routes whose answers are shown. */
    public void count(Collection<Route> served) {
        routes.addAll(served);
    }

    private String scrape() {
        try (var held = monitor.enter()) {
            if (scraper == null) {
                scraper = new Scraper(hub, routes, status.get());
            }
            return scraper.scrape(status.get());
        }
    }
}
