package dev.muster.frontends.consul.internal;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.json.Json;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.server.internal.catalog.Catalog;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.catalog.ServiceSnapshot;
import dev.muster.hub.server.internal.config.Setting;
import dev.muster.hub.server.internal.frontend.FrontendHub;
import dev.muster.hub.server.internal.frontend.PollerLeases;
import dev.muster.hub.server.internal.frontend.ReplyCache;
import dev.muster.hub.server.internal.http.Body;
import dev.muster.hub.server.internal.http.Call;
import dev.muster.hub.server.internal.http.Reply;
import dev.muster.hub.server.internal.http.Response;
import dev.muster.hub.server.internal.http.Route;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The catalog and health routes. A query blocks while its {@code index} is that of the answer which it would get. */
final class ReadRoutes {
    /** A caller counts in withdrawals for as long as its query may wait, so one that has gone must not count for long. */
    private static final Duration MAX_WAIT = Duration.ofMinutes(1);

    private final FrontendHub hub;
    private final Catalog catalog;
    private final ConsulJson json;
    private final BlockingQueries queries;
    private final ReplyCache ofNamespaces = new ReplyCache();
    private final Duration cache;
    private final Duration settle;

    private enum Form {
        HEALTH,
        CATALOG,
        CHECKS
    }

    private record Variant(Form form, boolean passing, List<String> tags) {}

    ReadRoutes(FrontendHub hub, ConsulJson json, BlockingQueries queries) {
        this.hub = hub;
        this.catalog = hub.catalog();
        this.json = json;
        this.queries = queries;
        this.cache = hub.settings().get(Setting.CONSUL_CACHE);
        this.settle = hub.settings().get(Setting.CONSUL_SETTLE);
    }

    Stream<Route> routes() {
        return Stream.of(
                Route.inline("GET", "/v1/health/service/{name}", call -> ofService(call, Form.HEALTH)),
                Route.inline("GET", "/v1/catalog/service/{name}", call -> ofService(call, Form.CATALOG)),
                Route.inline("GET", "/v1/health/checks/{name}", call -> ofService(call, Form.CHECKS)),
                Route.inline(
                        "GET", "/v1/catalog/services", call -> ofNamespace(call, "services", ReadRoutes::services)),
                Route.inline("GET", "/v1/catalog/nodes", call -> ofNamespace(call, "nodes", this::nodes)),
                Route.inline("GET", "/v1/health/state/{state}", this::ofState),
                Route.inline("GET", "/v1/catalog/datacenters", call -> Reply.json(List.of(json.datacenter()))),
                Route.inline("GET", "/v1/status/leader", call -> Reply.json(leader(call)))
                        .unguarded(),
                Route.inline("GET", "/v1/status/peers", call -> Reply.json(List.of(leader(call))))
                        .unguarded());
    }

    /** Any hub that serves will do as a client's leader. */
    private String leader(Call call) {
        hub.reads().checkServing();
        return call.header("host").filter(host -> host.matches(".+:[0-9]+")).orElse("localhost:" + call.localPort());
    }

    /** A bare parameter is true. */
    static Optional<Boolean> flag(Call call, String name) {
        return call.query(name).map(value -> switch (value.toLowerCase(Locale.ROOT)) {
            case "", "1", "t", "true" -> true;
            case "0", "f", "false" -> false;
            default -> throw new MalformedException("Invalid value for ?" + name);
        });
    }

    static void checkNoFilter(Call call) {
        for (String name : List.of("filter", "node-meta", "peer")) {
            if (call.query(name).filter(value -> !value.isEmpty()).isPresent()) {
                throw new MalformedException("Muster cannot evaluate ?" + name + ": select by ?tag and ?passing");
            }
        }
    }

    private void checkQuery(Call call) {
        checkNoFilter(call);
        if (call.query("dc")
                .filter(dc -> !dc.isEmpty() && !dc.equalsIgnoreCase(json.datacenter()))
                .isPresent()) {
            throw new HubException(ErrorCode.INTERNAL, "No path to datacenter: this hub's is " + json.datacenter());
        }
    }

