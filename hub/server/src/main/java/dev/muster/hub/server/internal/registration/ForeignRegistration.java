package dev.muster.hub.server.internal.registration;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.hub.server.internal.catalog.Origin;
import dev.muster.hub.server.internal.catalog.PlainIds;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.spi.StoreRecord;
import dev.muster.node.InstanceId;
import java.time.Duration;
import java.util.Optional;

/** A registration that came through a frontend. It is in one service, and has no credential. */
public record ForeignRegistration(ServiceKey service, Endpoint endpoint, Duration ttl, Origin origin) {
    /** A TTL for one that never expires. */
    public static final Duration FOR_EVER = Deadline.FOREVER;

    static Optional<ForeignRegistration> of(StoreRecord record) {
        return OriginFormat.read(record)
                .flatMap(origin -> record.services().entrySet().stream()
                        .findAny()
                        .map(only -> new ForeignRegistration(
                                new ServiceKey(record.namespace(), only.getKey()),
                                only.getValue(),
                                record.ttl(),
                                origin)));
    }

    InstanceId instance() {
        return PlainIds.ofForeign(service, endpoint.id());
    }
}
