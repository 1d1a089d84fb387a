package dev.muster.hub.server.internal.routes;

import dev.muster.discovery.Lease;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.json.Json;
import dev.muster.hub.protocol.internal.HubInfoBody;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.hub.server.internal.config.Setting;
import dev.muster.hub.server.internal.config.Settings;
import dev.muster.hub.server.internal.extension.Extensions;
import dev.muster.hub.server.internal.http.Call;
import dev.muster.hub.server.internal.http.Reply;
import dev.muster.hub.server.internal.http.Route;
import dev.muster.hub.server.internal.monitoring.StatusReport;
import dev.muster.node.InstanceId;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/** The routes that describe the hub. They are on both listeners. */
public final class HubRoutes {
    private static final List<String> FEATURES = List.of(
            Wire.FEATURE_ATTEMPT_KEY,
            Wire.FEATURE_ENDPOINTS,
            Wire.FEATURE_WITHDRAWALS,
            Wire.FEATURE_NAMESPACES,
            Wire.FEATURE_RULES,
            Wire.FEATURE_HEARTBEATS);

    private final UUID hubId;
    private final Optional<InstanceId> nodeId;
    private final int controlPort;
    private final Extensions extensions;
    private final StatusReport status;
    private final Duration renewAfter;
    private final boolean clustered;

    public HubRoutes(
            UUID hubId,
            Optional<InstanceId> nodeId,
            int controlPort,
            Extensions extensions,
            StatusReport status,
            Settings settings,
            boolean clustered) {
        this.clustered = clustered;
        this.hubId = hubId;
        this.nodeId = nodeId;
        this.controlPort = controlPort;
        this.extensions = extensions;
        this.status = status;
        this.renewAfter =
                Deadline.shorter(Lease.renewAfter(settings.get(Setting.TTL)), settings.get(Setting.HEARTBEAT_INTERVAL));
    }

    /** This needs no store, so a hub answers it from its start. */
    public static Route liveness() {
        return Route.inline("GET", Wire.HEALTH, call -> Reply.OK).unguarded();
    }

    public List<Route> onBoth() {
        return List.of(
                liveness(),
                Route.inline("GET", Wire.READY, call -> ready()).unguarded(),
                Route.blocking("GET", Wire.HUB, call -> Reply.json(info(call).tree())),
                Route.costly(
                        Wire.STATUS,
                        call -> Reply.json(
                                new Json.Raw(status.of(call.namespace()).toJson()))));
    }

    private Reply ready() {
        status.checkReady();
        return Reply.OK;
    }

    private HubInfoBody info(Call call) {
        List<String> features = new ArrayList<>(FEATURES);
        if (call.localPort() == controlPort) {
            features.add(Wire.FEATURE_CONTROL);
        }
        if (clustered) {
            features.add(Wire.FEATURE_CLUSTER);
        }
        return new HubInfoBody(hubId, nodeId, controlPort, extensions.describe(), features, renewAfter);
    }
}
