package dev.muster.discovery;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.Monitor;
import dev.muster.discovery.internal.concurrent.StepLoop;
import dev.muster.discovery.internal.concurrent.Tasks;
import dev.muster.discovery.internal.registry.Feed;
import dev.muster.discovery.internal.registry.RegistryClosed;
import dev.muster.discovery.internal.registry.Rules;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The whole contract inside one process, for tests and single-process programs. Thread-safe. */
public final class MemoryRegistry implements Registry {
    private final @Nullable MonotonicClock clock;
    private final Monitor monitor = new Monitor();
    private final SortedMap<String, Map<String, Entry>> services = new TreeMap<>();
    private final NavigableSet<Entry> byExpiry =
            new TreeSet<>(Comparator.comparingLong(Entry::expiresAt).thenComparingLong(Entry::serial));
    private final Map<String, Feed> feeds = new HashMap<>();
    private final StepLoop reaper = new StepLoop(step -> Tasks.start("muster-memory-reaper", step), this::reap);
    private final long origin;
    private String generation = UUID.randomUUID().toString();
    private long revision;
    private long serial;
    private boolean closed;

    private record Entry(Lease lease, long expiresAt, long serial) {}

    private MemoryRegistry(@Nullable MonotonicClock clock) {
        this.clock = clock;
        this.origin = clock == null ? 0 : clock.nanos();
    }

    /** A registry whose leases last until they are removed or replaced. */
    public static MemoryRegistry withoutExpiry() {
        return new MemoryRegistry(null);
    }

    /** A registry whose leases lapse by {@code clock}. */
    public static MemoryRegistry withClock(MonotonicClock clock) {
        return new MemoryRegistry(requireNonNull(clock));
    }

    @Override
    public Lease register(String service, Endpoint endpoint, Duration ttl) {
        Rules.checkRegistration(service, endpoint, ttl);
        try (var held = enter()) {
            Lease lease = Lease.of(service, endpoint, ttl, UUID.randomUUID().toString());
            store(lease);
            changed(service, List.of(endpoint), List.of());
            return lease;
        }
    }

    @Override
    public Optional<Lease> registerIfAbsent(String service, Endpoint endpoint, Duration ttl) {
        Rules.checkRegistration(service, endpoint, ttl);
        try (var held = enter()) {
            return entries(service).containsKey(endpoint.id())
                    ? Optional.empty()
                    : Optional.of(register(service, endpoint, ttl));
        }
    }

    @Override
    public void renew(Lease lease) {
        try (var held = enter()) {
            store(find(lease)
                    .orElseThrow(() -> new LeaseExpiredException(lease))
                    .lease());
        }
    }

    @Override
    public Lease update(Lease lease, Endpoint endpoint) {
        try (var held = monitor.enter()) {
            return Registry.super.update(lease, endpoint);
        }
    }

    @Override
    public void deregister(Lease lease) {
        try (var held = enter()) {
            find(lease).ifPresent(this::remove);
        }
    }

    @Override
    public Withdrawal withdraw(Lease lease, Duration timeout) {
        try (var held = enter()) {
            deregister(lease);
            Feed feed = feeds.get(lease.service());
            if (feed == null) {
                return Withdrawal.of(Withdrawal.Outcome.CONFIRMED);
            }
            long unlistedAt = feed.revision();
            Supplier<Feed.LetGo> letGo =
                    () -> feed.letGo(unlistedAt, lease.endpoint().id());
            monitor.await(Deadline.after(timeout), () -> letGo.get() != Feed.LetGo.NOT_YET);
            return switch (letGo.get()) {
                case YES -> Withdrawal.of(Withdrawal.Outcome.CONFIRMED);
                case UNTRACKED ->
                    Withdrawal.unconfirmed(
                            List.of("this process"),
                            "a Watcher in this process never says when it lets go: use a View, or call its release");
                case NOT_YET -> Withdrawal.timedOut(List.of("this process"));
            };
        } catch (InterruptedException e) {
            throw Tasks.interrupted(e);
        }
    }

    @Override
    public Update resolve(String service) {
        Rules.checkService(service);
        try (var held = enter()) {
            return current(service);
        }
    }

