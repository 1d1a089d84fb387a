package dev.muster.hub.server.internal.frontend;

import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.Selector;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.hub.server.internal.catalog.Author;
import dev.muster.hub.server.internal.catalog.Catalog;
import dev.muster.hub.server.internal.catalog.Cordon;
import dev.muster.hub.server.internal.catalog.PlainIds;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.operating.Cordons;
import dev.muster.hub.server.internal.operating.Operator;
import dev.muster.hub.server.internal.operating.RuleFormat;
import dev.muster.hub.server.internal.store.TimedStore;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The cordons that foreign providers set on themselves. Unlike an operator's, one ends with its registration. A provider can
 * neither lift nor replace an operator's. Each command blocks, and fails with the {@link HubException} to answer.
 */
public final class Maintenance {
    private static final Logger LOG = LoggerFactory.getLogger(Maintenance.class);
    private static final int MAX_REASON_CHARS = 200;
    private static final int TICKS_PER_SWEEP = 10;

    /** A namespace's cordons share one limit, of which providers must leave the operators a good part. */
    private static final int MAX_BYTES = 160 * 1024;

    private final Cordons cordons;
    private final Catalog catalog;
    private final TimedStore store;
    private final InstantSource time;
    private final AtomicBoolean sweeping = new AtomicBoolean();
    private int ticks;

    public Maintenance(Cordons cordons, Catalog catalog, TimedStore store, InstantSource time) {
        this.store = store;
        this.cordons = cordons;
        this.catalog = catalog;
        this.time = time;
    }

    public void begin(ServiceKey service, String id, String reason) {
        if (cordonOf(service, id).filter(cordon -> !cordon.isProviders()).isPresent()) {
            return;
        }
        int bytes = catalog.policies().cordons().getOrDefault(service.namespace(), List.of()).stream()
                .filter(Cordon::isProviders)
                .mapToInt(cordon -> Json.bytes(RuleFormat.tree(cordon)).length)
                .sum();
        if (bytes > MAX_BYTES) {
            throw new HubException(ErrorCode.UNAVAILABLE, "too many providers of this namespace are out of service")
                    .withReason(Wire.REASON_LIMIT);
        }
        String shown = Text.escape(reason.substring(0, Math.min(reason.length(), MAX_REASON_CHARS)));
        cordons.set(provider(service, shown), Selector.endpoint(service.name(), id), Optional.empty(), true);
    }

    public boolean isUnderWay(ServiceKey service, String id) {
        return cordonOf(service, id).filter(Cordon::isProviders).isPresent();
    }

    /** Does nothing if the provider has set no cordon. */
    public void end(ServiceKey service, String id) {
        if (isUnderWay(service, id)) {
            try {
                cordons.lift(provider(service, null), Selector.endpoint(service.name(), id));
            } catch (HubException e) {
                if (e.code() != ErrorCode.NOT_FOUND) {
                    throw e;
                }
            }
        }
    }

    private Optional<Cordon> cordonOf(ServiceKey service, String id) {
        Selector selector = Selector.endpoint(service.name(), id);
        return catalog.policies().cordons().getOrDefault(service.namespace(), List.of()).stream()
                .filter(cordon -> cordon.selector().equals(selector))
                .findAny();
    }

    private Operator provider(ServiceKey service, @Nullable String reason) {
        return new Operator(service.namespace(), new Author(Cordon.PROVIDER, reason, time.instant()));
    }

    /** Lifts, in the background, the cordons of registrations that have expired. */
    void tick(boolean leads) {
        if (leads
                && ++ticks % TICKS_PER_SWEEP == 0
                && !catalog.policies().cordons().isEmpty()
                && sweeping.compareAndSet(false, true)) {
            Thread.ofVirtual().name("muster-hub-maintenance").start(() -> {
                try {
                    catalog.policies().cordons().forEach(this::sweep);
                } catch (HubException e) {
                    LOG.debug("The next pass will lift the cordons of providers that have gone", e);
                } finally {
                    sweeping.set(false);
                }
            });
        }
    }

    private void sweep(String namespace, List<Cordon> all) {
        all.stream().filter(Cordon::isProviders).map(Cordon::selector).forEach(selector -> {
            ServiceKey service = new ServiceKey(namespace, selector.service().orElseThrow());
            if (store.get(PlainIds.ofForeign(service, selector.id().orElseThrow())) == null) {
                end(service, selector.id().orElseThrow());
            }
        });
    }
}
