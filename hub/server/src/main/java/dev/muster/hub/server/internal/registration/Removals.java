package dev.muster.hub.server.internal.registration;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.server.internal.extension.Extensions;
import dev.muster.hub.server.internal.history.RegistrationLog;
import dev.muster.hub.server.internal.node.HubNode;
import dev.muster.hub.server.spi.StoreChange;
import dev.muster.hub.server.spi.StoreEntry;
import dev.muster.node.InstanceId;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells the extensions, the hub's node and the log of each removal that the store has applied. Those may block, and the
 * store's listener may not, so it only revokes the credential and leaves the rest to a thread that can wait for the lock.
 */
public final class Removals {
    private static final Logger LOG = LoggerFactory.getLogger(Removals.class);

    private final Credentials credentials;
    private final ChangeLocks locks;
    private final Extensions extensions;
    private final HubNode node;
    private final Map<InstanceId, StoreChange.Removed> unlogged = new ConcurrentHashMap<>();

    public Removals(Credentials credentials, ChangeLocks locks, Extensions extensions, HubNode node) {
        this.credentials = credentials;
        this.locks = locks;
        this.extensions = extensions;
        this.node = node;
    }

    public void apply(StoreChange change) {
        if (change instanceof StoreChange.Removed removal) {
            InstanceId owner = removal.before().instanceId();
            unlogged.put(owner, removal);
            credentials.removed(removal.before());
            Thread.ofVirtual().name("muster-hub-removal").start(() -> deliverWhenFree(owner));
        } else if (change instanceof StoreChange.Written(StoreEntry before, StoreEntry after)
                && before != null
                && before.incarnation() != after.incarnation()) {
            credentials.superseded(before.record());
        }
    }

    private void deliverWhenFree(InstanceId owner) {
        try {
            locks.withRegistrationLock(owner, Deadline.FOREVER, () -> deliverPending(owner));
        } catch (HubException stopping) {
            LOG.debug("The removal of {} is left to the shutdown", owner, stopping);
        }
    }

    /** Delivers the owner's undelivered removal, and says whether it had one. The caller holds the registration lock. */
    boolean deliverPending(InstanceId owner) {
        long incarnation = credentials.undelivered(owner);
        if (incarnation != 0) {
            deliver(owner, incarnation);
        }
        return incarnation != 0;
    }

    /** The caller holds the registration lock. */
    void deliver(InstanceId owner, long incarnation) {
        extensions.onRemoved(owner, incarnation);
        node.removed(owner, incarnation);
        Optional.ofNullable(unlogged.remove(owner)).ifPresent(RegistrationLog::removed);
        credentials.delivered(owner, incarnation);
    }

    /** For the shutdown, once the locks are closed and idle. */
    public void deliverAllPending() {
        credentials.ownersWithUndelivered().forEach(this::deliverPending);
    }
}
