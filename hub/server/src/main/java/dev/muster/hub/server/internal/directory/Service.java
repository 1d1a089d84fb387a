package dev.muster.hub.server.internal.directory;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.internal.json.Json;
import dev.muster.hub.server.internal.registration.PlainIds;
import dev.muster.node.InstanceId;
import io.vertx.core.buffer.Buffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * One service's members and watchers. The {@link Directory} lets one thread in at a time, except to read the cached
 * bodies. A write only drops those; the next reader builds them, so a write's cost does not grow with the list.
 */
final class Service {
    private final String name;
    private final String generation;
    private final AtomicLong revisions;
    private final TreeMap<InstanceId, Member> byInstance = new TreeMap<>();
    private final TreeMap<String, Member> byId = new TreeMap<>();
    private final Map<Executor, Audience> audiences = new HashMap<>(0);
    private final Map<String, Integer> plainWatchesByWatcher = new HashMap<>(0);
    private long revision;
    private int listedBytes;

    volatile @Nullable Buffer cachedEndpoints;
    volatile @Nullable Buffer cachedInstances;
    volatile int size;

    Service(String name, String generation, AtomicLong revisions) {
        this.name = name;
        this.generation = generation;
        this.revisions = revisions;
    }

    boolean isUnused() {
        return byInstance.isEmpty() && audiences.isEmpty();
    }

    void countPlainWatcher(String watcher, int watches) {
        plainWatchesByWatcher.merge(watcher, watches, (had, more) -> had + more == 0 ? null : had + more);
    }

    List<String> plainWatchers() {
        return List.copyOf(plainWatchesByWatcher.keySet());
    }

    Optional<Endpoint> find(String id) {
        return Optional.ofNullable(byId.get(id)).map(Member::endpoint);
    }

    boolean hasPeerWithId(String id) {
        Member listed = byId.get(id);
        return listed != null && !listed.plain();
    }

    void put(Member member) {
        Member before = byInstance.put(member.instance(), member);
        if (before == null) {
            instancesChanged(member.instance(), true);
        } else if (!before.id().equals(member.id())) {
            unlist(before);
        }
        // A peer's id is its own, so it hides a plain endpoint that took the same text.
        Member listed = byId.get(member.id());
        if (listed == null || listed.plain() || !member.plain()) {
            list(member.id(), member);
        }
    }

    void remove(InstanceId instance) {
        Member before = byInstance.remove(instance);
        if (before != null) {
            instancesChanged(instance, false);
            unlist(before);
        }
    }

    private void unlist(Member member) {
        Member listed = byId.get(member.id());
        if (listed != null && listed.instance().equals(member.instance())) {
            Member hidden = member.plain() ? null : byInstance.get(PlainIds.of(name, member.id()));
            list(member.id(), hidden != null && hidden.plain() ? hidden : null);
        }
    }

    private void list(String id, @Nullable Member member) {
        Member before = member == null ? byId.remove(id) : byId.put(id, member);
        listedBytes += Bodies.bytesInArray(member) - Bodies.bytesInArray(before);
        if (before == null || member == null || !before.endpoint().equals(member.endpoint())) {
            cachedEndpoints = null;
            revision = revisions.incrementAndGet();
            publish(new Change.OfEndpoint(revision, id, before != null, member));
        }
    }

    private void instancesChanged(InstanceId instance, boolean added) {
        cachedInstances = null;
        size = byInstance.size();
        publish(new Change.OfInstance(instance, added));
    }

    private void publish(Change change) {
        audiences.values().forEach(audience -> audience.post(change));
    }

    /** An empty service is forgotten, so it shows the hub's latest revision, which cannot be below any it had. */
    Buffer endpoints() {
        Buffer body = cachedEndpoints;
        if (body == null) {
            body = Bodies.endpoints(
                    generation, byId.isEmpty() ? revisions.get() : revision, byId.values(), listedBytes);
            cachedEndpoints = byId.isEmpty() ? null : body;
        }
        return body;
    }

    Buffer instances() {
        Buffer body = cachedInstances;
        if (body == null) {
            body = Buffer.buffer(Json.bytes(Json.object("instances", byInstance.keySet())));
            cachedInstances = byInstance.isEmpty() ? null : body;
        }
        return body;
    }

    List<Endpoint> list() {
        return byId.values().stream().map(Member::endpoint).toList();
    }

    Set<InstanceId> instanceIds() {
        return byInstance.keySet();
    }

    /** The subscriber hears every change after this moment, and none before it. */
    void subscribe(Subscriber subscriber) {
        audiences
                .computeIfAbsent(subscriber.loop(), loop -> new Audience(name, loop))
                .join(subscriber);
    }

    void unsubscribe(Subscriber subscriber) {
        Audience audience = audiences.get(subscriber.loop());
        if (audience != null && audience.leave(subscriber) && audience.isEmpty()) {
            audiences.remove(subscriber.loop());
        }
    }
}
