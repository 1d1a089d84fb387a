package dev.muster.hub.server.internal.callers;

import dev.muster.hub.protocol.HubException;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A protocol's connection to one caller. Each method only queues its work, and the work is done in the order of the calls. */
public interface CallerConnection {
    /** Sends the service's list and then its changes. Before the list go the ids that departed {@code since} that revision. */
    void follow(ServiceKey service, @Nullable Long since);

    void unfollow(ServiceKey service);

    /** Says that the hub does not follow these services for the caller. */
    void refuse(Set<ServiceKey> services, HubException why);

    /** Asks the caller to let go. This must reach it after the change that removed the endpoint. */
    void ask(PendingWithdrawal withdrawal);

    void close();
}
