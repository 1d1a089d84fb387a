package dev.muster.hub.server.internal.watch;

import dev.muster.discovery.internal.json.Json;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.ErrorBody;
import dev.muster.hub.server.internal.callers.CallerConnection;
import dev.muster.hub.server.internal.callers.PendingWithdrawal;
import dev.muster.hub.server.internal.callers.WithdrawalRequest;
import dev.muster.hub.server.internal.catalog.Catalog;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.catalog.ServiceSnapshot;
import dev.muster.hub.server.internal.http.Body;
import dev.muster.hub.server.internal.http.EventStream;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One connection of a watch session. The work of a {@link CallerConnection} is done on the stream's loop, in order, behind the
 * changes already handed to that loop. So a caller is asked about an endpoint only after it was told of its removal.
 */
final class SessionStream implements CallerConnection {
    private final EventStream stream;
    private final Catalog catalog;
    private final CatalogJson json;
    private final Body greeting;
    private final Map<ServiceKey, EndpointWatch> watches = new HashMap<>(2);
    private final LinkedHashMap<ServiceKey, @Nullable Long> toSubscribe = new LinkedHashMap<>(2);
    private final LinkedHashSet<PendingWithdrawal> toAsk = new LinkedHashSet<>(2);

    SessionStream(EventStream stream, Catalog catalog, CatalogJson json, Body greeting) {
        this.greeting = greeting;
        this.stream = stream;
        this.catalog = catalog;
        this.json = json;
    }

    @Override
    public void accepted() {
        stream.loop().execute(() -> stream.write(greeting));
    }

    /** This sends a fresh snapshot even of a service that is followed already. */
    @Override
    public void follow(ServiceKey service, @Nullable Long since) {
        later(() -> toSubscribe.put(service, since));
    }

    @Override
    public void unfollow(ServiceKey service) {
        later(() -> {
            toSubscribe.remove(service);
            unsubscribe(service);
        });
    }

    @Override
    public void ask(PendingWithdrawal withdrawal) {
        later(() -> {
            while (!toAsk.isEmpty() && toAsk.getFirst().result().isDone()) {
                toAsk.removeFirst();
            }
            toAsk.add(withdrawal);
        });
    }

    /** Nothing is kept for a stalled reader: its stream ends, and it will ask again. */
    @Override
    public void refuse(Set<ServiceKey> services, HubException why) {
        stream.loop().execute(() -> {
            if (stream.isStalled()) {
                stream.end();
            } else {
                List<String> names = services.stream().map(ServiceKey::name).toList();
                stream.write(
                        CatalogJson.event("refused", Json.object("services", names, "error", ErrorBody.tree(why))));
            }
        });
    }

    @Override
    public void close() {
        stream.loop().execute(stream::end);
    }

    @Override
    public boolean wasEndedByHub() {
        return stream.wasEndedByHub();
    }

    private void later(Runnable change) {
        stream.loop().execute(() -> {
            change.run();
            sendWhatFits();
        });
    }

    void catchUp() {
        List.copyOf(watches.values()).forEach(EndpointWatch::catchUp);
        sendWhatFits();
    }

    private void sendWhatFits() {
        while (!stream.isStalled() && !toSubscribe.isEmpty()) {
            Map.Entry<ServiceKey, @Nullable Long> next = toSubscribe.pollFirstEntry();
            sendSnapshot(next.getKey(), next.getValue());
        }
        while (!stream.isStalled() && !toAsk.isEmpty()) {
            sendNotice(toAsk.removeLast());
        }
    }

    private void sendSnapshot(ServiceKey service, @Nullable Long since) {
        unsubscribe(service);
        EndpointWatch watch = new EndpointWatch(stream, service);
        watches.put(service, watch);
        ServiceSnapshot snapshot = catalog.subscribe(service, ServiceSnapshot.Order.BY_ENDPOINT, watch);
        // This is read after the snapshot, so that it covers every endpoint that the snapshot lacks.
        List<String> departed = catalog.departedSince(service, since);
        if (!departed.isEmpty()) {
            sendDeparted(service, departed);
        }
        stream.write(snapshot.encoded(json.namedSnapshotEvent));
    }

    private void sendNotice(PendingWithdrawal withdrawal) {
        WithdrawalRequest request = withdrawal.request();
        EndpointWatch watch = watches.get(request.service());
        // Without a watch the caller has reconnected, and is asked when it follows the service again.
        if (watch != null) {
            watch.catchUp();
            if (request.exit() != WithdrawalRequest.Exit.BY_CHANGE) {
                sendDeparted(request.service(), List.of(request.id()));
            }
            stream.write(CatalogJson.event(
                    "withdrawal",
                    Json.object(
                            "service", request.service().name(), "id", request.id(), "ticket", withdrawal.ticket())));
        }
    }

    private void sendDeparted(ServiceKey service, List<String> ids) {
        stream.write(CatalogJson.event("departed", Json.object("service", service.name(), "ids", ids)));
    }

    void unsubscribeAll() {
        List.copyOf(watches.keySet()).forEach(this::unsubscribe);
    }

    private void unsubscribe(ServiceKey service) {
        EndpointWatch watch = watches.remove(service);
        if (watch != null) {
            catalog.unsubscribe(service, watch);
            watch.dropBacklog();
        }
    }
}
