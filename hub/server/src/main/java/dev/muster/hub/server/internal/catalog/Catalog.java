package dev.muster.hub.server.internal.catalog;

import dev.muster.discovery.Endpoint;
import dev.muster.hub.server.spi.RemovalCause;
import dev.muster.hub.server.spi.StoreChange;
import dev.muster.hub.server.spi.StoreEntry;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Says what is listed in each service. Only the changes that the store has {@linkplain #apply applied} alter it. Taking a
 * snapshot of a service that has not changed needs no lock and copies nothing. Thread-safe.
 */
public final class Catalog {
    private final AtomicLong revisions;
    private final ConcurrentHashMap<ServiceKey, Service> services = new ConcurrentHashMap<>();
    private final NavigableSet<ServiceKey> withMembers = new ConcurrentSkipListSet<>();
    private final AtomicInteger serviceCount = new AtomicInteger();
    private final Departures departures = new Departures();

    public Catalog(long firstRevision) {
        this.revisions = new AtomicLong(firstRevision);
    }

    /** Takes the store's changes, in order and one at a time. */
    public void apply(StoreChange change) {
        switch (change) {
            case StoreChange.Loaded(StoreEntry entry) -> join(entry, Map.of());
            case StoreChange.Written written -> replace(written.before(), written.after());
            case StoreChange.Removed(StoreEntry before, RemovalCause cause) ->
                leaveAllBut(before, Set.of(), cause == RemovalCause.WITHDREW);
            case StoreChange.Departed(String name, String id) ->
                update(ServiceKey.of(name), service -> depart(service, id));
        }
    }

    private void replace(@Nullable StoreEntry before, StoreEntry after) {
        boolean sameRecord = before != null && before.incarnation() == after.incarnation();
        join(after, before != null && sameRecord ? before.record().services() : Map.of());
        if (before != null) {
            leaveAllBut(before, after.record().services().keySet(), true);
        }
    }

    /** Lists an entry in each of its services, but for those in which it is {@code listed} already as it is. */
    private void join(StoreEntry entry, Map<String, Endpoint> listed) {
        servicesOf(entry).forEach((name, endpoint) -> {
            if (!endpoint.equals(listed.get(name))) {
                Member member = member(entry, endpoint);
                update(ServiceKey.of(name), service -> {
                    service.put(member);
                    departures.remove(service.key, endpoint.id());
                });
            }
        });
    }

    private static Member member(StoreEntry entry, Endpoint endpoint) {
        return new Member(entry.instanceId(), endpoint, entry.record().plainId().isPresent());
    }

    /** They are sorted, so that every hub of a cluster gives each the same revision. */
    private static Map<String, Endpoint> servicesOf(StoreEntry entry) {
        Map<String, Endpoint> services = entry.record().services();
        return services.size() < 2 ? services : new TreeMap<>(services);
    }

    private void leaveAllBut(StoreEntry entry, Set<String> kept, boolean onPurpose) {
        servicesOf(entry).forEach((name, endpoint) -> {
            if (!kept.contains(name)) {
                // This is one step, so that whoever is sent a list without the endpoint is also told that it departed.
                update(ServiceKey.of(name), service -> {
                    service.remove(entry.instanceId());
                    if (onPurpose) {
                        depart(service, endpoint.id());
                    }
                });
            }
        });
    }

    private void depart(Service service, String id) {
        if (service.find(id).isEmpty()) {
            departures.add(service.key, id, revisions.get());
        }
    }

    /** Call between changes. */
    public CatalogImage save() {
        Map<ServiceKey, Long> ofServices = new HashMap<>();
        withMembers.forEach(key -> ofServices.put(key, read(key, Service::revision)));
        return new CatalogImage(revisions.get(), ofServices, departures.save());
    }

    /** Lists these entries in place of all others, one whole service at a time. Every subscriber hears that it missed changes. */
    public void restore(CatalogImage image, List<StoreEntry> entries) {
        Map<ServiceKey, List<Member>> members = new HashMap<>();
        services.keySet().forEach(key -> members.put(key, new ArrayList<>()));
        for (StoreEntry entry : entries) {
            entry.record()
                    .services()
                    .forEach((name, endpoint) -> members.computeIfAbsent(
                                    ServiceKey.of(name), unused -> new ArrayList<>())
                            .add(member(entry, endpoint)));
        }
        departures.restore(image.departures());
        members.forEach((key, listed) ->
                update(key, service -> service.reset(listed, image.revisions().getOrDefault(key, 0L))));
        revisions.set(image.revision());
    }

    /** The revision of the latest change to any service. */
    public long revision() {
        return revisions.get();
    }

    /** The number of services that have a member. */
    public int serviceCount() {
        return serviceCount.get();
    }

    /** A namespace's services that have a member, sorted. The stream copies nothing, and may show later changes. */
    public Stream<ServiceKey> services(String namespace) {
        return withMembers.tailSet(new ServiceKey(namespace, "")).stream()
                .takeWhile(key -> key.namespace().equals(namespace));
    }

    /** The number of a service's members. */
    public int size(ServiceKey key) {
        Service service = services.get(key);
        return service == null ? 0 : service.size;
    }

    public ServiceSnapshot snapshot(ServiceKey key, ServiceSnapshot.Order order) {
        Service service = services.get(key);
        ServiceSnapshot cached = service == null ? null : service.cached(order);
        return cached != null ? cached : read(key, locked -> locked.snapshot(order));
    }

    /** What a service lists under an id. */
    public Optional<Endpoint> find(ServiceKey key, String id) {
        return read(key, service -> service.find(id).map(Member::endpoint));
    }

    public boolean hasPeerWithId(ServiceKey key, String id) {
        return read(
                key, service -> service.find(id).filter(member -> !member.plain).isPresent());
    }

    /** The ids that left on purpose from a revision on, or with no revision the latest of them. */
    public List<String> departedSince(ServiceKey key, @Nullable Long revision) {
        return departures.since(key, revision);
    }

    /** Subscribes and takes a snapshot in one step, so that the subscriber hears of every later change and no earlier one. */
    public ServiceSnapshot subscribe(ServiceKey key, ServiceSnapshot.Order order, Subscriber subscriber) {
        return read(key, service -> {
            service.subscribe(subscriber);
            return service.snapshot(order);
        });
    }

    public void unsubscribe(ServiceKey key, Subscriber subscriber) {
        update(key, service -> service.unsubscribe(subscriber));
    }

    /**
     * Completes with a service's endpoints once they are past a revision. No thread waits meanwhile. The caller bounds the wait
     * by cancelling the future, or completing it.
     */
    public CompletableFuture<ServiceSnapshot> awaitRevision(ServiceKey key, long revision, Executor executor) {
        CompletableFuture<ServiceSnapshot> result = new CompletableFuture<>();
        Subscriber waiter =
                new RevisionWaiter(executor, revision, () -> snapshot(key, ServiceSnapshot.Order.BY_ENDPOINT), result);
        subscribe(key, ServiceSnapshot.Order.BY_ENDPOINT, waiter);
        var unused = result.whenComplete((snapshot, failure) -> unsubscribe(key, waiter));
        waiter.missedChanges();
        return result;
    }

    private record RevisionWaiter(
            Executor executor,
            long revision,
            Supplier<ServiceSnapshot> latest,
            CompletableFuture<ServiceSnapshot> result)
            implements Subscriber {
        @Override
        public void changed(ChangeBatch batch) {
            missedChanges();
        }

        @Override
        public void missedChanges() {
            Optional.of(latest.get())
                    .filter(snapshot -> snapshot.revision() > revision)
                    .ifPresent(result::complete);
        }
    }

    private <T> T read(ServiceKey key, Function<Service, T> reader) {
        List<T> result = new ArrayList<>(1);
        update(key, service -> result.add(reader.apply(service)));
        return result.getFirst();
    }

    /** The map's own lock on the key guards the service, and also its creation and disposal. */
    private void update(ServiceKey key, Consumer<Service> action) {
        services.compute(key, (unused, existing) -> {
            Service service = existing != null ? existing : new Service(key, revisions);
            boolean wasEmpty = service.size == 0;
            action.accept(service);
            if (wasEmpty && service.size > 0 && withMembers.add(service.key)) {
                serviceCount.incrementAndGet();
            } else if (!wasEmpty && service.size == 0 && withMembers.remove(key)) {
                serviceCount.decrementAndGet();
            }
            return service.isUnused() ? null : service;
        });
    }
}
