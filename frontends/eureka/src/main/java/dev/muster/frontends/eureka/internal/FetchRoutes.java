package dev.muster.frontends.eureka.internal;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.muster.discovery.internal.registry.LruMaps;
import dev.muster.hub.server.internal.catalog.Catalog;
import dev.muster.hub.server.internal.catalog.Member;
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
import java.io.BufferedOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.BiPredicate;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.jspecify.annotations.Nullable;

/**
 * The routes by which callers fetch the registry.
 *
 * <p>A client checks a delta only by a count of each status, so it never notices that it missed the replacement of one instance
 * by another. So a caller that may have missed a change is sent every instance as its delta. If it then has one too many, the
 * counts differ, and it fetches afresh.
 */
final class FetchRoutes {
    private static final int MAX_CALLERS = 65_536;
    private static final Duration LONGEST_PAUSE = RecentChanges.WINDOW.minusSeconds(30);
    private static final String COOKIE = "muster-fetched=";
    private static final Pattern COOKIE_TIME = Pattern.compile(COOKIE + "([0-9]{1,12})");
    private static final long DELTA_KEPT_NANOS = SECONDS.toNanos(10);
    private static final Function<ServiceSnapshot, Map<Status, Long>> COUNTS = FetchRoutes::countsOfAll;

    private final FrontendHub hub;
    private final Catalog catalog;
    private final RecentChanges changes;
    private final Duration cache;
    private final ReplyCache replies = new ReplyCache();
    private final Map<List<Object>, Long> lastFetchNanos = LruMaps.map(MAX_CALLERS);

    private record Variant(String namespace, String list, Format format, boolean gzip) {}

    /** What a document holds, and the hash of all that its reader should then have. */
    private record Content(
            List<Format.Application> applications, Map<Status, Long> counts, List<ServiceSnapshot> from) {}

    FetchRoutes(FrontendHub hub, RecentChanges changes) {
        this.hub = hub;
        this.catalog = hub.catalog();
        this.changes = changes;
        this.cache = hub.settings().get(Setting.EUREKA_CACHE);
    }

    Stream<Route> routes() {
        return Stream.of(
                Route.inline("GET", "/eureka/apps/delta", this::delta),
                Route.inline("GET", "/eureka/apps/{app}", this::application),
                Route.inline("GET", "/eureka/apps", this::all),
                Route.inline("GET", "/eureka/vips/{vip}", call -> atVip(call, Instance.VIP)),
                Route.inline("GET", "/eureka/svips/{vip}", call -> atVip(call, Instance.SECURE_VIP)),
                Route.blocking("GET", "/eureka/apps/{app}/{id}", call -> instance(call, Stream.of(serviceOf(call)))),
                Route.costly(
                        "/eureka/instances/{id}",
                        call -> instance(call, catalog.registeredServices(call.namespace()))));
    }

    private ServiceKey serviceOf(Call call) {
        return catalog.inAnyCase(new ServiceKey(call.namespace(), call.path("app")).inLowerCase());
    }

    private PollerLeases.Poller pollerOf(Call call) {
        String agent = call.header("user-agent")
                .or(() -> call.header("discoveryidentity-name"))
                .orElse("");
        return PollerLeases.Poller.of(EurekaProvider.PROTOCOL, agent, call.remoteAddress(), cache);
    }

    private ServiceSnapshot snapshot(ServiceKey service) {
        return catalog.snapshot(service, ServiceSnapshot.Order.WITH_UNLISTED);
    }

    private Response application(Call call) {
        ServiceKey service = serviceOf(call);
        boolean isUnknown = catalog.counts(service).equals(Catalog.Counts.NONE);
        hub.reads().check(isUnknown);
        if (isUnknown) {
            return EurekaDialect.NOT_FOUND;
        }
        Format format = Format.of(call);
        CompletableFuture<Reply> reply = hub.pollers().whenCovered(service, pollerOf(call), Duration.ZERO, () -> {
            ServiceSnapshot snapshot = snapshot(service);
            hub.reads().check(snapshot.members().isEmpty());
            return snapshot.encoded(COUNTS).isEmpty()
                    ? EurekaDialect.NOT_FOUND
                    : ReplyCache.of(
                            snapshot,
                            format,
                            () -> Reply.of(
                                    200,
                                    format.contentType,
                                    ReplyCache.body(
                                            format.application(applicationOf(snapshot, member -> true)),
                                            List.of(snapshot))));
        });
        return reply.state() == Future.State.SUCCESS ? reply.resultNow() : new Response.Deferred(reply);
    }

