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
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A page of the endpoints that match some words, and the services that they are in. */
final class EndpointSearch {
    private static final int DEFAULT_LIMIT = 100;
    private static final int MAX_LIMIT = 1000;
    private static final int MAX_SERVICES = 1000;
    private static final int MAX_WORDS = 16;

    private EndpointSearch() {}

    static Reply answer(Catalog catalog, Call call) {
        call.checkQuery("search", "service", "offset", "limit", "unlisted");
        boolean withUnlisted = call.number("unlisted", 0, 1) == 1;
        List<String> words = List.of(
                call.query("search").orElse("").strip().toLowerCase(Locale.ROOT).split("\\s+", MAX_WORDS));
        Optional<String> only = call.query("service").map(Rules::checkService);
        long offset = call.number("offset", 0, Integer.MAX_VALUE);
        long limit = call.number("limit", DEFAULT_LIMIT, MAX_LIMIT);
        List<Object> services = new ArrayList<>();
        List<byte[]> page = new ArrayList<>();
        int serviceTotal = 0;
        long total = 0;
        for (ServiceKey key : catalog.registeredServices(call.namespace()).toList()) {
            String service = key.name();
            List<Member> members = catalog.snapshot(
                            key, withUnlisted ? ServiceSnapshot.Order.WITH_UNLISTED : ServiceSnapshot.Order.BY_ENDPOINT)
                    .members();
            List<Member> found = members.stream()
                    .filter(member -> matches(service, member.endpoint(), words))
                    .toList();
            // With the states, the chosen service is always there, since its weight is needed to tell shares.
            boolean isChosen = withUnlisted && only.equals(Optional.of(service));
            if ((!found.isEmpty() || isChosen) && (++serviceTotal <= MAX_SERVICES || isChosen)) {
                Map<String, @Nullable Object> size = Json.object("name", service, "endpoints", found.size());
                if (withUnlisted) {
                    size.put("listed", found.stream().filter(Member::isListed).count());
                    size.put(
                            "listed_weight",
                            members.stream().mapToLong(Member::listedWeight).sum());
                }
                services.add(size);
            }
            if (only.orElse(service).equals(service)) {
                found.stream()
                        .skip(Math.max(0, offset - total))
                        .limit(limit - page.size())
                        .forEach(member -> page.add(Json.bytes(tree(service, member, withUnlisted))));
                total += found.size();
            }
        }
        String before = "{\"service_total\":" + serviceTotal + ",\"services\":" + Json.text(services) + ",\"total\":"
                + total + ",\"matches\":";
        return Reply.json(Body.of(Body.jsonArray(before, page::stream, "}")));
    }

    private static Object tree(String service, Member member, boolean withState) {
        Map<String, @Nullable Object> tree = Json.object("service", service);
        tree.putAll(
                withState ? InspectionRoutes.tree(member) : Map.of("endpoint", DiscoveryJson.tree(member.endpoint())));
        return tree;
    }

    /** A word that is a pair must be one exactly, or {@code version=1.2} would find 1.20. Any other may be part of any text. */
    private static boolean matches(String service, Endpoint endpoint, List<String> words) {
        if (words.getFirst().isEmpty()) {
            return true;
        }
        String names =
                String.join(" ", service, endpoint.id(), endpoint.address()).toLowerCase(Locale.ROOT);
        String pairs = shownMetadata(endpoint)
                .map(String::valueOf)
                .collect(Collectors.joining(" ", " ", " "))
                .toLowerCase(Locale.ROOT);
        return words.stream()
                .allMatch(word ->
                        names.contains(word) || pairs.contains(word.matches("[^=]+=.+") ? " " + word + " " : word));
    }

    /** All but a node's encoded address. */
    static Stream<Map.Entry<String, String>> shownMetadata(Endpoint endpoint) {
        return endpoint.metadata().entrySet().stream()
                .filter(pair -> !pair.getKey().equals(Rules.PEER_KEY));
    }
}
