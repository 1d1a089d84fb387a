package dev.muster.hub.client.internal;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.RegistryException;
import dev.muster.discovery.Update;
import dev.muster.discovery.internal.DiscoveryJson;
import dev.muster.discovery.internal.Feed;
import dev.muster.discovery.internal.JsonValue;
import java.util.HashSet;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** One service of a watch session: the list as the hub's events build it, and the watchers it goes to. */
final class FollowedService {
    final Feed feed;

    /** Whether the hub may have this name on its list for the session. */
    boolean told;

    private final SortedMap<String, Endpoint> endpoints = new TreeMap<>();
    private final Set<String> departed = new HashSet<>();
    private @Nullable String generation;
    private long revision;
    private boolean unpublished;

    FollowedService(Feed feed) {
        this.feed = feed;
    }

    void snapshot(JsonValue json) {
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

    /** Before a snapshot, this goes out with it. */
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

    void lostTouch(RegistryException cause) {
        generation = null;
        unpublished = false;
        departed.clear();
        feed.markStale(cause);
    }
}
