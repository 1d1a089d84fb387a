package dev.muster.hub.server.internal.routes;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.registry.Rules;
import dev.muster.hub.server.internal.catalog.Catalog;
import dev.muster.hub.server.internal.catalog.Member;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.catalog.ServiceSnapshot;
import dev.muster.hub.server.internal.http.Call;
import dev.muster.hub.server.internal.http.Reply;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The endpoints as Prometheus discovers them over HTTP. One that is unlisted is still running, so it is still a target. */
final class PrometheusTargets {
    private static final String META = "__meta_muster_";
    private static final Pattern NOT_IN_A_LABEL = Pattern.compile("[^A-Za-z0-9_]");

    private final Catalog catalog;
    private final String namespace;
    private final Optional<ServiceKey> only;

    /** The service that is being listed. It is the only one that the listing holds on to. */
    private @Nullable ServiceSnapshot current;

    private Iterator<Member> members = Collections.emptyIterator();

    private PrometheusTargets(Catalog catalog, String namespace, Optional<ServiceKey> only) {
        this.namespace = namespace;
        this.catalog = catalog;
        this.only = only;
    }

    static Reply answer(Catalog catalog, Call call) {
        call.checkQuery("service");
        PrometheusTargets targets = new PrometheusTargets(
                catalog,
                call.namespace(),
                call.query("service").map(Rules::checkService).map(name -> new ServiceKey(call.namespace(), name)));
        return ListingRoutes.listing(
                "", targets::stream, "", () -> targets.current == null ? 0 : targets.current.retainedBytes());
    }

    /** This is not {@code flatMap}, whose iterator would make all of a service's targets at once. */
    private Stream<Object> stream() {
        Iterator<ServiceKey> services = only.map(Stream::of)
                .orElseGet(() -> catalog.registeredServices(namespace))
                .iterator();
        members = Collections.emptyIterator();
        return Stream.generate(() -> next(services))
                .takeWhile(Optional::isPresent)
                .map(Optional::orElseThrow);
    }

    private Optional<Object> next(Iterator<ServiceKey> services) {
        while (members.hasNext() || services.hasNext()) {
            if (!members.hasNext()) {
                current = catalog.snapshot(services.next(), ServiceSnapshot.Order.WITH_UNLISTED);
                members = current.members().iterator();
                continue;
            }
            Member member = members.next();
            Endpoint endpoint = member.registered();
            if (endpoint.port() != 0) {
                Map<String, String> labels =
                        labels(requireNonNull(current).key().name(), endpoint);
                member.exclusion().ifPresent(why -> labels.put(META + "unlisted", why.state()));
                if (!namespace.equals(ServiceKey.DEFAULT_NAMESPACE)) {
                    labels.put(META + "namespace", namespace);
                }
                return Optional.of(Json.object("targets", List.of(endpoint.address()), "labels", labels));
            }
        }
        return Optional.empty();
    }

    /** Metadata goes under a prefix, so that no registrant can set a label that Prometheus acts on. */
    private static Map<String, String> labels(String service, Endpoint endpoint) {
        Map<String, String> labels = new TreeMap<>(Map.of(
                "service",
                service,
                META + "service",
                service,
                META + "id",
                endpoint.id(),
                META + "weight",
                String.valueOf(endpoint.weight()),
                META + "kind",
                endpoint.metadata().containsKey(Rules.PEER_KEY) ? "node" : "plain"));
        EndpointSearch.shownMetadata(endpoint).forEach(pair -> {
            String name = NOT_IN_A_LABEL.matcher(pair.getKey()).replaceAll("_");
            if (name.equals(pair.getKey()) || !labels.containsKey(META + "metadata_" + name)) {
                labels.put(META + "metadata_" + name, pair.getValue());
            }
        });
        return labels;
    }
}
