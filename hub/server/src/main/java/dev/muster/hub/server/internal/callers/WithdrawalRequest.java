package dev.muster.hub.server.internal.callers;

import dev.muster.hub.server.internal.catalog.ServiceKey;
import java.time.Duration;
import java.util.List;

/**
 * A provider's wish to know that its callers have let go of an endpoint which is no longer listed.
 *
 * @param extension how long after the timeout the provider will go on asking
 * @param plainWatchers the names of those who watch the service and cannot acknowledge
 */
public record WithdrawalRequest(
        ServiceKey service, String id, Exit exit, Duration timeout, Duration extension, List<String> plainWatchers) {

    /** Whether the provider asks again after a timeout, which then proves nothing about any caller. */
    boolean willRepeat() {
        return extension.isPositive();
    }

    /** How the endpoint left the list. */
    public enum Exit {
        /** Callers see it go by a change: it was just removed, or its id now has another address. */
        BY_CHANGE,
        /** It was gone already, so no change tells a caller that keeps it in a grace. */
        EARLIER,
        /** A successor has its id and its address, so callers go on calling there. */
        SUCCEEDED_IN_PLACE
    }
}
