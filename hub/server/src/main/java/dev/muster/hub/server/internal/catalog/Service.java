package dev.muster.hub.server.internal.catalog;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.Endpoint;
import dev.muster.node.InstanceId;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One service's members and subscribers. The {@link Catalog} lets one thread in at a time, except to read the volatile fields.
 * A change only drops the snapshots, and the next reader takes a new one. So unless the service has a split, a change's cost does
 * not grow with the list.
 */
final class Service {
    final ServiceKey key;

    private final AtomicLong revisions;
    private final Departures departures;
    private final List<CatalogListener> listeners;

    // These two also have the members that are not listed.
    private final TreeMap<InstanceId, Member> byInstance = new TreeMap<>();
    private final TreeMap<String, Member> byId = new TreeMap<>();

    private final Map<Executor, SubscriberGroup> groups = new HashMap<>(0);
    private long revision;
    private volatile @Nullable ServiceSnapshot endpoints;
    private volatile @Nullable ServiceSnapshot instances;
    private volatile @Nullable ServiceSnapshot registered;

    volatile Catalog.Counts counts = Catalog.Counts.NONE;

    /** The estimated heap of its members. */
    long heapBytes;

    /** The same, summed over every member that it has ever replaced or removed. */
    final AtomicLong discardedBytes = new AtomicLong();

    Service(ServiceKey key, AtomicLong revisions, Departures departures, List<CatalogListener> listeners) {
        this.listeners = listeners;
        this.key = key;
        this.revisions = revisions;
        this.departures = departures;
    }

    boolean isUnused() {
        return byInstance.isEmpty() && groups.isEmpty();
    }

    /** Listed or not. */
    Optional<Member> find(String id) {
        return Optional.ofNullable(byId.get(id));
    }

    long revision() {
        return revision;
    }

    void put(Member member, Policy policy) {
        if (policy.split() == null) {
            publish(changes -> store(member.instance(), policy.apply(member), changes));
        } else {
            List<Member> all = allBut(member.instance());
            all.add(member);
            publish(changes -> storeAll(policy.applyToAll(all), changes));
        }
    }

    void remove(InstanceId instance, Policy policy) {
        publish(changes -> {
            if (policy.split() != null) {
                storeAll(policy.applyToAll(allBut(instance)), changes);
            }
            store(instance, null, changes);
        });
    }

    /** For a change of its rules. */
    void reapply(Policy policy) {
        publish(changes -> storeAll(policy.applyToAll(byInstance.values()), changes));
    }

    private List<Member> allBut(InstanceId instance) {
        return byInstance.values().stream()
                .filter(member -> !member.instance().equals(instance))
                .collect(Collectors.toCollection(ArrayList::new));
    }

    /** Those to list go first, so that no subscriber sees an empty service in the middle of a switch. */
    private void storeAll(List<Member> members, List<Change> changes) {
        members.stream().filter(Member::isListed).forEachOrdered(member -> store(member.instance(), member, changes));
        members.stream()
                .filter(member -> !member.isListed())
                .forEachOrdered(member -> store(member.instance(), member, changes));
    }

    private void store(InstanceId instance, @Nullable Member after, List<Change> changes) {
        Member before = after == null ? byInstance.remove(instance) : byInstance.put(instance, after);
        if (Objects.equals(before, after)) {
            return;
        }
        dropSnapshots();
        counts = counts.plus(before, -1).plus(after, 1);
        long discarded = before == null ? 0 : before.heapBytes;
        heapBytes += (after == null ? 0 : after.heapBytes) - discarded;
        discardedBytes.addAndGet(discarded);
        if (isListed(before) != isListed(after)) {
            changes.add(new Change.OfInstance(instance, isListed(after)));
        }
        if (before != null
                && before.equals(byId.get(before.id()))
                && (after == null || !after.id().equals(before.id()))) {
            give(before.id(), hiddenBy(before), changes);
        }
        if (after != null && !hides(byId.get(after.id()), after)) {
            give(after.id(), after, changes);
        }
    }

    private static boolean isListed(@Nullable Member member) {
        return member != null && member.isListed();
    }

    private static boolean isForeign(@Nullable Member member) {
        return member != null && member.kind() == Member.Kind.FOREIGN;
    }

    private static boolean hides(@Nullable Member holder, Member other) {
        return holder != null
                && !holder.instance().equals(other.instance())
                && holder.kind().compareTo(other.kind()) < 0;
    }

