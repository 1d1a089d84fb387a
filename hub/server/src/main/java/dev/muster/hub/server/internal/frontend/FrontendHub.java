package dev.muster.hub.server.internal.frontend;

import dev.muster.discovery.MonotonicClock;
import dev.muster.discovery.internal.security.Tls;
import dev.muster.hub.server.internal.access.Access;
import dev.muster.hub.server.internal.callers.CallerSessions;
import dev.muster.hub.server.internal.catalog.Catalog;
import dev.muster.hub.server.internal.config.Settings;
import dev.muster.hub.server.internal.http.HttpServer;
import dev.muster.hub.server.internal.limits.Limits;

/** The hub as a {@link Frontend} sees it. */
public record FrontendHub(
        Settings settings,
        Limits limits,
        Access access,
        HttpServer http,
        MonotonicClock clock,
        Tls checkTls,
        Catalog catalog,
        ReadGate reads,
        CallerSessions sessions,
        PollerLeases pollers,
        ForeignProviders providers,
        Maintenance maintenance) {}
