package dev.muster.hub.server.internal.registration;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.registry.Rules;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.internal.Attempt;
import dev.muster.hub.protocol.internal.EndpointBody;
import dev.muster.hub.protocol.internal.Listing;
import dev.muster.hub.protocol.internal.RegisterBody;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.hub.server.internal.access.Permit;
import dev.muster.hub.server.internal.config.Setting;
import dev.muster.hub.server.internal.config.Settings;
import dev.muster.hub.server.spi.StoreEntry;
import dev.muster.hub.server.spi.StoreRecord;
import dev.muster.node.InstanceId;
import dev.muster.node.PeerInfo;
import dev.muster.node.WorkerAddress;
import dev.muster.node.internal.Peers;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A request to register, from either route.
 *
 * @param payloads as JSON text, by extension name
 * @param services the services to be in; null to stay in those of the registration being replaced
 */
public record Application(
        Kind kind,
        PeerInfo peer,
        Duration ttl,
        Map<String, String> payloads,
        @Nullable Map<String, Endpoint> services,
        @Nullable UUID credential,
        @Nullable Attempt attempt) {
    public enum Kind {
        PEER,
        PLAIN,
        PLAIN_IF_ABSENT
    }

    public static Application ofPeer(RegisterBody body, Settings settings, @Nullable UUID credential) {
        String payload = body.extensions().get(Wire.SERVICES_EXTENSION);
        Map<String, Endpoint> services = null;
        if (payload != null) {
            JsonValue names = JsonValue.of(
                    Json.object("extensions.services", Json.parse(payload).tree()));
            Set<String> distinct =
                    new HashSet<>(names.get("extensions.services").list(name -> name.parsed(Rules::checkService)));
            Capacity.checkServices(distinct.size(), settings);
            services = memberships(body.peer(), body.listings(), distinct);
        }
        for (String listed : body.listings().keySet()) {
            if (services == null || !services.containsKey(listed)) {
                throw new MalformedException(
                        "\"listings\" names " + Text.quote(listed) + ", which is not in \"extensions.services\"");
            }
        }
        Duration ttl = settings.duration(Setting.TTL_MS);
        return new Application(Kind.PEER, body.peer(), ttl, body.extensions(), services, credential, body.attempt());
    }

    public static Application ofEndpoint(String service, EndpointBody body, @Nullable UUID credential) {
        Rules.checkRegistration(service, body.endpoint(), body.ttl());
        if (body.extensions().containsKey(Wire.SERVICES_EXTENSION)) {
            throw new MalformedException(
                    "an endpoint is in the one service of its path, so it takes no services payload");
        }
        return new Application(
                body.ifAbsent() ? Kind.PLAIN_IF_ABSENT : Kind.PLAIN,
                PeerInfo.of(PlainIds.of(service, body.endpoint().id()), WorkerAddress.EMPTY),
                body.ttl(),
                body.extensions(),
                Map.of(service, body.endpoint()),
                credential,
                body.attempt());
    }

    private static Map<String, Endpoint> memberships(PeerInfo peer, Map<String, Listing> listings, Set<String> names) {
        if (names.isEmpty()) {
            return Map.of();
        }
        Endpoint bare = Peers.endpoint(peer);
        return names.stream()
                .collect(Collectors.toMap(
                        name -> name,
                        name -> listings.getOrDefault(name, Listing.DEFAULT).applyTo(bare)));
    }

    InstanceId owner() {
        return peer.instanceId();
    }

    boolean isPlain() {
        return kind != Kind.PEER;
    }

    /** Whether the registrant of {@code prior} sent this, once it has been accepted. */
    boolean succeedsItself(@Nullable StoreEntry prior) {
        return credential != null
                || (prior != null
                        && attempt != null
                        && Secrets.matches(prior.record().attemptDigest(), attempt.key()));
    }

    /** Refuses a service, asked for or kept from {@code prior}, that the caller may not register in. */
    void check(Permit permit, @Nullable StoreEntry prior) {
        if (services != null) {
            services.keySet().forEach(permit::checkMayJoin);
        } else if (prior != null) {
            prior.record().services().keySet().forEach(permit::checkMayJoin);
        }
        if (!isPlain() && PlainIds.couldBe(owner())) {
            permit.checkUnlimited("register a peer under a version 8 id, as plain endpoints have");
        }
    }

    /** The record to write in place of {@code prior}. */
    StoreRecord toRecord(@Nullable StoreEntry prior, UUID epoch, UUID newCredential) {
        Map<String, Listing> kept = new HashMap<>();
        if (prior != null && services == null) {
            prior.record().services().forEach((name, endpoint) -> kept.put(name, Listing.of(endpoint)));
        }
        return StoreRecord.builder(peer, UUID.randomUUID(), ttl)
                .epoch(epoch)
                .digests(credential == null ? null : Secrets.digest(credential), Secrets.digest(newCredential))
                .attempt(attempt == null ? null : Secrets.digest(attempt.key()), attempt == null ? 0 : attempt.number())
                .extensions(payloads)
                .services(services != null ? services : memberships(peer, kept, kept.keySet()))
                .plainId(
                        isPlain()
                                ? requireNonNull(services)
                                        .values()
                                        .iterator()
                                        .next()
                                        .id()
                                : null)
                .build();
    }

    @Override
    public String toString() {
        return "Application[" + owner() + "]";
    }
}
