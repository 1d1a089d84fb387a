package dev.muster.hub.server.internal.monitoring;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.hub.protocol.HubStatus;
import dev.muster.hub.protocol.internal.HubStatusBody;
import dev.muster.hub.server.internal.callers.CallerSessions;
import dev.muster.hub.server.internal.callers.PendingWithdrawal;
import dev.muster.hub.server.internal.callers.WithdrawalRequest;
import dev.muster.hub.server.internal.catalog.Catalog;
import dev.muster.hub.server.internal.history.Cause;
import dev.muster.hub.server.internal.history.Event;
import dev.muster.hub.server.internal.history.History;
import dev.muster.hub.server.internal.http.EventStreams;
import dev.muster.hub.server.internal.registration.Capacity;
import dev.muster.hub.server.internal.registration.ChangeLocks;
import dev.muster.hub.server.internal.store.TimedStore;
import dev.muster.hub.server.spi.Continuity;
import dev.muster.hub.server.spi.HubStore;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Supplier;

/** Gathers the hub's state and counts, for the status route and the meters. */
public final class StatusReport {
    private static final int SHOWN_SERVICES = 20;
    private static final int SHOWN_WITHDRAWALS = 100;
    private static final int SHOWN_CALLERS = 20;
    private static final int SHOWN_CHANGES = 100;

    private final Supplier<UUID> hubId;
    private final HubStore store;
    private final ChangeLocks locks;
    private final Capacity capacity;
    private final Catalog catalog;
    private final CallerSessions sessions;
    private final History history;
    private final EventStreams streams;
    private final long startedAtNanos = System.nanoTime();

    public StatusReport(
            Supplier<UUID> hubId,
            HubStore store,
            ChangeLocks locks,
            Capacity capacity,
            Catalog catalog,
            CallerSessions sessions,
            History history,
            EventStreams streams) {
        this.hubId = hubId;
        this.store = store;
        this.locks = locks;
        this.capacity = capacity;
        this.catalog = catalog;
        this.sessions = sessions;
        this.history = history;
        this.streams = streams;
    }

    /** Throws the 503 to answer, unless the hub takes registrations. */
    public void checkReady() {
        locks.checkOpen();
        TimedStore.checkLive(store.continuity());
    }

    /** What all the namespaces have together. */
    record Totals(long services, Catalog.Counts endpoints, int cordons, int splits, long awayCallers) {}

    Totals totals() {
        List<Catalog.Counts> counts = catalog.namespaces()
                .flatMap(catalog::registeredServices)
                .map(catalog::counts)
                .toList();
        return new Totals(
                counts.stream().filter(each -> each.listed() > 0).count(),
                counts.stream().reduce(Catalog.Counts.NONE, Catalog.Counts::plus),
                catalog.policies().cordons().values().stream()
                        .mapToInt(List::size)
                        .sum(),
                catalog.policies().splits().size(),
                sessions.awayCount());
    }

    public HubStatus of(String namespace) {
        long revision = catalog.revision();
        List<Map.Entry<String, Integer>> sizes = catalog.services(namespace)
                .map(service ->
                        Map.entry(service.name(), catalog.counts(service).listed()))
                .filter(service -> service.getValue() > 0)
                .sorted(Map.Entry.<String, Integer>comparingByValue().reversed())
                .toList();
        Map<String, Integer> largest = new LinkedHashMap<>();
        sizes.stream()
                .limit(SHOWN_SERVICES)
                .forEachOrdered(service -> largest.put(service.getKey(), service.getValue()));
        return new HubStatusBody(
                hubId.get(),
                !locks.isClosed() && store.continuity() == Continuity.LIVE,
                Duration.ofNanos(System.nanoTime() - startedAtNanos),
                store.kind(),
                store.continuity().name().toLowerCase(Locale.ROOT),
                locks.isPerOwner() ? "per_owner" : "hub_wide",
                capacity.registrations(),
                sizes.size(),
                sizes.stream().mapToInt(Map.Entry::getValue).sum(),
                streams.count(),
                revision,
                largest,
                sessions.describePending(namespace, SHOWN_WITHDRAWALS, StatusReport::leaving),
                recent(namespace));
    }

    private List<HubStatus.Change> recent(String namespace) {
        return history
                .find(namespace, entry -> Cause.ofWord(entry.event().kind()).isPresent(), SHOWN_CHANGES)
                .stream()
                .map(StatusReport::change)
                .toList();
    }

    private static HubStatus.Change change(History.Entry entry) {
        Event event = entry.event();
        return new HubStatusBody.Change(
                Instant.ofEpochMilli(entry.timeMillis()),
                requireNonNull(event.service()),
                requireNonNull(event.id()),
                requireNonNull(event.address()),
                Cause.ofWord(event.kind()).orElseThrow().isArrival(),
                event.kind());
    }

    private static HubStatus.Leaving leaving(PendingWithdrawal withdrawal, Duration age) {
        WithdrawalRequest request = withdrawal.request();
        return new HubStatusBody.Leaving(
                request.service().name(),
                request.id(),
                age,
                Optional.of(Deadline.longer(
                        Duration.ZERO,
                        request.timeout().plus(request.extension()).minus(age))),
                withdrawal.awaitedCount(),
                withdrawal.awaitedNames(SHOWN_CALLERS));
    }
}
