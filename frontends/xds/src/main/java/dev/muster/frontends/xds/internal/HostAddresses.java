package dev.muster.frontends.xds.internal;

import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MonotonicClock;
import dev.muster.discovery.internal.net.ServerAddress;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Looks up the endpoints' host names in the background, since an assignment holds only IP addresses. Thread-safe. */
final class HostAddresses {
    private static final Logger LOG = LoggerFactory.getLogger(HostAddresses.class);
    private static final long REFRESH_NANOS = SECONDS.toNanos(30);
    private static final long RETRY_NANOS = SECONDS.toNanos(1);
    private static final long UNUSED_NANOS = MINUTES.toNanos(5);
    private static final int MAX_NAMES = 65_536;
    private static final int THREADS = 8;

    private final MonotonicClock clock;
    private final Function<Endpoint, List<ServerAddress>> resolver;
    private final Map<String, Entry> entries = new ConcurrentHashMap<>();
    private final AtomicLong version = new AtomicLong();

    // A new name does not queue behind the repeats. Each is in a queue once at most, so MAX_NAMES bounds both.
    private final Executor firstLookups = threads();
    private final Executor laterLookups = threads();

    private long retriedAtNanos;
    private long refreshedAtNanos;

    private static final class Entry {
        final long addedAtNanos;
        volatile @Nullable String ip;
        volatile boolean tried;
        volatile boolean underWay;
        volatile long usedAtNanos;

        Entry(long nowNanos) {
            addedAtNanos = nowNanos;
            usedAtNanos = nowNanos;
        }
    }

    HostAddresses(MonotonicClock clock, Function<Endpoint, List<ServerAddress>> resolver) {
        this.clock = clock;
        this.resolver = resolver;
        this.retriedAtNanos = clock.nanos();
        this.refreshedAtNanos = retriedAtNanos;
    }

    private static Executor threads() {
        ThreadPoolExecutor pool = new ThreadPoolExecutor(
                THREADS,
                THREADS,
                5,
                SECONDS,
                new LinkedBlockingQueue<>(),
                Thread.ofPlatform().daemon().name("muster-hub-xds-lookup").factory());
        pool.allowCoreThreadTimeOut(true);
        return pool;
    }

    /** Begins the lookups that are needed. Returns false while one of them is worth waiting for, which is a second at most. */
    boolean lookUp(List<String> names) {
        long now = clock.nanos();
        boolean ready = true;
        for (String name : names) {
            Entry entry = entries.size() < MAX_NAMES
                    ? entries.computeIfAbsent(name, absent -> start(name, new Entry(now)))
                    : entries.get(name);
            if (entry != null) {
                entry.usedAtNanos = now;
                ready &= entry.tried || now - entry.addedAtNanos >= RETRY_NANOS;
            }
        }
        return ready;
    }

    private Entry start(String name, Entry entry) {
        entry.underWay = true;
        (entry.tried ? laterLookups : firstLookups).execute(() -> {
            // A name that stops resolving keeps its address: the registry says that its endpoint is still there.
            String before = entry.ip;
            List<String> found = resolver.apply(Endpoint.of(name, 1)).stream()
                    .map(ServerAddress::host)
                    .toList();
            boolean changes = !found.isEmpty() && (before == null || !found.contains(before));
            boolean isFirst = !entry.tried;
            if (changes) {
                entry.ip = found.getFirst();
            } else if (isFirst) {
                LOG.warn("xDS leaves out the endpoints at {} until that name resolves on the hub", name);
            }
            entry.tried = true;
            entry.underWay = false;
            if (changes || isFirst) {
                version.incrementAndGet();
            }
        });
        return entry;
    }

    Optional<String> of(String name) {
        return Optional.ofNullable(entries.get(name)).map(entry -> entry.ip);
    }

    /** Rises whenever the streams should take their assignments afresh. */
    long version() {
        return version.get();
    }

    /** Looks the names up again when that is due, and forgets those that no stream uses. One thread calls this. */
    void refresh() {
        long now = clock.nanos();
        if (now - retriedAtNanos < RETRY_NANOS || entries.isEmpty()) {
            return;
        }
        retriedAtNanos = now;
        boolean all = now - refreshedAtNanos >= REFRESH_NANOS;
        entries.values().removeIf(entry -> !entry.underWay && now - entry.usedAtNanos > UNUSED_NANOS);
        entries.forEach((name, entry) -> {
            if (!entry.underWay && (all || entry.ip == null)) {
                var unused = start(name, entry);
            }
        });
        if (all) {
            refreshedAtNanos = now;
            // This has the streams show which names they still use.
            version.incrementAndGet();
        }
    }
}
