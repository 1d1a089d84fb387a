package dev.muster.hub.server.internal.registration;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.server.internal.directory.Directory;
import dev.muster.hub.server.internal.extension.Extensions;
import dev.muster.hub.server.internal.node.HubNode;
import dev.muster.hub.server.internal.observe.Cause;
import dev.muster.hub.server.internal.observe.Journal;
import dev.muster.hub.server.spi.StoreEntry;
import dev.muster.hub.server.spi.StoreRecord;
import dev.muster.hub.server.spi.WriteResult;
import dev.muster.node.InstanceId;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Carries each removal from the store to the extensions, the directory, the node and the journal. */
public final class Removals {
    private static final Logger LOG = LoggerFactory.getLogger(Removals.class);

    private final Authority authority;
    private final ChangeLocks locks;
    private final Extensions extensions;
    private final Directory directory;
    private final HubNode node;
    private final BoundedStore store;
    private final Journal journal;

    /** Why the hub asked for each removal that the store has yet to report. Any other is an expiry. */
    private final Map<InstanceId, Intent> intents = new ConcurrentHashMap<>();

    private final Map<InstanceId, Gone> unjournalled = new ConcurrentHashMap<>();

    private record Intent(long incarnation, Cause cause) {}

    private record Gone(StoreRecord record, Cause cause) {}

    public Removals(
            Authority authority,
            ChangeLocks locks,
            Extensions extensions,
            Directory directory,
            HubNode node,
            BoundedStore store,
            Journal journal) {
        this.store = store;
        this.journal = journal;
        this.node = node;
        this.authority = authority;
        this.locks = locks;
        this.extensions = extensions;
        this.directory = directory;
    }

    public WriteResult remove(InstanceId owner, long incarnation, Cause cause) {
        Intent intent = new Intent(incarnation, cause);
        intents.put(owner, intent);
        boolean mayYetApply = false;
        try {
            WriteResult result = store.remove(owner, incarnation);
            mayYetApply = result instanceof WriteResult.Indeterminate && store.get(owner) != null;
            return result;
        } finally {
            if (!mayYetApply) {
                intents.remove(owner, intent);
            }
        }
    }

    /** The store's hook. It revokes at once and leaves the delivery to a thread that can wait for the lock. */
    public void heard(StoreEntry removed) {
        InstanceId owner = removed.instanceId();
        Intent intent = intents.remove(owner);
        Cause cause = intent != null && intent.incarnation() == removed.incarnation() ? intent.cause() : Cause.EXPIRED;
        unjournalled.put(owner, new Gone(removed.record(), cause));
        authority.removed(removed);
        Thread.ofVirtual().name("muster-hub-removal").start(() -> {
            try {
                locks.withRegistrationLock(owner, Deadline.FOREVER, () -> deliverPending(owner));
            } catch (HubException stopping) {
                LOG.debug("The removal of {} is left to the shutdown", owner, stopping);
            }
        });
    }

    /** Delivers the owner's undelivered removal, and says whether it had one. The caller holds the registration lock. */
    boolean deliverPending(InstanceId owner) {
        long incarnation = authority.undelivered(owner);
        if (incarnation != 0) {
            deliver(owner, incarnation);
        }
        return incarnation != 0;
    }

    /** The caller holds the registration lock. */
    void deliver(InstanceId owner, long incarnation) {
        extensions.onRemoved(owner, incarnation);
        Gone gone = unjournalled.remove(owner);
        directory.remove(owner, incarnation, gone != null && gone.cause() == Cause.WITHDREW);
        node.removed(owner, incarnation);
        if (gone != null) {
            journal.removed(gone.record(), gone.cause());
        }
        authority.delivered(owner, incarnation);
    }

    /** For the shutdown, once the locks are closed and idle. */
    public void deliverAllPending() {
        authority.ownersWithUndelivered().forEach(this::deliverPending);
    }
}
