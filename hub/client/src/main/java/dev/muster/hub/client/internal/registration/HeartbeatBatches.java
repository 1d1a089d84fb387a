package dev.muster.hub.client.internal.registration;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.RegistryException;
import dev.muster.hub.client.internal.http.HubConnection;
import dev.muster.hub.client.internal.http.HubRequest;
import dev.muster.hub.client.internal.http.SharedLimiter;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.HeartbeatsBody;
import dev.muster.hub.protocol.internal.Wire;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Sends heartbeats in batches, to a hub that takes them. */
record HeartbeatBatches(HubConnection hub) {
    private static final Logger LOG = LoggerFactory.getLogger(HeartbeatBatches.class);

    /**
     * Returns a result for each, or none if they must be sent alone. That is so for an older hub, and behind a proxy that refuses the
     * route or the size.
     *
     * @throws RegistryException if no hub answers, or none is ready
     */
    List<HeartbeatsBody.Result> send(List<HeartbeatsBody.Heartbeat> heartbeats) {
        try {
            if (hub.isKnownToLack(Wire.FEATURE_HEARTBEATS)) {
                return List.of();
            }
            return hub.send(
                    HubRequest.toControl("POST", Wire.HEARTBEATS)
                            .withBody(HeartbeatsBody.tree(heartbeats))
                            .within(HubConnection.SHORT_TIMEOUT)
                            .in(SharedLimiter.Lane.RENEWALS),
                    answer -> HeartbeatsBody.readAnswer(answer, heartbeats.size()));
        } catch (RegistryException e) {
            if (e instanceof HubException refusal
                    ? refusal.isNotReady()
                    : !(e.getCause() instanceof MalformedException)) {
                throw e;
            }
            LOG.debug("A batch of heartbeats was refused", e);
            return List.of();
        }
    }
}
