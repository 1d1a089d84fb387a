package dev.muster.hub.server.internal.registration;

import dev.muster.discovery.Endpoint;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.HeartbeatsBody;
import dev.muster.hub.protocol.internal.MembershipBody;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.hub.server.Authorization;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.history.RegistrationLog;
import dev.muster.hub.server.internal.limits.Client;
import dev.muster.hub.server.internal.store.TimedStore;
import dev.muster.hub.server.spi.RemovalCause;
import dev.muster.hub.server.spi.StoreEntry;
import dev.muster.hub.server.spi.StoreRecord;
import dev.muster.hub.server.spi.WriteResult;
import dev.muster.node.InstanceId;
import dev.muster.node.internal.Peers;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Renews, changes and ends existing registrations. Each command blocks for a bounded time, on a thread that the client's
 * disconnect does not disturb, and fails with the {@link HubException} to answer.
 */
public final class Registrations {
    private final TimedStore store;
    private final Credentials credentials;
    private final ChangeLocks locks;
    private final Capacity capacity;
    private final Removals removals;

    public Registrations(
            TimedStore store, Credentials credentials, ChangeLocks locks, Capacity capacity, Removals removals) {
        this.store = store;
        this.credentials = credentials;
        this.locks = locks;
        this.capacity = capacity;
        this.removals = removals;
    }

    /** Renews a registration if that needs no wait. After false, {@link #renew} does it or says why not. */
    public boolean tryRenew(InstanceId owner, @Nullable UUID credential) {
        try {
            return store.tryTouch(
                    owner, credentials.authorize(owner, credential).incarnation());
        } catch (HubException refusal) {
            if (refusal.code() == ErrorCode.RECOVERED || store.isClustered()) {
                return false;
            }
            throw refusal;
        }
    }

    /** Checks a credential against the latest state. */
    public Authorization authorize(InstanceId owner, @Nullable UUID credential) {
        return store.onCurrentState(() -> credentials.authorize(owner, credential));
    }

    public void renew(InstanceId owner, @Nullable UUID credential) {
        store.runOnCurrentState(() -> touch(owner, credential));
    }

    private void touch(InstanceId owner, @Nullable UUID credential) {
        try {
            checkApplied(
                    owner,
                    store.touch(owner, credentials.authorize(owner, credential).incarnation()));
        } catch (HubException e) {
            recoverable(owner, credential, e).ifPresent(reserved -> store.touch(owner, reserved.incarnation()));
            throw e;
        }
    }

    /** A reserved entry is kept alive too, since its owner may have a long queue of returning registrants before it. */
    private Optional<StoreEntry> recoverable(InstanceId owner, @Nullable UUID credential, HubException refusal) {
        return Optional.ofNullable(store.get(owner))
                .filter(entry ->
                        refusal.code() == ErrorCode.RECOVERED && Credentials.canRecover(entry.record(), credential));
    }

    /** Returns the positions of those that it renewed. For any other, {@link #renew} does it or says why not. */
    public BitSet renewAll(List<HeartbeatsBody.Heartbeat> heartbeats) {
        store.checkLive();
        BitSet renewed = new BitSet();
        List<Authorization> authorized = new ArrayList<>();
        for (int i = 0; i < heartbeats.size(); i++) {
            InstanceId owner = heartbeats.get(i).instance();
            UUID credential = heartbeats.get(i).credential();
            try {
                authorized.add(credentials.authorize(owner, credential));
                renewed.set(i);
            } catch (HubException refusal) {
                recoverable(owner, credential, refusal)
                        .ifPresent(reserved -> store.tryTouch(owner, reserved.incarnation()));
            }
        }
        Iterator<Boolean> touched = store.touchAll(authorized).iterator();
        for (int i = renewed.nextSetBit(0); i >= 0; i = renewed.nextSetBit(i + 1)) {
            renewed.set(i, touched.next());
        }
        return renewed;
    }

    /** When this returns, every extension has dropped the owner. */
    public void unregister(InstanceId owner, @Nullable UUID credential) {
        locks.withRegistrationLock(
                owner,
                () -> store.onCurrentState(() -> {
                    StoreEntry entry = credentials.beginUnregistration(owner, credential);
                    try {
                        remove(entry);
                        return true;
                    } finally {
                        removals.deliverPending(owner);
                        credentials.endChange(owner);
                    }
                }));
    }

    private void remove(StoreEntry entry) {
        WriteResult result = store.remove(entry.instanceId(), entry.incarnation(), RemovalCause.WITHDREW);
        if (result instanceof WriteResult.Indeterminate) {
            if (store.readBack(entry.record()) != TimedStore.ReadBack.NOT_CURRENT) {
                throw unconfirmed();
            }
        } else if (!(result instanceof WriteResult.Applied)) {
            throw Credentials.unknown(entry.instanceId());
        }
    }

    /** Lists the owner in a service, or with a null listing takes it out. */
    public void setMembership(
            Authorization authorization, String service, @Nullable MembershipBody listing, Client client) {
        locks.withOwnerLock(authorization.owner(), () -> {
            store.runOnCurrentState(() -> writeMembership(authorization, service, listing, client));
            return true;
        });
    }

    private void writeMembership(
            Authorization authorization, String service, @Nullable MembershipBody listing, Client client) {
        InstanceId owner = authorization.owner();
        long seen = store.position();
        StoreEntry entry = store.get(owner);
        if (entry == null || entry.incarnation() != authorization.incarnation()) {
            throw replaced();
        }
        StoreRecord record = entry.record();
        Map<String, Endpoint> services = new HashMap<>(record.services());
        if (listing == null) {
            services.remove(service);
        } else if (record.plainId().isEmpty()) {
            services.put(service, listing.applyTo(Peers.endpoint(record.peer())));
        } else if (!services.containsKey(service)) {
            throw new HubException(ErrorCode.CONFLICT, "a plain endpoint joins a service by POST " + Wire.ENDPOINTS);
        }
        if (services.size() > record.services().size()) {
            capacity.checkServices(services.size());
        }
        try (var room =
                capacity.reserve(client, record.toBuilder().services(services).build())) {
            // This is written even if it looks unchanged, since an unconfirmed change may be on its way.
            checkApplied(owner, store.setServices(entry, services, seen));
        }
        RegistrationLog.moved(
                new ServiceKey(record.namespace(), service).toString(),
                record.services().get(service),
                services.get(service));
    }

    private static void checkApplied(InstanceId owner, WriteResult result) {
        switch (result) {
            case WriteResult.Applied applied -> {}
            case WriteResult.NotFound notFound -> throw Credentials.unknown(owner);
            case WriteResult.Stale stale -> throw replaced();
            case WriteResult.Conflict conflict -> throw replaced();
            case WriteResult.Indeterminate unknown -> throw unconfirmed();
        }
    }

    private static HubException replaced() {
        return new HubException(ErrorCode.CONFLICT, "the registration ended or was replaced meanwhile")
                .withReason(Wire.REASON_REPLACED);
    }

    private static HubException unconfirmed() {
        return new HubException(ErrorCode.UNAVAILABLE, "the hub's store did not confirm the change: try again");
    }
}
