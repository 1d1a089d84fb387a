package dev.muster.hub.server.internal.callers;

import dev.muster.hub.server.internal.catalog.ServiceKey;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import java.util.function.BinaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The callers that read a service now and then, keep what they read, and never say when they have let go. All that can be
 * known of one is by when its copy should have turned over. Not thread-safe.
 */
final class Pollers {
    /** Beyond this many, new ones are counted together under one name. */
    private static final int MAX_NAMED = 32_768;

    private final long memoryNanos;
    private final Map<ServiceKey, Map<Identity, CallersImage.Poller>> byService = new HashMap<>();
    private final TreeSet<CallersImage.Poller> byEnd = new TreeSet<>(Comparator.comparingLong(this::forgetNanos)
            .thenComparing(CallersImage.Poller::service)
            .thenComparing(CallersImage.Poller::name)
            .thenComparing(CallersImage.Poller::protocol)
            .thenComparingLong(CallersImage.Poller::cacheNanos));

    private record Identity(String name, String protocol, long cacheNanos) {
        static Identity of(CallersImage.Poller poller) {
            return new Identity(poller.name(), poller.protocol(), poller.cacheNanos());
        }
    }

    Pollers(Duration memory) {
        this.memoryNanos = memory.toNanos();
    }

    /** One that has stopped reading may have lost the hub and kept its list, so it is remembered as any caller is. */
    private long forgetNanos(CallersImage.Poller poller) {
        return poller.readsUntilNanos() + Math.max(poller.cacheNanos(), memoryNanos);
    }

    void add(CallersImage.Poller given) {
        Map<Identity, CallersImage.Poller> known =
                byService.computeIfAbsent(given.service(), unused -> new HashMap<>(2));
        CallersImage.Poller poller = byEnd.size() < MAX_NAMED || known.containsKey(Identity.of(given))
                ? given
                : new CallersImage.Poller(
                        given.service(),
                        CallerEvent.Polled.UNNAMED,
                        given.protocol(),
                        given.readsUntilNanos(),
                        given.cacheNanos());
        CallersImage.Poller before = known.get(Identity.of(poller));
        if (before == null || before.readsUntilNanos() < poller.readsUntilNanos()) {
            Optional.ofNullable(before).ifPresent(byEnd::remove);
            known.put(Identity.of(poller), poller);
            byEnd.add(poller);
        }
    }

    private void remove(CallersImage.Poller poller) {
        byEnd.remove(poller);
        byService.computeIfPresent(poller.service(), (service, known) -> {
            known.remove(Identity.of(poller));
            return known.isEmpty() ? null : known;
        });
    }

    /** Those that read the service, alone or with the rest of its namespace. */
    Stream<CallersImage.Poller> of(ServiceKey service) {
        return Stream.of(service, ServiceKey.everyIn(service.namespace()))
                .flatMap(key -> byService.getOrDefault(key, Map.of()).values().stream());
    }

    Stream<Follower> describe(ServiceKey service, long nowNanos) {
        return of(service)
                .collect(Collectors.toMap(
                        poller -> List.of(poller.name(), poller.protocol()),
                        poller -> poller,
                        BinaryOperator.maxBy(Comparator.comparingLong(Pollers::quietFrom))))
                .values()
                .stream()
                .map(poller -> nowNanos < quietFrom(poller)
                        ? new Follower(poller.name(), poller.protocol(), Follower.State.POLLING, null)
                        : new Follower(
                                poller.name(),
                                poller.protocol(),
                                Follower.State.AWAY,
                                Duration.ofNanos(Math.max(0, forgetNanos(poller) - nowNanos))));
    }

    private static long quietFrom(CallersImage.Poller poller) {
        return poller.readsUntilNanos() + poller.cacheNanos();
    }

    void forgetNamed(ServiceKey service, String name, long nowNanos) {
        of(service)
                .filter(poller -> poller.name().equals(name) && nowNanos >= quietFrom(poller))
                .toList()
                .forEach(this::remove);
    }

    boolean hasEnded(long nowNanos) {
        return !byEnd.isEmpty() && forgetNanos(byEnd.first()) <= nowNanos;
    }

    void expire(long nowNanos) {
        while (hasEnded(nowNanos)) {
            remove(byEnd.first());
        }
    }

    List<CallersImage.Poller> save() {
        return List.copyOf(byEnd);
    }

    void restore(List<CallersImage.Poller> saved) {
        byEnd.clear();
        byService.clear();
        saved.forEach(this::add);
    }
}
