package dev.muster.hub.server.internal.routes;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.internal.json.DiscoveryJson;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.registry.Rules;
import dev.muster.hub.server.internal.catalog.Catalog;
import dev.muster.hub.server.internal.catalog.Member;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.catalog.ServiceSnapshot;
import dev.muster.hub.server.internal.http.Body;
import dev.muster.hub.server.internal.http.Call;
import dev.muster.hub.server.internal.http.Reply;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.stream.Stream;

/** A page of the endpoints that match some words, and the services that they are in. */
final class EndpointSearch {
    private static final int DEFAULT_LIMIT = 100;
    private static final int MAX_LIMIT = 1000;
    private static final int MAX_SERVICES = 1000;
    private static final int MAX_WORDS = 16;

    private EndpointSearch() {}

    static Reply answer(Catalog catalog, Call call) {
        call.checkQuery("search", "service", "offset", "limit");
        List<String> words = List.of(
                call.query("search").orElse("").strip().toLowerCase(Locale.ROOT).split("\\s+", MAX_WORDS));
        Optional<String> only = call.query("service").map(Rules::checkService);
        long offset = call.number("offset", 0, Integer.MAX_VALUE);
        long limit = call.number("limit", DEFAULT_LIMIT, MAX_LIMIT);
        List<Object> services = new ArrayList<>();
        List<byte[]> page = new ArrayList<>();
        int serviceTotal = 0;
        long total = 0;
        for (ServiceKey key : catalog.services(ServiceKey.DEFAULT_NAMESPACE).toList()) {
            String service = key.name();
            List<Member> found = catalog.snapshot(key, ServiceSnapshot.Order.BY_ENDPOINT).members().stream()
                    .filter(member -> matches(service, member.endpoint(), words))
                    .toList();
            if (!found.isEmpty() && ++serviceTotal <= MAX_SERVICES) {
                services.add(Json.object("name", service, "endpoints", found.size()));
            }
            if (only.orElse(service).equals(service)) {
                found.stream()
                        .skip(Math.max(0, offset - total))
                        .limit(limit - page.size())
                        .forEach(member -> page.add(Json.bytes(
                                Json.object("service", service, "endpoint", DiscoveryJson.tree(member.endpoint())))));
                total += found.size();
            }
        }
        String before = "{\"service_total\":" + serviceTotal + ",\"services\":" + Json.text(services) + ",\"total\":"
                + total + ",\"matches\":";
        return Reply.json(Body.of(Body.jsonArray(before, page::stream, "}")));
    }

    private static boolean matches(String service, Endpoint endpoint, List<String> words) {
        if (words.getFirst().isEmpty()) {
            return true;
        }
        StringJoiner text =
                new StringJoiner(" ").add(service).add(endpoint.id()).add(endpoint.address());
        shownMetadata(endpoint).forEach(pair -> text.add(pair.getKey() + "=" + pair.getValue()));
        return words.stream().allMatch(text.toString().toLowerCase(Locale.ROOT)::contains);
    }

    /** All but a node's encoded address. */
    static Stream<Map.Entry<String, String>> shownMetadata(Endpoint endpoint) {
        return endpoint.metadata().entrySet().stream()
                .filter(pair -> !pair.getKey().equals(Rules.PEER_KEY));
    }
}