    private @Nullable Member hiddenBy(Member holder) {
        if (holder.kind() == Member.Kind.FOREIGN) {
            return null;
        }
        return Stream.of(
                        PlainIds.ofStatic(key, holder.id()),
                        PlainIds.of(key, holder.id()),
                        PlainIds.ofForeign(key, holder.id()))
                .flatMap(instance -> Stream.ofNullable(byInstance.get(instance)))
                .filter(other -> other.id().equals(holder.id()))
                .findFirst()
                .orElse(null);
    }

    /** Gives an id to a member, or to nobody. */
    private void give(String id, @Nullable Member after, List<Change> changes) {
        Member before = after == null ? byId.remove(id) : byId.put(id, after);
        Endpoint wasShown = before != null && before.isListed() ? before.endpoint() : null;
        Member shown = isListed(after) ? after : null;
        // A caller may keep in a grace an endpoint that now comes back unlisted, and must hear that it is to drop it.
        boolean arrivesUnlisted = before == null && after != null && shown == null;
        // A frontend shows more of its own members than their endpoints, and shows them while they are unlisted too.
        boolean foreign = isForeign(before) || isForeign(after);
        if (arrivesUnlisted || foreign || !Objects.equals(wasShown, shown == null ? null : shown.endpoint())) {
            revision = revisions.incrementAndGet();
            changes.add(new Change.OfEndpoint(revision, id, wasShown != null, shown));
            listeners.forEach(listener -> listener.changed(key, before, after, revision));
        }
        if (shown != null) {
            departures.remove(key, id);
        } else if (after != null && (before == null || before.isListed())) {
            depart(id);
        }
    }

    /** Notes that an id has left on purpose, unless it is listed. */
    void depart(String id) {
        if (!isListed(byId.get(id))) {
            departures.add(key, id, revisions.get());
        }
    }

    /** Each subscriber gets all that the work changes in one batch. */
    private void publish(Consumer<List<Change>> work) {
        List<Change> changes = new ArrayList<>(2);
        work.accept(changes);
        groups.values().forEach(group -> group.post(changes));
    }

    void reset(List<Member> members, Policy policy, long revision) {
        groups.values().forEach(SubscriberGroup::skipChanges);
        groups.clear();
        byInstance.clear();
        byId.clear();
        discardedBytes.addAndGet(heapBytes);
        heapBytes = 0;
        Catalog.Counts sum = Catalog.Counts.NONE;
        for (Member member : policy.applyToAll(members)) {
            byInstance.put(member.instance(), member);
            byId.merge(member.id(), member, (holder, other) -> hides(holder, other) ? holder : other);
            heapBytes += member.heapBytes;
            sum = sum.plus(member, 1);
        }
        this.revision = revision;
        counts = sum;
        dropSnapshots();
    }

    private void dropSnapshots() {
        endpoints = null;
        instances = null;
        registered = null;
    }

    /** Null if the service has changed since one was last taken. Any thread may call this. */
    @Nullable
    ServiceSnapshot cached(ServiceSnapshot.Order order) {
        return switch (order) {
            case BY_ENDPOINT -> endpoints;
            case BY_INSTANCE -> instances;
            case WITH_UNLISTED -> registered;
        };
    }

    boolean isCurrent(ServiceSnapshot snapshot) {
        return snapshot.equals(endpoints) || snapshot.equals(instances) || snapshot.equals(registered);
    }

    /** An empty service is forgotten, so it shows the hub's latest revision, which cannot be below any that it had. */
    ServiceSnapshot snapshot(ServiceSnapshot.Order order) {
        if (counts.listed() == 0 && (order != ServiceSnapshot.Order.WITH_UNLISTED || byInstance.isEmpty())) {
            return new ServiceSnapshot(this, revisions.get(), List.of());
        }
        if (cached(order) == null) {
            switch (order) {
                case BY_ENDPOINT -> endpoints = ofListed(byId.values());
                case BY_INSTANCE -> instances = ofListed(byInstance.values());
                case WITH_UNLISTED ->
                    registered = counts.unlisted() == 0
                            ? snapshot(ServiceSnapshot.Order.BY_ENDPOINT)
                            : new ServiceSnapshot(this, revision, byId.values());
            }
        }
        return requireNonNull(cached(order));
    }

    private ServiceSnapshot ofListed(Collection<Member> members) {
        return new ServiceSnapshot(
                this,
                revision,
                counts.unlisted() == 0
                        ? members
                        : members.stream().filter(Member::isListed).toList());
    }

    void subscribe(Subscriber subscriber) {
        groups.computeIfAbsent(subscriber.executor(), executor -> new SubscriberGroup(this, executor))
                .join(subscriber);
    }

    void unsubscribe(Subscriber subscriber) {
        groups.computeIfPresent(subscriber.executor(), (executor, group) -> group.leave(subscriber) ? null : group);
    }
}
