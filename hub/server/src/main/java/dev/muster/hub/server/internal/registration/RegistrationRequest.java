package dev.muster.hub.server.internal.registration;

import static java.util.Objects.requireNonNullElse;

import dev.muster.discovery.Endpoint;
import dev.muster.hub.protocol.internal.Attempt;
import dev.muster.hub.protocol.internal.MembershipBody;
import dev.muster.hub.server.internal.access.Permit;
import dev.muster.hub.server.internal.access.Secrets;
import dev.muster.hub.server.internal.catalog.PlainIds;
import dev.muster.hub.server.spi.StoreEntry;
import dev.muster.hub.server.spi.StoreRecord;
import dev.muster.node.InstanceId;
import dev.muster.node.PeerInfo;
import dev.muster.node.WorkerAddress;
import dev.muster.node.internal.Peers;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A request to register, in any protocol.
 *
 * @param plainId the endpoint's id, if the registrant chose it. Such a registration replaces a prior one with no credential.
 * @param address where a peer takes messages; null if the registrant has none
 * @param services its endpoint in each service; null to stay in the services of the registration that it replaces
 * @param payloads as JSON text, by extension name
 * @param ifAbsent whether to leave another registrant's registration in place, and fail
 */
public record RegistrationRequest(
        InstanceId owner,
        String namespace,
        @Nullable String plainId,
        @Nullable WorkerAddress address,
        Duration ttl,
        @Nullable Map<String, Endpoint> services,
        Map<String, String> payloads,
        @Nullable UUID credential,
        @Nullable Attempt attempt,
        boolean ifAbsent) {

    /** A peer's endpoint in each of these services, from its address and what it chose. */
    public static Map<String, Endpoint> memberships(
            PeerInfo peer, Map<String, MembershipBody> listings, Set<String> names) {
        if (names.isEmpty()) {
            return Map.of();
        }
        Endpoint bare = Peers.endpoint(peer);
        return names.stream()
                .collect(Collectors.toMap(
                        name -> name,
                        name -> listings.getOrDefault(name, MembershipBody.DEFAULT)
                                .applyTo(bare)));
    }

    /** The registrant as extensions see it. */
    PeerInfo peer() {
        return PeerInfo.of(owner, requireNonNullElse(address, WorkerAddress.EMPTY));
    }

    /** Refuses a service, asked for or kept from {@code prior}, that the permit does not cover. */
    void check(Permit permit, @Nullable StoreEntry prior) {
        if (services != null) {
            services.keySet().forEach(permit::checkMayJoin);
        } else if (prior != null) {
            prior.record().services().keySet().forEach(permit::checkMayJoin);
        }
        if (plainId == null && PlainIds.couldBe(owner)) {
            permit.checkUnlimited("register a peer under a version 8 id, as plain endpoints have");
        }
    }

    /** The record to write in place of {@code prior}. */
    StoreRecord toRecord(@Nullable StoreEntry prior, UUID epoch, UUID newCredential) {
        Map<String, MembershipBody> kept = new HashMap<>();
        if (prior != null && services == null) {
            prior.record().services().forEach((name, endpoint) -> kept.put(name, MembershipBody.of(endpoint)));
        }
        return StoreRecord.builder(owner, UUID.randomUUID(), ttl)
                .namespace(namespace)
                .plainId(plainId)
                .address(address)
                .services(services != null ? services : memberships(peer(), kept, kept.keySet()))
                .extensions(payloads)
                .epoch(epoch)
                .digests(credential == null ? null : Secrets.digest(credential), Secrets.digest(newCredential))
                .attempt(attempt == null ? null : Secrets.digest(attempt.key()), attempt == null ? 0 : attempt.number())
                .build();
    }

    /** Leaves the secrets out. */
    @Override
    public String toString() {
        return "RegistrationRequest[" + owner + "]";
    }
}
