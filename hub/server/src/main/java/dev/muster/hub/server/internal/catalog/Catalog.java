package dev.muster.hub.server.internal.catalog;

import dev.muster.discovery.Endpoint;
import dev.muster.hub.protocol.Selector;
import dev.muster.hub.server.spi.RemovalCause;
import dev.muster.hub.server.spi.StoreChange;
import dev.muster.hub.server.spi.StoreEntry;
import dev.muster.hub.server.spi.StoreRecord;
import dev.muster.node.InstanceId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Says what is listed in each service: the members that are not cordoned or switched off and pass their checks, each at the weight
 * that a split gives it. Only the changes that the store has {@linkplain #apply applied} alter it. Taking a
 * snapshot of a service that has not changed needs no lock and copies nothing. Thread-safe.
 */
public final class Catalog {
    private final AtomicLong revisions;
    private final ConcurrentHashMap<ServiceKey, Service> services = new ConcurrentHashMap<>();
    private final NavigableSet<ServiceKey> withMembers = new ConcurrentSkipListSet<>();
    private final NavigableSet<ServiceKey> withCapitals = new ConcurrentSkipListSet<>();
    private final List<CatalogListener> listeners = new CopyOnWriteArrayList<>();
    private final Function<StoreRecord, Optional<Origin>> origins;
    private final AtomicInteger serviceCount = new AtomicInteger();
    private final Departures departures = new Departures();

    private final Policies policies = new Policies();
    private volatile long settled;

    /** How many of a service's members are listed, and how many are not. Those that fail their checks are among the latter. */
    public record Counts(int listed, int unlisted, int failing) {
        public static final Counts NONE = new Counts(0, 0, 0);

        Counts plus(@Nullable Member member, int sign) {
            if (member == null) {
                return this;
            }
            boolean fails = member.failure != null && !member.failure.equals(CheckFailure.UNCHECKED);
            return new Counts(
                    listed + (member.isListed() ? sign : 0),
                    unlisted + (member.isListed() ? 0 : sign),
                    failing + (fails ? sign : 0));
        }

        public Counts plus(Counts other) {
            return new Counts(listed + other.listed, unlisted + other.unlisted, failing + other.failing);
        }

        boolean isEmpty() {
            return listed + unlisted == 0;
        }
    }

    public Catalog(long firstRevision) {
        this(firstRevision, record -> Optional.empty());
    }

    /** @param origins tells which records came through a frontend */
    public Catalog(long firstRevision, Function<StoreRecord, Optional<Origin>> origins) {
        this.origins = origins;
        this.revisions = new AtomicLong(firstRevision);
        this.settled = firstRevision;
    }

    /** Takes the store's changes, in order and one at a time. A rule counts only once it has been read, and given to {@link #applyRule}. */
    public void apply(StoreChange change) {
        switch (change) {
            case StoreChange.Loaded(StoreEntry entry) -> join(entry, Map.of());
            case StoreChange.Written written -> replace(written.before(), written.after());
            case StoreChange.Removed(StoreEntry before, RemovalCause cause) ->
                leaveAllBut(before, Set.of(), cause == RemovalCause.WITHDREW);
            case StoreChange.Departed(String namespace, String name, String id) ->
                update(new ServiceKey(namespace, name), service -> service.depart(id));
            case StoreChange.RuleChanged unread -> {}
        }
        settle();
    }

    private void replace(@Nullable StoreEntry before, StoreEntry after) {
        boolean sameRecord = before != null && before.incarnation() == after.incarnation();
        join(after, before != null && sameRecord ? before.record().services() : Map.of());
        if (before != null) {
            boolean moved = !before.record().namespace().equals(after.record().namespace());
            leaveAllBut(before, moved ? Set.of() : after.record().services().keySet(), true);
        }
    }

    /** Puts an entry in each of its services, but for those in which it is {@code present} already as it is. */
    private void join(StoreEntry entry, Map<String, Endpoint> present) {
        servicesOf(entry).forEach((name, endpoint) -> {
            if (!endpoint.equals(present.get(name))) {
                put(keyOf(entry, name), member(entry, endpoint));
            }
        });
    }

    private void put(ServiceKey key, Member member) {
        update(key, service -> service.put(member, policies.of(key)));
    }

    private static ServiceKey keyOf(StoreEntry entry, String service) {
        return new ServiceKey(entry.record().namespace(), service);
    }

    private Member member(StoreEntry entry, Endpoint endpoint) {
        Optional<Origin> origin = origins.apply(entry.record());
        if (origin.isPresent()) {
            return new Member(entry.instanceId(), endpoint, origin.get());
        }
        return new Member(
                entry.instanceId(),
                entry.record().plainId().isPresent() ? Member.Kind.PLAIN : Member.Kind.PEER,
                endpoint,
                null);
    }

    private static Member member(ServiceKey key, StaticEndpoint added) {
        return new Member(
                PlainIds.ofStatic(key, added.endpoint().id()), Member.Kind.STATIC, added.endpoint(), added.failure());
    }

    /** They are sorted, so that every hub of a cluster gives each the same revision. */
    private static Map<String, Endpoint> servicesOf(StoreEntry entry) {
        Map<String, Endpoint> services = entry.record().services();
        return services.size() < 2 ? services : new TreeMap<>(services);
    }

    private void leaveAllBut(StoreEntry entry, Set<String> kept, boolean onPurpose) {
        servicesOf(entry).forEach((name, endpoint) -> {
            if (!kept.contains(name)) {
                remove(keyOf(entry, name), entry.instanceId(), onPurpose ? endpoint.id() : null);
            }
        });
    }

    /** This is one step, so that whoever is sent a list without the endpoint is also told that it departed. */
    private void remove(ServiceKey key, InstanceId instance, @Nullable String departed) {
        update(key, service -> {
            service.remove(instance, policies.of(key));
            Optional.ofNullable(departed).ifPresent(service::depart);
        });
    }

    /** Takes a rule that the store has applied, in order with its other changes. */
    public void applyRule(Rule rule) {
        switch (rule) {
            case Rule.Cordons cordons -> {
                List<Cordon> before = policies.cordons().getOrDefault(cordons.namespace(), List.of());
                policies.set(cordons);
                List<Cordon> changed = differing(before, cordons.cordons());
                registeredServices(cordons.namespace())
                        .filter(key -> changed.stream()
                                .anyMatch(cordon -> cordon.selector().covers(key.name())))
                        .forEachOrdered(this::reapply);
            }
            case Rule.OfSplit split -> {
                policies.set(split);
                reapply(split.service());
            }
            case Rule.OfStatic(ServiceKey key, String id, StaticEndpoint added) -> {
                if (added == null) {
                    remove(key, PlainIds.ofStatic(key, id), id);
                } else {
                    put(key, member(key, added));
                }
            }
        }
        settle();
    }

    private static List<Cordon> differing(List<Cordon> before, List<Cordon> after) {
        Set<Cordon> inBoth = new HashSet<>(before);
        inBoth.retainAll(Set.copyOf(after));
        return Stream.concat(before.stream(), after.stream())
                .filter(cordon -> !inBoth.contains(cordon))
                .toList();
    }

    private void reapply(ServiceKey key) {
        update(key, service -> service.reapply(policies.of(key)));
    }

    public Policies policies() {
        return policies;
    }

    /** Call between changes. */
    public CatalogImage save() {
        Map<ServiceKey, Long> ofServices = new HashMap<>();
        withMembers.forEach(key -> ofServices.put(key, read(key, Service::revision)));
        return new CatalogImage(revisions.get(), ofServices, departures.save());
    }

    /** Takes these entries and rules in place of all others, one whole service at a time. Every subscriber hears that it missed changes. */
    public void restore(CatalogImage image, List<StoreEntry> entries, List<Rule> rules) {
        Map<ServiceKey, List<Member>> members = new HashMap<>();
        Function<ServiceKey, List<Member>> membersOf = key -> members.computeIfAbsent(key, unused -> new ArrayList<>());
        services.keySet().forEach(key -> members.put(key, new ArrayList<>()));
        for (StoreEntry entry : entries) {
            entry.record()
                    .services()
                    .forEach((name, endpoint) ->
                            membersOf.apply(keyOf(entry, name)).add(member(entry, endpoint)));
        }
        policies.clear();
        for (Rule rule : rules) {
            switch (rule) {
                case Rule.Cordons cordons -> policies.set(cordons);
                case Rule.OfSplit split -> policies.set(split);
                case Rule.OfStatic(ServiceKey key, String id, StaticEndpoint added) ->
                    Optional.ofNullable(added)
                            .ifPresent(present -> membersOf.apply(key).add(member(key, present)));
            }
        }
        departures.restore(image.departures());
        members.forEach((key, all) -> update(
                key,
                service ->
                        service.reset(all, policies.of(key), image.revisions().getOrDefault(key, 0L))));
        revisions.set(image.revision());
        settled = image.revision();
        listeners.forEach(CatalogListener::reset);
    }

    /** The revision of the latest change to any service. */
    public long revision() {
        return revisions.get();
    }

    /** As {@link #revision}, but without a change that is under way. So whatever is read next has every change up to it. */
    public long settledRevision() {
        return settled;
    }

    private void settle() {
        if (settled != revisions.get()) {
            settled = revisions.get();
            listeners.forEach(CatalogListener::settled);
        }
    }

    /** The number of services that have a member. */
    public int serviceCount() {
        return serviceCount.get();
    }

    /** A namespace's services that have a listed member, sorted. The stream copies nothing, and may show later changes. */
    public Stream<ServiceKey> services(String namespace) {
        return registeredServices(namespace).filter(key -> counts(key).listed() > 0);
    }

    /** As {@link #services}, with those whose members are all unlisted. */
    public Stream<ServiceKey> registeredServices(String namespace) {
        return withMembers.tailSet(new ServiceKey(namespace, "")).stream()
                .takeWhile(key -> key.namespace().equals(namespace));
    }

    /** The services of a namespace that a selector is about. */
    public Stream<ServiceKey> coveredBy(String namespace, Selector selector) {
        return selector.service()
                .map(name -> Stream.of(new ServiceKey(namespace, name)))
                .orElseGet(() -> registeredServices(namespace));
    }

    /** The namespaces that have a member, sorted. */
    public Stream<String> namespaces() {
        // No service's name is above a tilde.
        return Stream.iterate(
                        withMembers.ceiling(new ServiceKey("", "")),
                        Objects::nonNull,
                        key -> withMembers.ceiling(new ServiceKey(key.namespace(), "~")))
                .map(ServiceKey::namespace);
    }

    /** For a protocol that ignores case: the service with this very name if it has a member, or else one that differs only in case. */
    public ServiceKey inAnyCase(ServiceKey key) {
        if (!counts(key).isEmpty()) {
            return key;
        }
        ServiceKey lower = key.inLowerCase();
        return !counts(lower).isEmpty()
                ? lower
                : withCapitals.tailSet(new ServiceKey(key.namespace(), "")).stream()
                        .takeWhile(other -> other.namespace().equals(key.namespace()))
                        .filter(other -> other.name().equalsIgnoreCase(key.name()))
                        .findFirst()
                        .orElse(key);
    }

    /** It hears of each change from now on, for the catalog's whole life. */
    public void listen(CatalogListener listener) {
        listeners.add(listener);
    }

    public Counts counts(ServiceKey key) {
        Service service = services.get(key);
        return service == null ? Counts.NONE : service.counts;
    }

    public ServiceSnapshot snapshot(ServiceKey key, ServiceSnapshot.Order order) {
        Service service = services.get(key);
        ServiceSnapshot cached = service == null ? null : service.cached(order);
        return cached != null ? cached : read(key, locked -> locked.snapshot(order));
    }

    /** What a service lists under an id. */
    public Optional<Endpoint> find(ServiceKey key, String id) {
        return member(key, id).filter(Member::isListed).map(Member::endpoint);
    }

    /** One for each id, listed or not, sorted by id. */
    public List<Member> members(ServiceKey key) {
        return snapshot(key, ServiceSnapshot.Order.WITH_UNLISTED).members();
    }

    /** The member that has an id, listed or not. */
    public Optional<Member> member(ServiceKey key, String id) {
        return read(key, service -> service.find(id));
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
            Service service = existing != null ? existing : new Service(key, revisions, departures, listeners);
            boolean wasEmpty = service.counts.isEmpty();
            action.accept(service);
            if (wasEmpty && !service.counts.isEmpty() && withMembers.add(service.key)) {
                serviceCount.incrementAndGet();
                if (!key.equals(key.inLowerCase())) {
                    withCapitals.add(key);
                }
            } else if (!wasEmpty && service.counts.isEmpty() && withMembers.remove(key)) {
                serviceCount.decrementAndGet();
                withCapitals.remove(key);
            }
            return service.isUnused() ? null : service;
        });
    }
}
