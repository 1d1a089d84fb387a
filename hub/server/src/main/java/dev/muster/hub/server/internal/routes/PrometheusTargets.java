package dev.muster.hub.server.internal.routes;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.registry.Rules;
import dev.muster.hub.server.internal.directory.Directory;
import dev.muster.hub.server.internal.http.Call;
import dev.muster.hub.server.internal.http.Reply;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The endpoints as Prometheus discovers them over HTTP. */
final class PrometheusTargets {
    private static final String META = "__meta_muster_";
    private static final Pattern NOT_IN_A_LABEL = Pattern.compile("[^A-Za-z0-9_]");

    private PrometheusTargets() {}

    static Reply answer(Directory directory, Call call) {
        call.checkQuery("service");
        Stream<Object> targets =
                call.query("service").map(Rules::checkService).map(List::of).orElseGet(directory::names).stream()
                        .flatMap(service -> directory.list(service).stream()
                                .filter(endpoint -> endpoint.port() != 0)
                                .map(endpoint -> Json.object(
                                        "targets", List.of(endpoint.address()), "labels", labels(service, endpoint))));
        return Reply.jsonArray("", targets, "");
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
