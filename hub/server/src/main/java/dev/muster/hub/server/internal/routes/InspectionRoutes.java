package dev.muster.hub.server.internal.routes;

import dev.muster.discovery.internal.json.DiscoveryJson;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.registry.Rules;
import dev.muster.hub.protocol.Selector;
import dev.muster.hub.protocol.internal.Shares;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.hub.server.internal.callers.CallerSessions;
import dev.muster.hub.server.internal.callers.Follower;
import dev.muster.hub.server.internal.catalog.Catalog;
import dev.muster.hub.server.internal.catalog.Cordon;
import dev.muster.hub.server.internal.catalog.Exclusion;
import dev.muster.hub.server.internal.catalog.Member;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.catalog.ServiceSnapshot;
import dev.muster.hub.server.internal.catalog.Split;
import dev.muster.hub.server.internal.history.Event;
import dev.muster.hub.server.internal.history.History;
import dev.muster.hub.server.internal.http.Call;
import dev.muster.hub.server.internal.http.Reply;
import dev.muster.hub.server.internal.http.Response;
import dev.muster.hub.server.internal.http.Route;
import dev.muster.hub.server.internal.operating.RuleFormat;
import dev.muster.hub.server.internal.store.TimedStore;
import java.time.InstantSource;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The routes that show operators the rules, the unlisted endpoints, the callers and the history. They are on both listeners. */
public final class InspectionRoutes {
    private static final int MAX_CALLERS = 1000;
    private static final int MAX_NAMESPACES = 1000;
    private static final int DEFAULT_EVENTS = 1000;

    /** What an event takes once it has left the history, on the high side. */
    private static final long EVENT_BYTES = 400;

    private final Catalog catalog;
    private final TimedStore store;
    private final CallerSessions sessions;
    private final History history;
    private final InstantSource time;

    public InspectionRoutes(
            Catalog catalog, TimedStore store, CallerSessions sessions, History history, InstantSource time) {
        this.catalog = catalog;
        this.store = store;
        this.sessions = sessions;
        this.history = history;
        this.time = time;
    }

    public List<Route> onBoth() {
        return List.of(
                current(Wire.RULES, this::rules),
                current(Wire.SERVICE_STATUS, this::status),
                current(Wire.CALLERS, this::callers),
                current(Wire.HISTORY, this::history),
                Route.costly(Wire.NAMESPACES, this::namespaces).unguarded());
    }

    /** An operator who has just made a change through one hub must see it through any. A hub that cannot catch up shows what it has. */
    private Route current(String path, Route.Handler handler) {
        return Route.blocking("GET", path, call -> {
            store.catchUpIfAble();
            return new Response.Costly(handler);
        });
    }

    private Reply rules(Call call) {
        call.checkQuery();
        String namespace = call.namespace();
        List<?> cordons = catalog.policies().cordons().getOrDefault(namespace, List.of()).stream()
                .map(cordon -> tree(namespace, cordon))
                .toList();
        List<?> splits = catalog.policies().splits().entrySet().stream()
                .filter(split -> split.getKey().namespace().equals(namespace))
                .sorted(Map.Entry.comparingByKey())
                .map(split -> tree(split.getKey(), split.getValue()))
                .toList();
        return Reply.json(Json.object("cordons", cordons, "splits", splits));
    }

    private Object tree(String namespace, Cordon cordon) {
        Selector selector = cordon.selector();
        Map<String, @Nullable Object> tree = RuleFormat.tree(cordon);
        tree.put(
                "endpoints",
                catalog.coveredBy(namespace, selector)
                        .filter(service -> catalog.counts(service).unlisted() > 0)
                        .flatMap(service -> catalog.members(service).stream())
                        .filter(member -> selector.matches(member.registered()))
                        .count());
        return tree;
    }

