package dev.muster.hub.server.internal;

import dev.muster.discovery.MonotonicClock;
import dev.muster.hub.server.Extension;
import dev.muster.hub.server.internal.access.Access;
import dev.muster.hub.server.internal.config.Binds;
import dev.muster.hub.server.internal.config.Settings;
import dev.muster.hub.server.internal.node.NodeTransports;
import java.util.List;

/** A checked {@link Blueprint}, with its extensions in start order. */
record Plan(
        Settings settings,
        Binds binds,
        NodeTransports nodeTransports,
        Access access,
        List<Extension<?, ?>> extensions,
        MonotonicClock clock) {}
