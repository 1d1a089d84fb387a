package dev.muster.hub.server.internal.directory;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.internal.registry.Rules;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.server.internal.http.EventStream;
import dev.muster.hub.server.spi.StoreEntry;
import dev.muster.node.InstanceId;
import io.vertx.core.buffer.Buffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The services: the hub's built-in extension. It follows the registrations, so a member goes when its registration does,
 * by no other path. Looking up a service that has not changed takes no lock and encodes nothing.
 */
public final class Directory {
    private final String generation;
    private final AtomicLong revisions;
    private final ConcurrentHashMap<String, Service> services = new ConcurrentHashMap<>();
    private final Map<InstanceId, StoreEntry> listed = new ConcurrentHashMap<>();
    private final Departures departures = new Departures();
    private final Ledger ledger;

    /** Hears each change to the entries that the directory holds, under the owner's lock. */
    public interface Ledger {
        void replaced(@Nullable StoreEntry before, @Nullable StoreEntry now);
    }

    public Directory(String generation, long firstRevision, Ledger ledger) {
        this.ledger = ledger;
        this.revisions = new AtomicLong(firstRevision);
        this.generation = generation;
    }

    /** Makes an instance's memberships those of its entry. The caller holds the owner's lock. */
    public void set(StoreEntry entry) {
        InstanceId owner = entry.instanceId();
        Map<String, Endpoint> now = entry.record().services();
        StoreEntry before = listed.put(owner, entry);
        ledger.replaced(before, entry);
        // Joining one more service costs one member's encoding, however many the instance is in.
        Map<String, Endpoint> shown = before != null && before.incarnation() == entry.incarnation()
                ? before.record().services()
                : Map.of();
        now.forEach((name, endpoint) -> {
            if (!endpoint.equals(shown.get(name))) {
                Member member =
                        Member.of(owner, endpoint, entry.record().plainId().isPresent());
                change(name, service -> {
                    service.put(member);
                    departures.remove(name, endpoint.id());
                });
            }
        });
        if (before != null) {
            leaveAllBut(before, now.keySet(), true);
        }
    }

    /** Drops an instance, unless it has a later incarnation. The caller holds the owner's lock. */
    public void remove(InstanceId owner, long incarnation, boolean onPurpose) {
        StoreEntry before = listed.get(owner);
        if (before != null && before.incarnation() <= incarnation) {
            listed.remove(owner);
            ledger.replaced(before, null);
            leaveAllBut(before, Set.of(), onPurpose);
        }
    }

    private void leaveAllBut(StoreEntry entry, Set<String> kept, boolean onPurpose) {
        entry.record().services().forEach((name, endpoint) -> {
            if (!kept.contains(name)) {
                // In one step, so that whoever is sent a list without it is also told that it departed.
                change(name, service -> {
                    service.remove(entry.instanceId());
                    if (onPurpose) {
                        noteDeparture(name, service, endpoint.id());
                    }
                });
            }
        });
    }

    /** Notes that an endpoint which was no longer listed has now left on purpose. */
    public void departed(String name, String id) {
        change(name, service -> noteDeparture(name, service, id));
    }

    private void noteDeparture(String name, Service service, String id) {
        if (service.find(id).isEmpty()) {
            departures.add(name, id, revisions.get());
        }
    }

    /** The ids that left on purpose from a revision on, or with none the latest of them. */
    List<String> departedSince(String name, @Nullable Long revision) {
        return departures.since(name, revision);
    }

    public void checkNoPeerHasId(String name, Endpoint endpoint) {
        if (read(name, service -> service.hasPeerWithId(endpoint.id()))) {
            throw new HubException(ErrorCode.CONFLICT, "a registered peer has the id " + endpoint.id() + " in " + name);
        }
    }

    /** The names that have a member, sorted. */
    public List<String> names() {
        return services.entrySet().stream()
                .filter(entry -> entry.getValue().size > 0)
                .map(Map.Entry::getKey)
                .sorted()
                .toList();
    }

    /** The number of members, by the name of each service that has one. */
    public Map<String, Integer> sizes() {
        Map<String, Integer> sizes = new HashMap<>();
        services.forEach((name, service) -> sizes.put(name, service.size));
        sizes.values().removeIf(size -> size == 0);
        return sizes;
    }

    public long revision() {
        return revisions.get();
    }

    /** Sorted by id. */
    public List<Endpoint> list(String name) {
        return read(name, Service::list);
    }

    public Optional<Endpoint> find(String name, String id) {
        return read(name, service -> service.find(id));
    }

    public Buffer endpoints(String name) {
        Service service = services.get(name);
        Buffer cached = service == null ? null : service.cachedEndpoints;
        return cached != null ? cached : read(Rules.checkService(name), Service::endpoints);
    }

    public Buffer instances(String name) {
        Service service = services.get(name);
        Buffer cached = service == null ? null : service.cachedInstances;
        return cached != null ? cached : read(Rules.checkService(name), Service::instances);
    }

    /** Call on the stream's loop. */
    public void watchInstances(String name, String watcher, EventStream stream) {
        InstanceSubscriber subscriber = new InstanceSubscriber(stream);
        watchPlainly(name, watcher, stream, subscriber, subscriber::catchUp);
    }

    /** Call on the stream's loop. */
    public void watchEndpoints(String name, String watcher, EventStream stream) {
        EndpointSubscriber subscriber = new EndpointSubscriber(stream, null);
        watchPlainly(name, watcher, stream, subscriber, subscriber::catchUp);
    }

    private void watchPlainly(
            String name, String watcher, EventStream stream, Subscriber subscriber, Runnable catchUp) {
        stream.listen(
                catchUp,
                () -> change(name, service -> {
                    service.unsubscribe(subscriber);
                    service.countPlainWatcher(watcher, -1);
                }));
        stream.write(read(name, service -> {
            service.subscribe(subscriber);
            service.countPlainWatcher(watcher, 1);
            return subscriber.opening(service);
        }));
    }

    /** The event that tells a watcher that it can no longer be kept up to date. */
    public static Buffer disconnected() {
        return Bodies.frame("disconnected", null);
    }

    /** Subscribes and takes the opening frame in one step, so that no change is missed or seen twice. */
    Buffer subscribe(String name, Subscriber subscriber) {
        return read(name, service -> {
            service.subscribe(subscriber);
            return subscriber.opening(service);
        });
    }

    void unsubscribe(String name, Subscriber subscriber) {
        change(name, service -> service.unsubscribe(subscriber));
    }

    /** The names of those who watch a service with no session, and so never say that they have let go. */
    public List<String> plainWatchers(String name) {
        return read(name, Service::plainWatchers);
    }

    private <T> T read(String name, Function<Service, T> reader) {
        List<T> result = new ArrayList<>(1);
        change(name, service -> result.add(reader.apply(service)));
        return result.getFirst();
    }

    /** The map's own lock on the name guards the service, and its creation and disposal with it. */
    private void change(String name, Consumer<Service> change) {
        services.compute(name, (unused, existing) -> {
            Service service = existing != null ? existing : new Service(name, generation, revisions);
            change.accept(service);
            return service.isUnused() ? null : service;
        });
    }
}