    /** 0 if it has none. */
    private static long indexOf(Call call) {
        try {
            return call.query("index")
                    .filter(text -> !text.isEmpty())
                    .map(Long::parseUnsignedLong)
                    .orElse(0L);
        } catch (NumberFormatException e) {
            throw new MalformedException("Invalid index", e);
        }
    }

    private static Duration waitOf(Call call) {
        return call.query("wait")
                .filter(text -> !text.isEmpty())
                .map(GoDuration::parse)
                .filter(Duration::isPositive)
                .map(wait -> Deadline.shorter(wait, MAX_WAIT))
                .orElse(MAX_WAIT);
    }

    private Response ofService(Call call, Form form) {
        checkQuery(call);
        ServiceKey asked = new ServiceKey(call.namespace(), call.path("name"));
        Variant variant = new Variant(
                form,
                form == Form.HEALTH && flag(call, "passing").orElse(false),
                call.queries("tag").stream().filter(tag -> !tag.isEmpty()).toList());
        long index = indexOf(call);
        Duration wait = waitOf(call);
        PollerLeases.Poller poller = pollerOf(call, index != 0);
        if (index == 0 || index != currentIndex(asked)) {
            CompletableFuture<Reply> reply = read(asked, variant, poller);
            return reply.state() == Future.State.SUCCESS ? reply.resultNow() : new Response.Deferred(reply);
        }
        hub.reads().checkServing();
        ServiceKey service = catalog.inAnyCase(asked);
        if (form != Form.CHECKS && catalog.counts(service).listed() > 0) {
            var unused = hub.pollers().cover(service, poller, wait);
        }
        return new Response.LongPoll(
                queries.await(asked, wait, () -> index == currentIndex(asked), () -> read(asked, variant, poller)));
    }

    /** A watcher has each change at once. Any other caller keeps what it reads in a cache. */
    private PollerLeases.Poller pollerOf(Call call, boolean watches) {
        return PollerLeases.Poller.of(
                ConsulProvider.PROTOCOL,
                call.header("user-agent").orElse(""),
                call.remoteAddress(),
                watches ? settle : cache);
    }

    private long currentIndex(ServiceKey asked) {
        long settled = catalog.settledRevision();
        ServiceKey service = catalog.inAnyCase(asked);
        return index(
                catalog.counts(service).equals(Catalog.Counts.NONE)
                        ? settled
                        : snapshot(service).revision());
    }

    private static long index(long revision) {
        return revision + 1;
    }

    private ServiceSnapshot snapshot(ServiceKey service) {
        return catalog.snapshot(service, ServiceSnapshot.Order.WITH_UNLISTED);
    }

    private CompletableFuture<Reply> read(ServiceKey asked, Variant variant, PollerLeases.Poller poller) {
        long settled = catalog.settledRevision();
        ServiceKey service = catalog.inAnyCase(asked);
        if (catalog.counts(service).equals(Catalog.Counts.NONE)) {
            hub.reads().check(true);
            return CompletableFuture.completedFuture(indexed(Reply.json(List.of()), settled));
        }
        hub.reads().check(false);
        Supplier<Reply> reply = () -> {
            ServiceSnapshot snapshot = snapshot(service);
            hub.reads().check(snapshot.members().isEmpty());
            return ReplyCache.of(
                    snapshot,
                    variant,
                    () -> indexed(array(() -> items(snapshot, variant), List.of(snapshot)), snapshot.revision()));
        };
        return variant.form == Form.CHECKS
                ? CompletableFuture.completedFuture(reply.get())
                : hub.pollers().whenCovered(service, poller, Duration.ZERO, reply);
    }

    private Stream<?> items(ServiceSnapshot snapshot, Variant variant) {
        Stream<Entry> shown = Entry.in(snapshot).filter(Entry::isShown).filter(entry -> entry.hasTags(variant.tags));
        return switch (variant.form) {
            case HEALTH ->
                shown.filter(entry -> !variant.passing || entry.service().status() == Status.PASSING)
                        .map(json::health);
            case CATALOG -> shown.map(json::catalog);
            case CHECKS -> checks(snapshot);
        };
    }

