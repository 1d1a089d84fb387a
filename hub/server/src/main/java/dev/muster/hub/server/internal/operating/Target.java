package dev.muster.hub.server.internal.operating;

import dev.muster.hub.server.internal.catalog.ServiceKey;

/** An endpoint that an operator has taken out of traffic. */
public record Target(ServiceKey service, String id) {}