    /** A provider reads its own status this way, and nobody routes by it. */
    private Response instance(Call call, Stream<ServiceKey> services) {
        hub.reads().checkServing();
        String id = call.path("id");
        Format format = Format.of(call);
        Optional<Reply> found = services.flatMap(service -> catalog
                        .member(service, id)
                        .filter(FetchRoutes::isShown)
                        .map(member -> Instance.shown(service, member))
                        .stream())
                .findFirst()
                .map(instance -> Reply.of(200, format.contentType, Body.of(format.instance(instance))));
        return found.orElseGet(() -> {
            hub.reads().check(true);
            return EurekaDialect.NOT_FOUND;
        });
    }

    private Response all(Call call) {
        noteFetch(call);
        return ofNamespace(
                call, "all", 0, all -> new Content(applicationsOf(all, (service, member) -> true), countsIn(all), all));
    }

    private Response atVip(Call call, String field) {
        String vip = call.path("vip");
        BiPredicate<ServiceKey, Member> isAtVip = (service, member) -> Stream.of(Instance.shown(service, member)
                        .texts()
                        .getOrDefault(field, "")
                        .split(","))
                .anyMatch(each -> each.strip().equalsIgnoreCase(vip));
        return ofNamespace(call, field + "=" + vip, 0, all -> {
            List<ServiceSnapshot> some = all.stream()
                    .filter(each -> each.members().stream().anyMatch(member -> isAtVip.test(each.key(), member)))
                    .toList();
            hub.reads().check(some.isEmpty());
            return new Content(
                    applicationsOf(some, isAtVip),
                    countsOf(some.stream()
                            .flatMap(each ->
                                    each.members().stream().filter(member -> isAtVip.test(each.key(), member)))),
                    some);
        });
    }

    /** Returns when it last fetched; null if this hub does not know it. */
    private @Nullable Long noteFetch(Call call) {
        List<Object> caller = List.of(call.namespace(), pollerOf(call));
        return hub.reads().allows(isEmpty(call.namespace()))
                ? lastFetchNanos.put(caller, hub.clock().nanos())
                : lastFetchNanos.get(caller);
    }

    private boolean isEmpty(String namespace) {
        return catalog.registeredServices(namespace).findAny().isEmpty();
    }

    private Response delta(Call call) {
        String namespace = call.namespace();
        Long last = noteFetch(call);
        if (last == null) {
            hub.reads().sawClientOfEarlierHub();
        }
        long now = hub.clock().nanos();
        boolean isUpToDate =
                last != null && now - last < LONGEST_PAUSE.toNanos() && !hasOldCookie(call) && changes.areComplete();
        return ofNamespace(
                call,
                "delta=" + isUpToDate,
                now / DELTA_KEPT_NANOS,
                all -> deltaOf(all, changes.in(namespace), !isUpToDate));
    }

    /** Callers on one machine look alike, but one that keeps cookies shows when it last got an answer itself. */
    private static boolean hasOldCookie(Call call) {
        Matcher fetched = COOKIE_TIME.matcher(call.header("cookie").orElse(""));
        return fetched.find()
                && Instant.ofEpochSecond(Long.parseLong(requireNonNull(fetched.group(1))))
                        .plus(LONGEST_PAUSE)
                        .isBefore(Instant.now());
    }

    private static Reply withCookie(Reply reply) {
        return reply.with("set-cookie", COOKIE + Instant.now().getEpochSecond() + "; Path=/");
    }

    /** Take the snapshots before the changes. An instance that changed in between is then shown as the hash counts it. */
    private static Content deltaOf(
            List<ServiceSnapshot> all, List<RecentChanges.Change> recent, boolean withUnchanged) {
        Map<ServiceKey, Map<String, Member>> gone = new TreeMap<>();
        recent.forEach(change -> gone.computeIfAbsent(change.service(), absent -> new TreeMap<>())
                .put(change.last().endpoint().id(), change.last()));
        Map<ServiceKey, List<Member>> present = new TreeMap<>();
        for (ServiceSnapshot snapshot : all) {
            Map<String, Member> changed = gone.getOrDefault(snapshot.key(), new HashMap<>());
            if (withUnchanged || !changed.isEmpty()) {
                present.put(
                        snapshot.key(),
                        snapshot.members().stream()
                                .filter(member -> isShown(member)
                                        && (changed.remove(member.endpoint().id()) != null || withUnchanged))
                                .toList());
            }
        }
        List<Format.Application> applications = Stream.concat(present.keySet().stream(), gone.keySet().stream())
                .distinct()
                .filter(service -> !present.getOrDefault(service, List.of()).isEmpty()
                        || !gone.getOrDefault(service, Map.of()).isEmpty())
                .map(service -> new Format.Application(
                        nameOf(service),
                        () -> Stream.concat(
                                listed(service, present.getOrDefault(service, List.of()).stream(), "ADDED"),
                                listed(service, gone.getOrDefault(service, Map.of()).values().stream(), "DELETED"))))
                .toList();
        return new Content(applications, countsIn(all), all);
    }

