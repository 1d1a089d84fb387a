package dev.muster.discovery.consul.internal;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.RegistryException;
import dev.muster.discovery.Update;
import dev.muster.discovery.internal.backend.RollbackDetector;
import dev.muster.discovery.internal.backend.UnreadableEntries;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.registry.LruMaps;
import dev.muster.discovery.internal.text.Text;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Services as the servers know them, whoever registered them. */
final class Catalog {
    private static final Logger LOG = LoggerFactory.getLogger(Catalog.class);
    private static final int MAX_SERVICES = 16_384;

    /**
     * From 1.10 on, an agent answers a blocking query from a copy of its own, unless it is asked to sort. That copy does not
     * say when ACLs have emptied it, and its index can be behind a lookup's, which would pass for a restore.
     */
    private static final String NO_STREAMING = "near=_agent";

    /** Without this, an agent with {@code discovery_max_stale} lets any server answer, however far behind it is. */
    private static final String FROM_LEADER = "leader";

    /** The leader first checks that it still leads, and a new one first catches up. That costs a round of messages. */
    private static final String CONFIRMED = "consistent";

    private final Agent agent;
    private final @Nullable String datacenter;
    private final Map<String, RollbackDetector> rollbacks = LruMaps.map(MAX_SERVICES);
    private final UnreadableEntries unreadable = new UnreadableEntries();
    private volatile boolean knownToBeLocal;

    record Reading(long index, Update update) {}

    private record Listed(Endpoint endpoint, ServiceId.Rank rank) {}

    private record Registration(ServiceId id, String node, boolean live) {}

    Catalog(Agent agent, @Nullable String datacenter) {
        this.agent = agent;
        this.datacenter = datacenter;
    }

    private String path(String path, String... query) {
        Stream<String> where = datacenter == null ? Stream.empty() : Stream.of("dc=" + Text.percentEncode(datacenter));
        return path + "?" + Stream.concat(Stream.of(query), where).collect(Collectors.joining("&"));
    }

    Reading read(String service) {
        return read(service, () -> agent.read(path("/health/service/" + service, FROM_LEADER)));
    }

    Reading await(String service, long index, Duration wait) {
        return read(
                service,
                () -> agent.block(
                        path(
                                "/health/service/" + service,
                                "index=" + index,
                                "wait=" + wait.toMillis() + "ms",
                                NO_STREAMING,
                                FROM_LEADER),
                        wait));
    }

    private Reading read(String service, Supplier<Agent.Answer> request) {
        RollbackDetector detector = rollbacks.computeIfAbsent(service, name -> new RollbackDetector());
        RollbackDetector.Mark mark = detector.mark();
        Agent.Answer answer = request.get().ok();
        if (index(answer) < mark.highest()) {
            // A server that is behind looks like one that was restored from a snapshot.
            answer = agent.read(path("/health/service/" + service, CONFIRMED)).ok();
        }
        if (isFiltered(answer)) {
            throw new RegistryException(
                    agent + " hid some of " + service + ": the token needs to read that service and its nodes");
        }
        long index = index(answer);
        Map<String, Listed> byId = new HashMap<>();
        for (JsonValue entry : answer.read(json -> entries(json, service))) {
            String name = entry.get("Service").get("ID").string();
            unreadable
                    .unless(
                            service,
                            name,
                            () -> new Listed(
                                    ConsulEntries.endpoint(entry),
                                    ServiceId.parse(name).map(ServiceId::rank).orElse(ServiceId.Rank.LOWEST)))
                    .filter(listed -> ConsulEntries.isLive(entry))
                    .ifPresent(listed -> byId.merge(
                            listed.endpoint().id(), listed, (a, b) -> a.rank().isAbove(b.rank()) ? a : b));
        }
        return new Reading(
                index,
                detector.saw(mark, "consul", index)
                        .on(index, byId.values().stream().map(Listed::endpoint).toList()));
    }

    private long index(Agent.Answer answer) {
        return answer.headers()
                .firstValue("X-Consul-Index")
                .filter(text -> text.matches("[0-9]{1,18}"))
                .map(Long::parseLong)
                .orElseThrow(() -> new RegistryException(agent + " gave no answer of Consul's: it has no index"));
    }

    /** Consul ignores the case of a name. */
    private static List<JsonValue> entries(JsonValue answer, String service) {
        return answer.listOrEmpty(entry -> entry).stream()
                .filter(entry -> entry.get("Service").get("Service").string().equals(service))
                .toList();
    }

    /** The registrations of one id on every agent, each with whether all its checks pass. */
    Map<ServiceId, Boolean> claims(String service, String id) {
        return registrations(service, id).stream()
                .collect(Collectors.toMap(Registration::id, Registration::live, Boolean::logicalOr));
    }

    private List<Registration> registrations(String service, String id) {
        String filter = "filter=" + Text.percentEncode("Service.ID contains \"" + ServiceId.stem(service, id) + "\"");
        return agent.read(path("/health/service/" + service, filter, FROM_LEADER))
                .read(json -> entries(json, service).stream()
                        .flatMap(entry -> ServiceId.parse(
                                entry.get("Service").get("ID").string())
                                .filter(own -> own.isOf(service, id))
                                .map(own -> new Registration(
                                        own, entry.get("Node").get("Node").string(), ConsulEntries.isLive(entry)))
                                .stream())
                        .toList());
    }

    /** Whether the token's rights keep some of the service's entries from it, as without {@code node:read}. */
    boolean hidesSomeOf(String service) {
        return isFiltered(
                agent.read(path("/health/service/" + service, FROM_LEADER)).ok());
    }

    private static boolean isFiltered(Agent.Answer answer) {
        return answer.headers()
                .firstValue("X-Consul-Results-Filtered-By-ACLs")
                .filter("true"::equals)
                .isPresent();
    }

    boolean lists(ServiceId id) {
        return claims(id.service(), id.endpoint()).getOrDefault(id, false);
    }

    /** Removes a registration from every node that has it. An agent that still holds it puts it back at its next full sync. */
    void remove(ServiceId id) {
        for (Registration found : registrations(id.service(), id.endpoint())) {
            if (found.id().equals(id)) {
                remove(found);
            }
        }
    }

    private void remove(Registration found) {
        try {
            Object which = Json.object("Node", found.node(), "ServiceID", found.id());
            AgentServices.wasKnown(agent.forLease("PUT", "/catalog/deregister", which));
        } catch (RegistryException e) {
            if (found.live()) {
                throw e;
            }
            LOG.debug("{} stays in the catalog, where its failed check hides it", found.id(), e);
        }
    }

    Collection<String> names() {
        return agent.read(path("/catalog/services", FROM_LEADER))
                .read(json -> json.map(tags -> tags).keySet());
    }

    /** An agent registers in its own datacenter whatever it is asked, and lists that one first. */
    void checkLocal() {
        if (datacenter != null && !knownToBeLocal) {
            List<String> nearestFirst = agent.read("/catalog/datacenters").read(json -> json.list(JsonValue::string));
            if (nearestFirst.indexOf(datacenter) != 0) {
                throw new RegistryException(agent + " is not in the datacenter " + Text.quote(datacenter)
                        + ", so it can read there but not register");
            }
            knownToBeLocal = true;
        }
    }
}
