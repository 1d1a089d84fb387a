package dev.muster.hub.server.internal.registration;

import dev.muster.discovery.internal.Deadline;
import dev.muster.discovery.internal.Tasks;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.server.internal.directory.Directory;
import dev.muster.hub.server.internal.extension.Extensions;
import dev.muster.hub.server.internal.node.HubNode;
import dev.muster.hub.server.spi.StoreEntry;
import dev.muster.node.InstanceId;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Carries each removal from the store to the extensions, the directory and the node. */
public final class Removals {
    private static final Logger LOG = LoggerFactory.getLogger(Removals.class);

    private final Authority authority;
    private final ChangeLocks locks;
    private final Extensions extensions;
    private final Directory directory;
    private final HubNode node;

    public Removals(Authority authority, ChangeLocks locks, Extensions extensions, Directory directory, HubNode node) {
        this.node = node;
        this.authority = authority;
        this.locks = locks;
        this.extensions = extensions;
        this.directory = directory;
    }

    /** The store's hook. It revokes at once and leaves the delivery to a thread that can wait for the lock. */
    public void heard(StoreEntry removed) {
        InstanceId owner = removed.instanceId();
        authority.removed(removed);
        Tasks.start("muster-hub-removal", () -> {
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
        directory.remove(owner, incarnation);
        node.removed(owner, incarnation);
        authority.delivered(owner, incarnation);
        LOG.debug("Removed {} at incarnation {}", owner, incarnation);
    }

    /** For the shutdown, once the locks are closed and idle. */
    public void deliverAllPending() {
        authority.ownersWithUndelivered().forEach(this::deliverPending);
    }
}
