package dev.muster.hub.server.internal.callers;

import dev.muster.hub.protocol.HubException;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The connection of a watcher that follows services in a session, and answers withdrawals. */
public interface CallerConnection extends WatchConnection {
    /** Sends the service's list and then its changes. Before the list go the ids that departed {@code since} that revision. */
    void follow(ServiceKey service, @Nullable Long since);

    void unfollow(ServiceKey service);

    /** Says that the hub does not follow these services for the caller. */
    void refuse(Set<ServiceKey> services, HubException why);

    /** Asks the caller to let go. This must reach it after the change that removed the endpoint. */
    void ask(PendingWithdrawal withdrawal);

    /** For a connection that has ended: whether the hub did that, and not the caller or the network. */
    boolean wasEndedByHub();
}
