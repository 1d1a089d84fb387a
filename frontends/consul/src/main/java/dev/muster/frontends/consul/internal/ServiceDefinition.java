package dev.muster.frontends.consul.internal;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.registry.Rules;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.server.internal.catalog.CheckFailure;
import dev.muster.hub.server.internal.catalog.Member;
import dev.muster.hub.server.internal.catalog.Origin;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.frontend.Mapping;
import dev.muster.hub.server.internal.registration.ForeignRegistration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A service as it was registered, with the state of its checks.
 *
 * @param node the address that registered it
 * @param address empty for the node's
 */
record ServiceDefinition(
        String node,
        String id,
        String name,
        String address,
        int port,
        List<String> tags,
        Map<String, String> meta,
        int passingWeight,
        int warningWeight,
        List<ServiceCheck> checks) {
    private static final int MAX_CHECKS = 16;
    private static final int MAX_SHORT = 65_535;
    private static final Function<Origin, ServiceDefinition> STORED = ServiceDefinition::readStored;

    /** Empty for what another protocol registered. */
    static Optional<ServiceDefinition> of(Member member) {
        return member.origin()
                .filter(origin -> origin.protocol().equals(ConsulProvider.PROTOCOL))
                .map(origin -> origin.encoded(STORED));
    }

    static ServiceDefinition of(ForeignRegistration registration) {
        return registration.origin().encoded(STORED);
    }

    static ServiceDefinition read(Fields fields, String node) {
        fields.refuse("the hub has no service mesh", "Kind", "SocketPath");
        fields.get("Connect")
                .map(Fields::of)
                .ifPresent(connect -> connect.refuse("the hub has no service mesh", "SidecarService", "Native"));
        String name = Rules.checkService(
                fields.text("Name").orElseThrow(() -> new MalformedException("Missing service name")));
        String id = Rules.checkId(fields.text("ID").orElse(name));
        Optional<Fields> weights = fields.get("Weights")
                .map(Fields::of)
                .filter(given -> !given.byKey().isEmpty());
        int passing =
                weights.map(given -> given.number("Passing", 1, MAX_SHORT, 1)).orElse(Endpoint.DEFAULT_WEIGHT);
        return new ServiceDefinition(
                        node,
                        id,
                        name,
                        fields.text("Address").orElse(""),
                        fields.number("Port", 0, MAX_SHORT, 0),
                        fields.get("Tags")
                                .map(tags -> tags.list(JsonValue::string))
                                .orElse(List.of()),
                        fields.get("Meta")
                                .map(meta -> meta.map(value ->
                                        value.optional(JsonValue::string).orElse("")))
                                .orElse(Map.of()),
                        passing,
                        weights.map(given -> given.number("Warning", 0, MAX_SHORT, 0))
                                .orElse(passing),
                        List.of())
                .withChecks(checksIn(fields, id, name));
    }

    private static List<ServiceCheck> checksIn(Fields fields, String id, String name) {
        List<Fields> given = Stream.concat(
                        fields.get("Check").stream(),
                        fields.get("Checks").stream().flatMap(all -> all.list(check -> check).stream()))
                .flatMap(check -> check.optional(Fields::of).stream())
                .filter(check -> ServiceCheck.read(check, id, name).isPresent())
                .toList();
        return IntStream.range(0, given.size())
                .mapToObj(i -> ServiceCheck.read(
                        given.get(i),
                        "service:" + id + (given.size() == 1 ? "" : ":" + (i + 1)),
                        "Service '" + name + "' check"))
                .flatMap(Optional::stream)
                .toList();
    }

    ServiceDefinition withChecks(List<ServiceCheck> others) {
        if (others.size() > MAX_CHECKS
                || others.stream().map(ServiceCheck::id).distinct().count() < others.size()) {
            throw new MalformedException("a service may have " + MAX_CHECKS + " checks, each with an id of its own");
        }
        return new ServiceDefinition(node, id, name, address, port, tags, meta, passingWeight, warningWeight, others);
    }

    /** In place of the one that has its id, or else at the end. */
    ServiceDefinition with(ServiceCheck check) {
        List<ServiceCheck> all = new ArrayList<>(checks);
        check(check.id()).ifPresentOrElse(before -> all.set(all.indexOf(before), check), () -> all.add(check));
        return withChecks(all);
    }

    Optional<ServiceCheck> check(String checkId) {
        return checks.stream().filter(check -> check.id().equals(checkId)).findAny();
    }

    /** That of its worst check. */
    Status status() {
        return checks.stream()
                .map(ServiceCheck::status)
                .max(Comparator.naturalOrder())
                .orElse(Status.PASSING);
    }

    String host() {
        return address.isEmpty() ? node : address;
    }

    static String keyOf(String node, String id) {
        return node + "/" + id;
    }

    /** Consul's ids are unique only on one node, and replicas often share one. */
    String endpointId() {
        return id + "@" + node;
    }

    ForeignRegistration in(ServiceKey service) {
        Map<String, String> metadata = new HashMap<>(meta);
        if (!tags.isEmpty()) {
            metadata.put(Mapping.TAGS, Mapping.joinTags(tags));
        }
        Endpoint endpoint = Mapping.at(host(), port)
                .withId(endpointId())
                .withWeight(status() == Status.WARNING ? warningWeight : passingWeight);
        CheckFailure failure = checks.stream()
                .filter(check -> check.status() == Status.CRITICAL)
                .findFirst()
                .map(check -> check.output().isEmpty()
                        ? CheckFailure.UNCHECKED
                        : new CheckFailure(Text.escape(check.output())))
                .orElse(null);
        Origin origin = new Origin(ConsulProvider.PROTOCOL, keyOf(node, id), failure, null, Json.text(tree()));
        return new ForeignRegistration(
                service, Mapping.withWhatFits(endpoint, metadata), ForeignRegistration.FOR_EVER, origin);
    }

    /** What {@link #read} takes, and the node. This is a stored format. */
    private Map<String, @Nullable Object> tree() {
        return Json.object(
                "Node",
                node,
                "ID",
                id,
                "Name",
                name,
                "Address",
                address,
                "Port",
                port,
                "Tags",
                tags,
                "Meta",
                meta,
                "Weights",
                Json.object("Passing", passingWeight, "Warning", warningWeight),
                "Checks",
                checks.stream().map(ServiceCheck::tree).toList());
    }

    private static ServiceDefinition readStored(Origin origin) {
        Fields fields = Fields.of(Json.parse(origin.details()));
        return read(fields, fields.text("Node").orElseThrow());
    }
}