    private Response ofNamespace(Call call, String list, long period, Function<List<ServiceSnapshot>, Content> select) {
        String namespace = call.namespace();
        hub.reads().check(isEmpty(namespace));
        Variant variant = new Variant(
                namespace,
                list,
                Format.of(call),
                call.header("accept-encoding").filter(FetchRoutes::takesGzip).isPresent());
        CompletableFuture<Boolean> covered =
                hub.pollers().cover(ServiceKey.everyIn(namespace), pollerOf(call), Duration.ZERO);
        Route.Handler read = later -> {
            long revision = catalog.settledRevision();
            return withCookie(replies.get(
                    variant,
                    List.of(revision, period),
                    () -> render(variant, revision, select.apply(snapshotsIn(namespace)))));
        };
        if (covered.state() != Future.State.SUCCESS) {
            return new Response.Blocking(later -> {
                covered.join();
                return new Response.Costly(read);
            });
        }
        return replies.find(variant, List.of(catalog.settledRevision(), period))
                .<Response>map(FetchRoutes::withCookie)
                .orElseGet(() -> new Response.Costly(read));
    }

    private static boolean takesGzip(String encodings) {
        return encodings.contains("gzip") && !encodings.matches(".*gzip\\s*;\\s*q=0(\\.0*)?\\s*(,.*)?");
    }

    /** Of services whose names differ only in case, Eureka can show one. */
    private List<ServiceSnapshot> snapshotsIn(String namespace) {
        return catalog.registeredServices(namespace)
                .filter(service -> catalog.inAnyCase(service.inLowerCase()).equals(service))
                .map(this::snapshot)
                .toList();
    }

    private static Reply render(Variant variant, long revision, Content content) {
        String hash = content.counts.entrySet().stream()
                .map(count -> count.getKey() + "_" + count.getValue() + "_")
                .collect(Collectors.joining());
        Iterable<byte[]> parts = variant.format.applications(revision, hash, content.applications);
        if (!variant.gzip) {
            return Reply.of(200, variant.format.contentType, ReplyCache.body(parts, content.from));
        }
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (OutputStream out = new BufferedOutputStream(new GZIPOutputStream(packed))) {
            for (byte[] part : parts) {
                out.write(part);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return Reply.of(200, variant.format.contentType, Body.of(packed.toByteArray()))
                .with("content-encoding", "gzip");
    }

    private static boolean isShown(Member member) {
        return Instance.statusOf(member).isPresent();
    }

    private static Map<Status, Long> countsOf(Stream<Member> members) {
        return members.flatMap(member -> Instance.statusOf(member).stream())
                .collect(Collectors.groupingBy(status -> status, TreeMap::new, Collectors.counting()));
    }

    private static Map<Status, Long> countsIn(List<ServiceSnapshot> all) {
        Map<Status, Long> sum = new EnumMap<>(Status.class);
        all.forEach(
                snapshot -> snapshot.encoded(COUNTS).forEach((status, count) -> sum.merge(status, count, Long::sum)));
        return sum;
    }

    private static List<Format.Application> applicationsOf(
            List<ServiceSnapshot> all, BiPredicate<ServiceKey, Member> which) {
        return all.stream()
                .filter(snapshot -> !snapshot.encoded(COUNTS).isEmpty())
                .map(snapshot -> applicationOf(snapshot, member -> which.test(snapshot.key(), member)))
                .toList();
    }

    private static Format.Application applicationOf(ServiceSnapshot snapshot, Predicate<Member> which) {
        return new Format.Application(
                nameOf(snapshot.key()),
                () -> listed(
                        snapshot.key(),
                        snapshot.members().stream().filter(FetchRoutes::isShown).filter(which),
                        "ADDED"));
    }

    private static Stream<Format.Listed> listed(ServiceKey service, Stream<Member> members, String action) {
        return members.map(member -> new Format.Listed(Instance.shown(service, member), action));
    }

    private static String nameOf(ServiceKey service) {
        return service.name().toUpperCase(Locale.ROOT);
    }

    private static Map<Status, Long> countsOfAll(ServiceSnapshot snapshot) {
        return countsOf(snapshot.members().stream());
    }
}
