package dev.muster.hub.server.internal.callers;

import dev.muster.hub.server.internal.catalog.ServiceKey;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One message from a caller, in any protocol.
 *
 * @param seq rises with each, so that one which was delayed on its way changes nothing
 * @param follow the services to follow, each with the revision since which the caller wants to hear of departures, or null
 * @param answers by ticket, what it says about withdrawals
 * @param leaving whether its process is exiting
 */
public record CallerReport(
        long seq,
        Map<ServiceKey, @Nullable Long> follow,
        Set<ServiceKey> unfollow,
        Map<Long, Callers.Answer> answers,
        boolean leaving) {}