    @Override
    public Watcher watch(String service) {
        Rules.checkService(service);
        try (var held = enter()) {
            Feed feed = feeds.get(service);
            if (feed == null) {
                feed = new Feed(() -> monitor.change(() -> dropIfUnused(service)));
                feed.publish(current(service));
                feeds.put(service, feed);
                wakeReaper();
            }
            return feed.open();
        }
    }

    @Override
    public List<String> services() {
        try (var held = enter()) {
            return List.copyOf(services.keySet());
        }
    }

    /** Every lease, token included, and the revision, as JSON in UTF-8. */
    public byte[] snapshot() {
        try (var held = enter()) {
            List<Lease> leases = services.values().stream()
                    .flatMap(entries -> entries.values().stream())
                    .map(Entry::lease)
                    .toList();
            return new Snapshot(revision, leases).encode();
        }
    }

    /**
     * Replaces the contents with a snapshot's, as a new generation. Its leases can be renewed, and each has a full TTL.
     *
     * @throws MalformedException if this is not a snapshot, in which case nothing changes
     */
    public void restore(byte[] snapshot) {
        Snapshot decoded = Snapshot.decode(snapshot);
        try (var held = enter()) {
            services.clear();
            byExpiry.clear();
            decoded.leases().forEach(this::store);
            generation = UUID.randomUUID().toString();
            revision = Math.max(revision + 1, decoded.revision());
            feeds.forEach((service, feed) -> feed.publish(current(service)));
            monitor.signal();
        }
    }

    @Override
    public void close() {
        monitor.change(() -> {
            closed = true;
            feeds.values().forEach(feed -> feed.end(new RegistryClosed()));
            feeds.clear();
            wakeReaper();
        });
    }

    /** Takes the lock and drops lapsed leases, so that no call can see one. */
    private Monitor.Held enter() {
        Monitor.Held held = monitor.enter();
        if (closed) {
            held.close();
            throw new RegistryClosed();
        }
        expire();
        return held;
    }

    private long now() {
        return clock == null ? 0 : clock.nanos() - origin;
    }

    private void expire() {
        while (!byExpiry.isEmpty() && byExpiry.first().expiresAt() <= now()) {
            remove(byExpiry.first());
        }
    }

    /** Only a watcher can notice a lapse between two calls, so no timer is set without one. */
    private Duration reap() {
        try (var held = monitor.enter()) {
            expire();
            return clock == null || feeds.isEmpty() || byExpiry.isEmpty()
                    ? Deadline.FOREVER
                    : Deadline.after(Duration.ofNanos(byExpiry.first().expiresAt() - now()), clock)
                            .nextLook();
        }
    }

    private void wakeReaper() {
        if (clock != null) {
            reaper.wake();
        }
    }

    private void dropIfUnused(String service) {
        if (feeds.computeIfPresent(service, (name, feed) -> feed.isUnused() ? null : feed) == null) {
            wakeReaper();
        }
    }

    private Map<String, Entry> entries(String service) {
        return services.getOrDefault(service, Map.of());
    }

    private Optional<Entry> find(Lease lease) {
        return Optional.ofNullable(entries(lease.service()).get(lease.endpoint().id()))
                .filter(entry -> entry.lease().token().equals(lease.token()));
    }

    private void store(Lease lease) {
        Entry entry = new Entry(lease, now() + lease.ttl().toNanos(), serial++);
        Entry replaced = services.computeIfAbsent(lease.service(), name -> new TreeMap<>())
                .put(lease.endpoint().id(), entry);
        if (replaced != null) {
            byExpiry.remove(replaced);
        }
        byExpiry.add(entry);
        if (!feeds.isEmpty() && byExpiry.first().serial() == entry.serial()) {
            wakeReaper();
        }
    }

    private void remove(Entry entry) {
        String service = entry.lease().service();
        String id = entry.lease().endpoint().id();
        byExpiry.remove(entry);
        entries(service).remove(id);
        if (entries(service).isEmpty()) {
            services.remove(service);
        }
        changed(service, List.of(), List.of(id));
    }

    private void changed(String service, List<Endpoint> put, List<String> removed) {
        revision++;
        Feed feed = feeds.get(service);
        if (feed != null) {
            feed.publishChange(revision, put, removed);
        }
        monitor.signal();
    }

    private Update current(String service) {
        List<Endpoint> endpoints = entries(service).values().stream()
                .map(entry -> entry.lease().endpoint())
                .toList();
        return Update.of(generation, revision, endpoints);
    }
}
