package dev.muster.hub.server.internal.monitoring;

import dev.muster.hub.protocol.HubStatus;
import dev.muster.hub.protocol.internal.HubStatusBody;
import dev.muster.hub.server.internal.callers.CallerSessions;
import dev.muster.hub.server.internal.callers.PendingWithdrawal;
import dev.muster.hub.server.internal.callers.WithdrawalRequest;
import dev.muster.hub.server.internal.catalog.Catalog;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.history.History;
import dev.muster.hub.server.internal.http.EventStreams;
import dev.muster.hub.server.internal.registration.Capacity;
import dev.muster.hub.server.internal.registration.ChangeLocks;
import dev.muster.hub.server.internal.store.TimedStore;
import dev.muster.hub.server.spi.Continuity;
import dev.muster.hub.server.spi.HubStore;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import java.util.function.Supplier;

/** Gathers the hub's state and counts, for the status route and the meters. */
public final class StatusReport {
    private static final int SHOWN_SERVICES = 20;
    private static final int SHOWN_WITHDRAWALS = 100;
    private static final int SHOWN_CALLERS = 20;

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

    public HubStatus now() {
        long revision = catalog.revision();
        List<Map.Entry<String, Integer>> sizes = catalog.services(ServiceKey.DEFAULT_NAMESPACE)
                .map(service -> Map.entry(service.name(), catalog.size(service)))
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
                sessions.describePending(SHOWN_WITHDRAWALS, StatusReport::leaving),
                history.recent());
    }

    private static HubStatus.Leaving leaving(PendingWithdrawal withdrawal, Duration age) {
        WithdrawalRequest request = withdrawal.request();
        return new HubStatusBody.Leaving(
                request.service().name(),
                request.id(),
                age,
                withdrawal.awaitedCount(),
                withdrawal.awaitedNames(SHOWN_CALLERS));
    }
}
