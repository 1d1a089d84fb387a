package dev.muster.hub.server.internal;

import dev.muster.discovery.MonotonicClock;
import dev.muster.discovery.internal.security.Tls;
import dev.muster.hub.server.Extension;
import dev.muster.hub.server.internal.access.Access;
import dev.muster.hub.server.internal.config.DiskOptions;
import dev.muster.hub.server.internal.config.ListenerConfigs;
import dev.muster.hub.server.internal.config.Settings;
import dev.muster.hub.server.internal.node.NodeTransports;
import java.util.List;
import java.util.Optional;

/** A checked {@link HubOptions}, with its extensions in start order. */
record CheckedOptions(
        Settings settings,
        ListenerConfigs listeners,
        Optional<DiskOptions> disk,
        NodeTransports nodeTransports,
        Access access,
        Tls checkTls,
        List<Extension<?, ?>> extensions,
        MonotonicClock clock) {}
