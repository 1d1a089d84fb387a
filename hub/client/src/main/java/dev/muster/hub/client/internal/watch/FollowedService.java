package dev.muster.hub.client.internal.watch;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.RegistryException;
import dev.muster.discovery.Update;
import dev.muster.discovery.internal.json.DiscoveryJson;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.registry.Feed;
import dev.muster.hub.protocol.internal.SessionBody;
import java.util.HashSet;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** One service of a watch session: the list as the hub's events build it, and the watchers it goes to. */
final class FollowedService {
    final Feed feed;

    /** Whether the hub may count the session as following this service. */
    boolean knownToHub;

    private final SortedMap<String, Endpoint> endpoints = new TreeMap<>();
    private final Set<String> departed = new HashSet<>();
    private @Nullable String generation;
    private @Nullable UUID listedBy;
    private long revision;
    private boolean unpublished;

    FollowedService(Feed feed) {
        this.feed = feed;
    }

    /** The revision from which a hub is to tell of departures: the last that it sent, or 0 for a list from elsewhere. */
    long since(@Nullable UUID hubId) {
        if (!feed.isLoaded()) {
            return SessionBody.NO_LIST;
        }
        return listedBy != null && listedBy.equals(hubId) ? revision : 0;
    }

    void snapshot(JsonValue json, @Nullable UUID hubId) {
        listedBy = hubId;
        Update update = DiscoveryJson.readUpdate(json);
        endpoints.clear();
        update.endpoints().forEach(endpoint -> endpoints.put(endpoint.id(), endpoint));
        generation = update.generation();
        revision = update.revision();
        unpublished = true;
    }

    /** A change that comes before the snapshot belongs to an earlier watch of this service, and is in the snapshot. */
    void change(JsonValue json) {
        if (generation == null) {
            return;
        }
        for (String id : json.get("removed").list(JsonValue::string)) {
            endpoints.remove(id);
            departed.add(id);
        }
        json.get("put").list(DiscoveryJson::readEndpoint).forEach(endpoint -> endpoints.put(endpoint.id(), endpoint));
        revision = json.get("revision").longValue();
        unpublished = true;
    }

    /** Departures that come before a snapshot are published with it. */
    void departed(JsonValue json) {
        departed.addAll(json.get("ids").list(JsonValue::string));
        unpublished = true;
    }

    /** Makes one update of all the events since the last call. */
    void publish() {
        if (unpublished && generation != null) {
            feed.publish(Update.of(generation, revision, endpoints.values()).withDeparted(departed));
            departed.clear();
            unpublished = false;
        }
    }

    void markStale(RegistryException cause) {
        // Unpublished events are dropped here, which leaves the revision ahead of what the watchers have heard.
        listedBy = unpublished && generation != null ? null : listedBy;
        generation = null;
        unpublished = false;
        departed.clear();
        feed.markStale(cause);
    }
}
