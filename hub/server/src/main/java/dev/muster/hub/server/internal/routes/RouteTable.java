package dev.muster.hub.server.internal.routes;

import dev.muster.hub.server.Extension;
import dev.muster.hub.server.internal.config.Settings;
import dev.muster.hub.server.internal.directory.Sessions;
import dev.muster.hub.server.internal.http.Listeners;
import dev.muster.hub.server.internal.http.Route;
import dev.muster.hub.server.internal.observe.HubMeters;
import dev.muster.hub.server.internal.observe.Pages;
import dev.muster.hub.server.internal.registration.Registrations;
import dev.muster.hub.server.spi.HubStore;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Every route of the public and the control listener. They are tried in order, so the busiest come first. */
public record RouteTable(List<Route> open, List<Route> control) {
    /** Runs each extension's route code. */
    public static RouteTable collect(
            Registrations.Parts hub,
            Registrations registrations,
            Sessions sessions,
            HubStore store,
            Listeners listeners,
            Settings settings) {
        ServiceRoutes services = new ServiceRoutes(hub, registrations, sessions);
        HubRoutes about = new HubRoutes(hub, store, settings, listeners, sessions);
        ListingRoutes listings = new ListingRoutes(hub.directory(), store);
        HubMeters meters = new HubMeters(hub, about::status);

        List<Route> open = new ArrayList<>(services.onBoth());
        open.addAll(about.onBoth());
        open.addAll(listings.onBoth());
        open.addAll(Pages.onBoth());
        open.add(meters.route());

        List<Route> control =
                new ArrayList<>(new InstanceRoutes(registrations, store, hub.node(), settings).onControl());
        control.addAll(open);
        control.addAll(services.onControl());
        control.addAll(new WithdrawalRoutes(hub, registrations, sessions, settings).onControl());
        control.add(listings.onControl());

        open.addAll(ExtensionRoutes.collect(hub.extensions(), hub.authority(), Extension::publicRoutes));
        ExtensionRoutes.collect(hub.extensions(), hub.authority(), Extension::controlRoutes)
                .forEach(route -> control.add(route.guarded()));
        meters.count(Stream.concat(open.stream(), control.stream()).distinct().toList());
        return new RouteTable(open, control);
    }
}
