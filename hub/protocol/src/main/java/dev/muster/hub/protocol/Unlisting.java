package dev.muster.hub.protocol;

import dev.muster.discovery.Withdrawal;
import java.util.List;

/**
 * How an operator's change ended for the endpoints that it took out of traffic.
 *
 * <p>Only Muster implements this and its nested type, so a later release may add methods.
 */
public interface Unlisting {
    /** The endpoints whose callers were asked to let go, up to 10,000. */
    List<Unlisted> endpoints();

    /** Whether the callers have let go of them all. A split that unlists neither side has nobody to wait for, and is confirmed. */
    Withdrawal withdrawal();

    /** The body of the hub's last answer. */
    String toJson();

    /** An endpoint, by its service and its id. */
    interface Unlisted {
        String service();

        String id();
    }
}
