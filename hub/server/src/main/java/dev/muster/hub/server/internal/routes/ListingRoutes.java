package dev.muster.hub.server.internal.routes;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.internal.DiscoveryJson;
import dev.muster.discovery.internal.Json;
import dev.muster.discovery.internal.Rules;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.hub.server.internal.directory.Directory;
import dev.muster.hub.server.internal.http.Call;
import dev.muster.hub.server.internal.http.Reply;
import dev.muster.hub.server.internal.http.Route;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The routes that list the endpoints of every service at once: for people, and for Prometheus. */
public final class ListingRoutes {
    private static final int DEFAULT_LIMIT = 100;
    private static final int MAX_LIMIT = 1000;
    private static final int MAX_SERVICES = 1000;
    private static final int MAX_WORDS = 16;
    private static final String META = "__meta_muster_";
    private static final Pattern NOT_IN_A_LABEL = Pattern.compile("[^A-Za-z0-9_]");

    private final Directory directory;

    /** Each of these reads the whole directory, so they take turns and leave the other cores to lookups. */
    private final Semaphore turn = new Semaphore(1, true);

    public ListingRoutes(Directory directory) {
        this.directory = directory;
    }

    public List<Route> onBoth() {
        return List.of(
                Route.blocking("GET", Wire.SEARCH, call -> inTurn(() -> search(call))),
                Route.blocking("GET", Wire.PROMETHEUS_TARGETS, call -> inTurn(() -> targets(call))));
    }

    private Reply inTurn(Supplier<Object> tree) throws InterruptedException {
        if (!turn.tryAcquire(10, SECONDS)) {
            throw new HubException(ErrorCode.UNAVAILABLE, "the hub is busy with other listings: try again");
        }
        try {
            return Reply.json(tree.get());
        } finally {
            turn.release();
        }
    }

    private Object search(Call call) {
        call.checkQuery("search", "service", "offset", "limit");
        List<String> words = List.of(
                call.query("search").orElse("").strip().toLowerCase(Locale.ROOT).split("\\s+", MAX_WORDS));
        Optional<String> only = call.query("service").map(Rules::checkService);
        long offset = call.number("offset", 0, Integer.MAX_VALUE);
        long limit = call.number("limit", DEFAULT_LIMIT, MAX_LIMIT);
        List<Object> services = new ArrayList<>();
        List<Object> page = new ArrayList<>();
        int serviceTotal = 0;
        long total = 0;
        for (String service : directory.names()) {
            List<Endpoint> found = directory.list(service).stream()
                    .filter(endpoint -> matches(service, endpoint, words))
                    .toList();
            if (!found.isEmpty() && ++serviceTotal <= MAX_SERVICES) {
                services.add(Json.object("name", service, "endpoints", found.size()));
            }
            if (only.orElse(service).equals(service)) {
                found.stream()
                        .skip(Math.max(0, offset - total))
                        .limit(limit - page.size())
                        .forEach(endpoint ->
                                page.add(Json.object("service", service, "endpoint", DiscoveryJson.tree(endpoint))));
                total += found.size();
            }
        }
        return Json.object("service_total", serviceTotal, "services", services, "total", total, "matches", page);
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

    private static Stream<Map.Entry<String, String>> shownMetadata(Endpoint endpoint) {
        return endpoint.metadata().entrySet().stream()
                .filter(pair -> !pair.getKey().equals(Rules.PEER_KEY));
    }

    private Object targets(Call call) {
        call.checkQuery("service");
        return call.query("service").map(Rules::checkService).map(List::of).orElseGet(directory::names).stream()
                .flatMap(service -> directory.list(service).stream()
                        .filter(endpoint -> endpoint.port() != 0)
                        .map(endpoint -> new Json.Raw(Json.text(Json.object(
                                "targets", List.of(endpoint.address()), "labels", labels(service, endpoint))))))
                .toList();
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
        shownMetadata(endpoint).forEach(pair -> {
            String name = NOT_IN_A_LABEL.matcher(pair.getKey()).replaceAll("_");
            if (name.equals(pair.getKey()) || !labels.containsKey(META + "metadata_" + name)) {
                labels.put(META + "metadata_" + name, pair.getValue());
            }
        });
        return labels;
    }
}
