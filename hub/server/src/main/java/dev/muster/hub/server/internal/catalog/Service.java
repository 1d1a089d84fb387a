package dev.muster.hub.server.internal.catalog;

import dev.muster.node.InstanceId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * One service's members and subscribers. The {@link Catalog} lets one thread in at a time, except to read the volatile fields.
 * A change only drops the snapshots, and the next reader takes a new one, so a change's cost does not grow with the list.
 */
final class Service {
    final ServiceKey key;
    private final AtomicLong revisions;
    private final TreeMap<InstanceId, Member> byInstance = new TreeMap<>();
    private final TreeMap<String, Member> byId = new TreeMap<>();
    private final Map<Executor, SubscriberGroup> groups = new HashMap<>(0);
    private long revision;
    private volatile @Nullable ServiceSnapshot endpoints;
    private volatile @Nullable ServiceSnapshot instances;
    volatile int size;

    /** The estimated heap of its members. */
    long heapBytes;

    /** The same, summed over every member that it has ever replaced or removed. */
    final AtomicLong discardedBytes = new AtomicLong();

    Service(ServiceKey key, AtomicLong revisions) {
        this.key = key;
        this.revisions = revisions;
    }

    boolean isUnused() {
        return byInstance.isEmpty() && groups.isEmpty();
    }

    Optional<Member> find(String id) {
        return Optional.ofNullable(byId.get(id));
    }

    void put(Member member) {
        Member before = byInstance.put(member.instance(), member);
        replaced(member.instance(), before, member);
        if (before != null && !before.id().equals(member.id())) {
            unlist(before);
        }
        Member listed = byId.get(member.id());
        if (listed == null || takesPlaceOf(member, listed)) {
            list(member.id(), member);
        }
    }

    /** A peer's id is its own, so it hides a plain endpoint that took the same text. */
    private static boolean takesPlaceOf(Member member, Member listed) {
        return listed.plain || !member.plain;
    }

    long revision() {
        return revision;
    }

    void reset(List<Member> members, long revision) {
        groups.values().forEach(SubscriberGroup::skipChanges);
        groups.clear();
        byInstance.clear();
        byId.clear();
        discardedBytes.addAndGet(heapBytes);
        heapBytes = 0;
        for (Member member : members) {
            byInstance.put(member.instance(), member);
            byId.merge(member.id(), member, (listed, other) -> takesPlaceOf(other, listed) ? other : listed);
            heapBytes += member.heapBytes;
        }
        this.revision = revision;
        size = members.size();
        endpoints = null;
        instances = null;
    }

    void remove(InstanceId instance) {
        Member before = byInstance.remove(instance);
        if (before != null) {
            replaced(instance, before, null);
            unlist(before);
        }
    }

    private void replaced(InstanceId instance, @Nullable Member before, @Nullable Member after) {
        endpoints = null;
        instances = null;
        size = byInstance.size();
        long discarded = before == null ? 0 : before.heapBytes;
        heapBytes += (after == null ? 0 : after.heapBytes) - discarded;
        discardedBytes.addAndGet(discarded);
        if (before == null || after == null) {
            publish(new Change.OfInstance(instance, before == null));
        }
    }

    private void unlist(Member member) {
        Member listed = byId.get(member.id());
        if (listed != null && listed.instance().equals(member.instance())) {
            Member hidden = member.plain ? null : byInstance.get(PlainIds.of(key.name(), member.id()));
            list(member.id(), hidden != null && hidden.plain ? hidden : null);
        }
    }

    private void list(String id, @Nullable Member member) {
        Member before = member == null ? byId.remove(id) : byId.put(id, member);
        if (before == null || member == null || !before.endpoint().equals(member.endpoint())) {
            revision = revisions.incrementAndGet();
            publish(new Change.OfEndpoint(revision, id, before != null, member));
        }
    }

    private void publish(Change change) {
        groups.values().forEach(group -> group.post(change));
    }

    /** Null if the service has changed since one was last taken. Any thread may call this. */
    @Nullable
    ServiceSnapshot cached(ServiceSnapshot.Order order) {
        return order == ServiceSnapshot.Order.BY_ENDPOINT ? endpoints : instances;
    }

    boolean isCurrent(ServiceSnapshot snapshot) {
        return snapshot.equals(endpoints) || snapshot.equals(instances);
    }

    /** An empty service is forgotten, so it shows the hub's latest revision, which cannot be below any that it had. */
    ServiceSnapshot snapshot(ServiceSnapshot.Order order) {
        ServiceSnapshot snapshot = cached(order);
        if (snapshot != null) {
            return snapshot;
        }
        if (byInstance.isEmpty()) {
            return new ServiceSnapshot(this, revisions.get(), List.of());
        }
        if (order == ServiceSnapshot.Order.BY_ENDPOINT) {
            snapshot = new ServiceSnapshot(this, revision, byId.values());
            endpoints = snapshot;
        } else {
            snapshot = new ServiceSnapshot(this, revision, byInstance.values());
            instances = snapshot;
        }
        return snapshot;
    }

    void subscribe(Subscriber subscriber) {
        groups.computeIfAbsent(subscriber.executor(), executor -> new SubscriberGroup(this, executor))
                .join(subscriber);
    }

    void unsubscribe(Subscriber subscriber) {
        groups.computeIfPresent(subscriber.executor(), (executor, group) -> group.leave(subscriber) ? null : group);
    }
}