    /** With those of Consul's own services that are in maintenance, which is how their providers see that. */
    private Stream<Map<String, @Nullable Object>> checks(ServiceSnapshot snapshot) {
        return Entry.in(snapshot)
                .filter(entry ->
                        entry.isShown() || (entry.isOwn() && entry.cordon().isPresent()))
                .flatMap(entry -> json.checks(entry).stream());
    }

    private static Reply array(Supplier<Stream<?>> items, List<ServiceSnapshot> from) {
        return Reply.json(ReplyCache.body(Body.jsonArray("", () -> items.get().map(Json::bytes), ""), from));
    }

    private static Reply indexed(Reply reply, long revision) {
        return reply.with("X-Consul-Index", String.valueOf(index(revision)))
                .with("X-Consul-KnownLeader", "true")
                .with("X-Consul-LastContact", "0");
    }

    private Response ofState(Call call) {
        String state = call.path("state");
        Optional<String> wanted = Optional.of(state)
                .filter(given -> !given.equals("any"))
                .map(Status::parse)
                .map(Status::toString);
        if (indexOf(call) != 0) {
            // Traefik watches this, and reads the addresses only after a change.
            var unused = hub.pollers().cover(ServiceKey.everyIn(call.namespace()), pollerOf(call, true), waitOf(call));
        }
        return ofNamespace(
                call,
                state,
                all -> array(
                        () -> all.stream()
                                .flatMap(this::checks)
                                .filter(check ->
                                        wanted.isEmpty() || wanted.get().equals(check.get("Status"))),
                        all));
    }

    private static Reply services(List<ServiceSnapshot> all) {
        Map<String, Set<String>> tags = new TreeMap<>();
        for (ServiceSnapshot snapshot : all) {
            List<ServiceDefinition> shown = Entry.in(snapshot)
                    .filter(Entry::isShown)
                    .map(Entry::service)
                    .toList();
            // Under a second spelling, a client would find the same service twice.
            shown.forEach(service -> tags.computeIfAbsent(shown.getFirst().name(), name -> new TreeSet<>())
                    .addAll(service.tags()));
        }
        return Reply.json(tags);
    }

    private Reply nodes(List<ServiceSnapshot> all) {
        return array(
                () -> all.stream()
                        .flatMap(Entry::in)
                        .filter(Entry::isShown)
                        .map(entry -> entry.service().node())
                        .distinct()
                        .sorted()
                        .map(json::node),
                all);
    }

    /** These lists have no ports, so to read one does not make a caller. */
    private Response ofNamespace(Call call, String list, Function<List<ServiceSnapshot>, Reply> render) {
        checkQuery(call);
        String namespace = call.namespace();
        Duration wait = waitOf(call);
        long index = indexOf(call);
        List<String> variant = List.of(namespace, list);
        Runnable gate = () -> hub.reads()
                .check(catalog.registeredServices(namespace).findAny().isEmpty());
        Supplier<Reply> read = () -> {
            gate.run();
            long revision = catalog.settledRevision();
            return ofNamespaces.get(
                    variant,
                    revision,
                    () -> indexed(
                            render.apply(catalog.registeredServices(namespace)
                                    .map(this::snapshot)
                                    .toList()),
                            revision));
        };
        gate.run();
        BooleanSupplier isUnchanged = () -> index == index(catalog.settledRevision());
        if (isUnchanged.getAsBoolean()) {
            return new Response.LongPoll(queries.await(
                    ServiceKey.everyIn(namespace),
                    wait,
                    isUnchanged,
                    () -> CompletableFuture.completedFuture(read.get())));
        }
        return ofNamespaces
                .find(variant, catalog.settledRevision())
                .<Response>map(kept -> kept)
                .orElseGet(() -> new Response.Costly(later -> read.get()));
    }
}
