package dev.muster.hub.server.internal.callers;

import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.limits.Client;
import java.time.Duration;
import java.util.Set;
import java.util.UUID;

/**
 * Something that a caller, a provider or a hub did. These alone alter what a hub knows of its callers, so hubs that apply the
 * same ones in the same order know the same.
 */
public sealed interface CallerEvent {
    /** A session has a new connection, in place of any earlier one. */
    record Connected(UUID caller, UUID connection, String name, Client client) implements CallerEvent {}

    /** A session's connection has ended. If the hub ended it, that says nothing of whether the caller's process has ended */
    record Disconnected(UUID caller, UUID connection, boolean byHub) implements CallerEvent {}

    /** The caller's process is exiting. */
    record Leaving(UUID caller) implements CallerEvent {}

    record Goodbye(UUID caller) implements CallerEvent {}

    /** A caller's message, and those of its services that the hub which took it had no room to follow. */
    record Reported(UUID caller, CallerReport report, Set<ServiceKey> refused) implements CallerEvent {}

    /** A watch began that never says when it has let go. */
    record WatchOpened(UUID connection, ServiceKey service, String watcher) implements CallerEvent {}

    record WatchClosed(UUID connection) implements CallerEvent {}

    /** A session's caller speaks another protocol than the hub's own. */
    record Identified(UUID caller, String protocol) implements CallerEvent {}

    /**
     * A caller that cannot acknowledge may be given a service's list during the next {@code term}.
     *
     * @param cache how long it may go on using a list
     */
    record Polled(ServiceKey service, String name, String protocol, Duration term, Duration cache)
            implements CallerEvent {
        /** Stands for all that the hub has no room to tell apart. */
        public static final String UNNAMED = "other clients";
    }

    /** As a {@link WithdrawalRequest}, whose plain watchers are those at the time that this is applied. */
    record Withdrawing(ServiceKey service, String id, WithdrawalRequest.Exit exit, Duration timeout, Duration extension)
            implements CallerEvent {}

    /** An operator says that a service's callers of this name, if they are not connected, have ended. */
    record Forgotten(ServiceKey service, String name) implements CallerEvent {}

    record TimedOut(long ticket) implements CallerEvent {}

    /** A hub has been refusing watches, so a caller may have loaded its list by a lookup. */
    record WatchesRefused() implements CallerEvent {}

    /** The hub that this comes from has stopped or fallen silent, which ends all of its connections. */
    record HubGone() implements CallerEvent {}

    /** Time has passed. */
    record Tick() implements CallerEvent {}
}
