package dev.muster.hub.server.internal.registration;

import static java.util.Objects.requireNonNullElse;

import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.server.internal.limits.Client;
import dev.muster.hub.server.internal.limits.HeapEstimate;
import dev.muster.hub.server.internal.limits.Limit;
import dev.muster.hub.server.internal.limits.Quota;
import dev.muster.hub.server.spi.StoreChange;
import dev.muster.hub.server.spi.StoreRecord;
import dev.muster.node.InstanceId;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the registrations within their number and their share of the heap, and counts each against the client that last wrote
 * it. A change reserves its room before its write, so changes in parallel cannot pass a limit together.
 */
public final class Capacity {
    private final Quota count;
    private final Quota bytes;
    private final Limit maxServices;
    private final Map<InstanceId, Charge> charges = new ConcurrentHashMap<>();
    private final Map<InstanceId, Client> writers = new ConcurrentHashMap<>();
    private final Map<String, Long> ruleBytes = new ConcurrentHashMap<>();
    private int chargedServices;

    private record Charge(Client client, long bytes) {}

    /** Room that one change has set aside, until it is closed. */
    public interface Reservation extends AutoCloseable {
        @Override
        void close();
    }

    public Capacity(Quota count, Quota bytes, Limit maxServices) {
        this.count = count;
        this.bytes = bytes;
        this.maxServices = maxServices;
    }

    /** The number of the store's entries, less the hub's own. */
    public int registrations() {
        return charges.size();
    }

    public void checkServices(int services) {
        if (services > maxServices.value()) {
            throw maxServices.refusal(ErrorCode.BAD_REQUEST, "one instance is in too many services");
        }
    }

    /** Makes room for a record, or refuses. A replacement that is no larger always has room. The caller holds the owner's lock. */
    Reservation reserve(Client client, StoreRecord record) {
        Charge prior = charges.get(record.instanceId());
        int places = prior == null ? 1 : 0;
        long growth = Math.max(0, HeapEstimate.of(record) - (prior == null ? 0 : prior.bytes));
        bytes.acquire(client, growth);
        if (!count.tryAcquire(client, places)) {
            bytes.release(client, growth);
            throw count.refusal();
        }
        writers.put(record.instanceId(), client);
        return () -> {
            writers.remove(record.instanceId());
            count.release(client, places);
            bytes.release(client, growth);
        };
    }

    /** As {@link #reserve}, for a rule's next value. */
    public Reservation reserveRule(String key, @Nullable String value) {
        Client client = ownerOfRule(key);
        long growth = Math.max(0, HeapEstimate.ofRule(value) - ruleBytes.getOrDefault(key, 0L));
        bytes.acquire(client, growth);
        return () -> bytes.release(client, growth);
    }

    /** Rules outlast whoever set them, so those of a namespace count together, as one client. A key's second part names it. */
    private static Client ownerOfRule(String key) {
        return new Client("rules of " + key.replaceFirst("(?s)^[^/]*/([^/]*).*", "$1"), null);
    }

    /** Takes the store's changes, in order and one at a time, each with the number of services that the catalog has after it. */
    public void apply(StoreChange change, int services) {
        switch (change) {
            case StoreChange.Loaded loaded -> charge(loaded.entry().record());
            case StoreChange.Written written -> charge(written.after().record());
            case StoreChange.Removed removed ->
                refund(charges.remove(removed.before().instanceId()));
            case StoreChange.Departed departed -> {}
            case StoreChange.RuleChanged(String key, String value) -> {
                long after = HeapEstimate.ofRule(value);
                bytes.add(
                        ownerOfRule(key),
                        after - requireNonNullElse(after == 0 ? ruleBytes.remove(key) : ruleBytes.put(key, after), 0L));
            }
        }
        bytes.add(Client.HUB, (long) (services - chargedServices) * HeapEstimate.SERVICE_BYTES);
        chargedServices = services;
    }

    private void charge(StoreRecord record) {
        if (!record.isPinned()) {
            Charge charge = new Charge(writers.getOrDefault(record.instanceId(), Client.HUB), HeapEstimate.of(record));
            count.add(charge.client, 1);
            bytes.add(charge.client, charge.bytes);
            refund(charges.put(record.instanceId(), charge));
        }
    }

    private void refund(@Nullable Charge charge) {
        if (charge != null) {
            count.release(charge.client, 1);
            bytes.release(charge.client, charge.bytes);
        }
    }
}
