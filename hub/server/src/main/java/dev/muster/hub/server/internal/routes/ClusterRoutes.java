package dev.muster.hub.server.internal.routes;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.Members;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.hub.server.internal.cluster.ReplicatedStore;
import dev.muster.hub.server.internal.http.Body;
import dev.muster.hub.server.internal.http.Call;
import dev.muster.hub.server.internal.http.Reply;
import dev.muster.hub.server.internal.http.Response;
import dev.muster.hub.server.internal.http.Route;
import dev.muster.hub.server.spi.Continuity;
import dev.muster.hub.server.spi.HubStore;
import java.util.List;

/** The routes that show the hubs of a cluster, change them, and back their state up. */
public final class ClusterRoutes {
    private final HubStore store;

    public ClusterRoutes(HubStore store) {
        this.store = store;
    }

    public Route onBoth() {
        return Route.blocking("GET", Wire.CLUSTER, call -> status());
    }

    public List<Route> onControl() {
        return List.of(
                Route.blocking("POST", Wire.MEMBERS, this::add).guarded(),
                Route.blocking("DELETE", Wire.MEMBER, this::remove).guarded(),
                Route.blocking("GET", Wire.BACKUP, this::backup).guarded());
    }

    private ReplicatedStore replicated() {
        if (store instanceof ReplicatedStore replicated) {
            return replicated;
        }
        throw new HubException(
                ErrorCode.NOT_FOUND, "only a hub on the disk store has a cluster, and this one is on " + store.kind());
    }

    private Reply status() {
        return Reply.json(new Json.Raw(replicated().membership().status().toJson()));
    }

    private Reply add(Call call) {
        call.permit().checkUnlimited("change the cluster");
        JsonValue body = call.json();
        String name = body.get("name").parsed(Members::checkName);
        Endpoint address = body.get("address").parsed(Members::parseAddress);
        replicated().membership().add(name, address);
        return status();
    }

    private Reply remove(Call call) {
        call.permit().checkUnlimited("change the cluster");
        replicated().membership().remove(Members.checkName(call.path("name")));
        return status();
    }

    /** A hub that has lost its cluster still gives what it has, since that is when a backup is needed most. */
    private Response backup(Call call) {
        call.permit().checkUnlimited("take a backup");
        ReplicatedStore source = replicated();
        if (source.continuity() == Continuity.LIVE) {
            source.catchUp();
        }
        return new Response.Costly(later -> Reply.binary(Body.of(source.backup())));
    }
}