    private Object tree(ServiceKey service, Split split) {
        Map<Boolean, LongSummaryStatistics> sides = catalog.members(service).stream()
                .filter(member -> member.listedWeight() > 0)
                .collect(Collectors.partitioningBy(
                        member -> split.selector().matches(member.registered()),
                        Collectors.summarizingLong(Member::listedWeight)));
        long total =
                sides.values().stream().mapToLong(LongSummaryStatistics::getSum).sum();
        Map<String, @Nullable Object> tree = RuleFormat.tree(split);
        sides.forEach((matches, side) -> tree.put(
                matches ? "matching" : "others",
                Json.object(
                        "endpoints",
                        side.getCount(),
                        "percent",
                        Shares.toPercent(Math.round((double) Split.ALL * side.getSum() / Math.max(1, total))))));
        return tree;
    }

    private Reply status(Call call) {
        call.checkQuery();
        ServiceSnapshot snapshot = catalog.snapshot(LookupRoutes.service(call), ServiceSnapshot.Order.WITH_UNLISTED);
        return ListingRoutes.listing(
                "{\"endpoints\":",
                () -> snapshot.members().stream().map(InspectionRoutes::tree),
                "}",
                snapshot::retainedBytes);
    }

    static Map<String, @Nullable Object> tree(Member member) {
        return Json.object(
                "endpoint", DiscoveryJson.tree(member.registered()),
                "listed_weight", member.listedWeight(),
                "static", member.kind() == Member.Kind.STATIC,
                "state", member.exclusion().map(Exclusion::state).orElse("listed"),
                "reason", member.exclusion().map(Exclusion::describe).orElse(null));
    }

    private Reply callers(Call call) {
        call.checkQuery();
        List<Follower> followers = sessions.followers(LookupRoutes.service(call));
        List<?> shown = followers.stream()
                .sorted(Comparator.comparing(Follower::state).thenComparing(Follower::name))
                .limit(MAX_CALLERS)
                .map(follower -> Json.object(
                        "name",
                        follower.name(),
                        "protocol",
                        follower.protocol(),
                        "state",
                        follower.state().name().toLowerCase(Locale.ROOT),
                        "forgotten_in_ms",
                        follower.forgottenIn() == null
                                ? null
                                : follower.forgottenIn().toMillis()))
                .toList();
        return Reply.json(Json.object("total", followers.size(), "callers", shown));
    }

    /** What concerned several services is in the history of each. */
    private Reply history(Call call) {
        call.checkQuery("service", "age_ms", "limit");
        Optional<String> service = call.query("service").map(Rules::checkService);
        long from = time.millis() - call.number("age_ms", Long.MAX_VALUE / 10, Long.MAX_VALUE);
        List<History.Entry> found = history.find(
                call.namespace(),
                entry -> entry.timeMillis() >= from
                        && (service.isEmpty()
                                || entry.event().service() == null
                                || service.get().equals(entry.event().service())),
                call.number("limit", DEFAULT_EVENTS, Wire.MAX_EVENTS));
        return ListingRoutes.listing(
                "{\"events\":",
                () -> found.stream().map(InspectionRoutes::tree),
                "}",
                () -> EVENT_BYTES * found.size());
    }

    private static Object tree(History.Entry entry) {
        Event event = entry.event();
        Map<String, @Nullable Object> tree =
                Json.object("time_ms", entry.timeMillis(), "kind", event.kind(), "service", event.service());
        tree.putAll(Json.object("id", event.id(), "address", event.address(), "by", event.by()));
        tree.putAll(Json.object("detail", event.detail(), "reason", event.reason()));
        return tree;
    }

    /** It has no namespace of its own, so it shows those that the caller may read. */
    private Reply namespaces(Call call) {
        Predicate<String> readable = call.readableNamespaces();
        Stream<String> withRules = Stream.concat(
                catalog.policies().cordons().keySet().stream(),
                catalog.policies().splits().keySet().stream().map(ServiceKey::namespace));
        List<String> names = Stream.of(Stream.of(Wire.DEFAULT_NAMESPACE), catalog.namespaces(), withRules)
                .flatMap(each -> each)
                .filter(readable)
                .distinct()
                .sorted()
                .limit(MAX_NAMESPACES)
                .toList();
        return Reply.json(Json.object("namespaces", names));
    }
}
