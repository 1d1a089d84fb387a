package dev.muster.hub.client.internal.registration;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.RegistryException;
import dev.muster.discovery.internal.json.Json;
import dev.muster.hub.client.internal.http.HubConnection;
import dev.muster.hub.client.internal.http.HubRequest;
import dev.muster.hub.client.internal.http.SharedLimiter;
import dev.muster.hub.protocol.internal.Attempt;
import dev.muster.hub.protocol.internal.EndpointBody;
import dev.muster.hub.protocol.internal.HubInfoBody;
import dev.muster.hub.protocol.internal.MembershipBody;
import dev.muster.hub.protocol.internal.PeerBody;
import dev.muster.hub.protocol.internal.RegisteredBody;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.node.InstanceId;
import dev.muster.node.PeerInfo;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** What a registration lists, and how it is put to the hub. */
sealed interface Registrant {
    /** Describes the hub, and throws if that cannot take this registrant. */
    HubInfoBody checkHub(HubConnection hub);

    /** Makes the request of one try, and has {@code send} deliver it. */
    RegisteredBody post(@Nullable Attempt attempt, int retries, Function<HubRequest, RegisteredBody> send);

    /** A host and port in one service, with a TTL of its own. */
    record Plain(String service, Endpoint endpoint, Duration ttl, boolean ifAbsent) implements Registrant {
        private static final Duration FIRST_TIMEOUT = Duration.ofSeconds(2);

        @Override
        public HubInfoBody checkHub(HubConnection hub) {
            HubInfoBody info = hub.knownInfo();
            if (!info.features().contains(Wire.FEATURE_ENDPOINTS)) {
                throw new RegistryException(
                        "this hub speaks only the base protocol, which has no endpoints: register as a peer");
            }
            return info;
        }

        /** Each try waits twice as long as the last: a lost answer costs little, and a slow hub still gets its turn. */
        @Override
        public RegisteredBody post(@Nullable Attempt attempt, int retries, Function<HubRequest, RegisteredBody> send) {
            return send.apply(HubRequest.toControl("POST", Wire.path(Wire.ENDPOINTS, service))
                    .withBody(new EndpointBody(endpoint, ttl, Map.of(), attempt, ifAbsent).tree())
                    .within(FIRST_TIMEOUT.multipliedBy(1L << retries))
                    .in(SharedLimiter.Lane.REGISTRATIONS));
        }
    }

    /** An instance with a worker address, in any number of services. The hub sets its TTL. */
    record Peer(PeerInfo info, Map<String, String> payloads, Memberships memberships) implements Registrant {
        InstanceId id() {
            return info.instanceId();
        }

        /** Asks afresh, since a restarted hub may want heartbeats at another rate. */
        @Override
        public HubInfoBody checkHub(HubConnection hub) {
            return hub.freshInfo();
        }

        @Override
        public RegisteredBody post(@Nullable Attempt attempt, int retries, Function<HubRequest, RegisteredBody> send) {
            Memberships.Snapshot carried = memberships.snapshot();
            Map<String, String> extensions = new HashMap<>(payloads);
            extensions.put(Wire.SERVICES_EXTENSION, Json.text(carried.listings().keySet()));
            Map<String, MembershipBody> listings = new HashMap<>(carried.listings());
            listings.values().removeIf(MembershipBody.DEFAULT::equals);
            RegisteredBody answer = send.apply(HubRequest.toControl("POST", Wire.INSTANCES)
                    .withBody(new PeerBody(info, extensions, listings, attempt).tree()));
            memberships.acknowledged(carried);
            return answer;
        }
    }
}
