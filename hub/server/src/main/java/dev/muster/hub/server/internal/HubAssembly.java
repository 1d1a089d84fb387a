package dev.muster.hub.server.internal;

import dev.muster.discovery.MonotonicClock;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.net.OpenFiles;
import dev.muster.hub.protocol.ClusterStatus;
import dev.muster.hub.protocol.internal.WatchTiming;
import dev.muster.hub.server.Extension;
import dev.muster.hub.server.HubContext;
import dev.muster.hub.server.internal.callers.CallerSessions;
import dev.muster.hub.server.internal.callers.Callers;
import dev.muster.hub.server.internal.callers.Withdrawals;
import dev.muster.hub.server.internal.catalog.Catalog;
import dev.muster.hub.server.internal.checks.Checker;
import dev.muster.hub.server.internal.cluster.ReplicatedStore;
import dev.muster.hub.server.internal.config.ListenerConfigs;
import dev.muster.hub.server.internal.config.Setting;
import dev.muster.hub.server.internal.config.Settings;
import dev.muster.hub.server.internal.extension.BackgroundWork;
import dev.muster.hub.server.internal.extension.Extensions;
import dev.muster.hub.server.internal.frontend.ForeignProviders;
import dev.muster.hub.server.internal.frontend.FrontendHub;
import dev.muster.hub.server.internal.frontend.Frontends;
import dev.muster.hub.server.internal.frontend.Maintenance;
import dev.muster.hub.server.internal.frontend.PollerLeases;
import dev.muster.hub.server.internal.frontend.ReadGate;
import dev.muster.hub.server.internal.history.History;
import dev.muster.hub.server.internal.history.RegistrationCounts;
import dev.muster.hub.server.internal.http.HttpServer;
import dev.muster.hub.server.internal.http.Route;
import dev.muster.hub.server.internal.limits.Limits;
import dev.muster.hub.server.internal.monitoring.MetricsRoute;
import dev.muster.hub.server.internal.monitoring.StaticRoutes;
import dev.muster.hub.server.internal.monitoring.StatusReport;
import dev.muster.hub.server.internal.node.HubNode;
import dev.muster.hub.server.internal.node.Prober;
import dev.muster.hub.server.internal.operating.CallerCommands;
import dev.muster.hub.server.internal.operating.Cordons;
import dev.muster.hub.server.internal.operating.RuleWriter;
import dev.muster.hub.server.internal.operating.Splits;
import dev.muster.hub.server.internal.operating.StaticEndpoints;
import dev.muster.hub.server.internal.registration.Capacity;
import dev.muster.hub.server.internal.registration.ChangeLocks;
import dev.muster.hub.server.internal.registration.Credentials;
import dev.muster.hub.server.internal.registration.ForeignIndex;
import dev.muster.hub.server.internal.registration.ForeignRegistrar;
import dev.muster.hub.server.internal.registration.OriginFormat;
import dev.muster.hub.server.internal.registration.Registrar;
import dev.muster.hub.server.internal.registration.Registrations;
import dev.muster.hub.server.internal.registration.Removals;
import dev.muster.hub.server.internal.registration.WithdrawalCommands;
import dev.muster.hub.server.internal.routes.ClusterRoutes;
import dev.muster.hub.server.internal.routes.CordonNotices;
import dev.muster.hub.server.internal.routes.ExtensionRoutes;
import dev.muster.hub.server.internal.routes.HubRoutes;
import dev.muster.hub.server.internal.routes.InspectionRoutes;
import dev.muster.hub.server.internal.routes.InstanceRoutes;
import dev.muster.hub.server.internal.routes.ListingRoutes;
import dev.muster.hub.server.internal.routes.LookupRoutes;
import dev.muster.hub.server.internal.routes.OperatorRoutes;
import dev.muster.hub.server.internal.routes.RegisterRoutes;
import dev.muster.hub.server.internal.routes.WatchRoutes;
import dev.muster.hub.server.internal.routes.WithdrawalRoutes;
import dev.muster.hub.server.internal.store.ServingClock;
import dev.muster.hub.server.internal.store.TimedStore;
import dev.muster.hub.server.internal.watch.CatalogJson;
import dev.muster.hub.server.internal.watch.Watches;
import dev.muster.hub.server.spi.HubStore;
import dev.muster.node.runtime.Node;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Makes each part of a hub, and hands it the others that it uses. This is the one place that knows them all. */
final class HubAssembly {
    final Extensions extensions;
    final BackgroundWork background = new BackgroundWork();
    final ChangeLocks locks;
    final Removals removals;
    final CallerSessions sessions;
    final HubNode node;
    final Prober prober;
    final Checker checker;
    final Reaper reaper;
    final HttpServer http;
    final Frontends frontends = new Frontends();

    private final UUID processId = UUID.randomUUID();
    private final CheckedOptions options;
    private final Settings settings;
    private final Limits limits;
    private final ForeignIndex foreign = new ForeignIndex();
    private final HubStore store;
    private final TimedStore writes;
    private final ServingClock clock;
    private final Catalog catalog;
    private final History history = new History();
    private final RegistrationCounts counts = new RegistrationCounts();
    private final InstantSource time;
    private final Capacity capacity;
    private final RuleWriter rules;
    private final Cordons cordons;
    private final StaticEndpoints staticEndpoints;
    private final Credentials credentials;
    private final Withdrawals withdrawals;
    private final StatusReport status;
    private final HubReplica replica;

    /** The store, if the hub's identity and credentials are kept in it. Extensions lose their state with the process, so with any they are not. */
    private final @Nullable ReplicatedStore durable;

    HubAssembly(CheckedOptions options, HubStore store, Runnable onFenced, Consumer<OutOfMemoryError> onOutOfMemory) {
        this.store = store;
        this.options = options;
        settings = options.settings();
        ListenerConfigs listeners = options.listeners();
        limits = new Limits(
                settings,
                Runtime.getRuntime().maxMemory(),
                OpenFiles.limit(),
                listeners.open().isTls() || listeners.control().isTls());
        clock = new ServingClock(options.clock());
        time = timeOn(options.clock());
        writes = new TimedStore(store, settings.get(Setting.STEP_TIMEOUT), event -> history.add(time.millis(), event));
        catalog = new Catalog(store.firstRevision(), OriginFormat::read);
        sessions = store instanceof ReplicatedStore log
                ? new CallerSessions(callerLimits(limits), limits.sessionServices, log)
                : new CallerSessions(callerLimits(limits), limits.sessionServices, clock);
        withdrawals = new Withdrawals(sessions, writes::note);
        durable = store instanceof ReplicatedStore log && options.extensions().isEmpty() ? log : null;
        extensions = new Extensions(options.extensions(), settings.get(Setting.STEP_TIMEOUT));
        node = new HubNode(this::id, settings, options.nodeTransports(), store, writes);
        locks = new ChangeLocks(extensions.areAllPerOwner(), settings.get(Setting.LOCK_TIMEOUT));
        credentials = new Credentials(writes, durable != null);
        capacity = new Capacity(limits.registrations, limits.registryBytes, limits.instanceServices);
        removals = new Removals(credentials, locks, extensions, node);
        http = new HttpServer(settings, listeners, limits, options.access(), onOutOfMemory);
        rules = new RuleWriter(writes, capacity);
        cordons = new Cordons(rules, catalog, time);
        staticEndpoints = new StaticEndpoints(rules, catalog);
        checker = new Checker(staticEndpoints, options.checkTls(), OpenFiles.limit(), clock);
        replica = new HubReplica(catalog, capacity, sessions, history, counts, removals, foreign, checker, time);
        status = new StatusReport(this::id, store, locks, capacity, catalog, sessions, history, http.streams());
        prober = new Prober(node, store, writes, locks::isInUse, settings, clock);
        reaper = new Reaper(
                settings,
                clock,
                store,
                writes,
                sessions,
                http.streams(),
                new RecoverySurge(credentials::recoveries),
                this::lead,
                onFenced,
                onOutOfMemory);
    }

    /** The date, which moves with any clock but the system's. */
    private static InstantSource timeOn(MonotonicClock clock) {
        Instant origin = Instant.now().minusNanos(clock.nanos());
        return clock.equals(MonotonicClock.system()) ? InstantSource.system() : () -> origin.plusNanos(clock.nanos());
    }

    private void lead(boolean leads) {
        checker.tick(leads);
        frontends.tick(leads);
        if (leads) {
            cordons.liftExpired();
        }
    }

    /** Unless it is set, this is the time that the slowest client needs to notice that an earlier hub has gone, and to come back. */
    private Duration timeToReturn() {
        return settings.get(Setting.WARM_UP)
                .orElseGet(() -> options.listeners().frontends().keySet().stream()
                        .map(protocol -> Frontends.provider(protocol).timeToReturn())
                        .reduce(WatchTiming.timeToReturn(settings.get(Setting.KEEP_ALIVE)), Deadline::longer));
    }

    /** Unless it is set, this also lasts until every foreign caller has read a list again, or has dropped its old one. */
    private Duration warmUp() {
        return settings.get(Setting.WARM_UP)
                .orElseGet(() -> options.listeners().frontends().keySet().stream()
                        .map(protocol -> Frontends.provider(protocol).cache(settings))
                        .filter(Duration::isPositive)
                        .map(cache -> Deadline.longer(cache, timeToReturn().plusSeconds(2)))
                        .reduce(timeToReturn(), Deadline::longer));
    }

    private Callers.Limits callerLimits(Limits limits) {
        return new Callers.Limits(
                settings.get(Setting.SESSION_GRACE),
                settings.get(Setting.CALLER_MEMORY),
                warmUp(),
                limits.watches.limit().value(),
                limits.follows,
                limits.notices);
    }

    HubContext contextFor(Extension<?, ?> extension) {
        return new ExtensionContext(extension, id(), extensions, credentials, node, store, background);
    }

    UUID id() {
        return durable == null ? processId : durable.hubId();
    }

    /** Has the store apply its log, which it must before it can take the hub's first write. */
    void replay(ReplicatedStore log) {
        log.attach(replica::changed, clock);
        log.start(replica, clock);
    }

    /** From here on, what the store applies reaches every part that follows the registrations. */
    void followStore() {
        replica.loaded();
        if (!(store instanceof ReplicatedStore)) {
            store.attach(replica::changed, clock);
        }
    }

    void handOver() {
        if (store instanceof ReplicatedStore log) {
            log.handOver();
        }
    }

    void endWithdrawals() {
        if (writes.isClustered()) {
            withdrawals.redirectAll();
        } else {
            sessions.close();
        }
    }

    /** What a hub answers while it loads its log, or waits for the rest of its cluster. */
    List<Route> startingRoutes() {
        return List.of(HubRoutes.liveness(), metrics(Optional.empty()).route(), new ClusterRoutes(store).onBoth());
    }

    private MetricsRoute metrics(Optional<Node> running) {
        Optional<Supplier<ClusterStatus>> cluster = store instanceof ReplicatedStore log && log.isClustered()
                ? Optional.of(() -> log.membership().status())
                : Optional.empty();
        return new MetricsRoute(status, counts, withdrawals, running, cluster);
    }

    /** The routes of the public and of the control listener. They are tried in order, so the busiest come first. */
    record RouteTable(List<Route> open, List<Route> control) {}

    /** Call once the node and the extensions have started. This runs each extension's route code, and starts the frontends. */
    RouteTable routes() throws InterruptedException {
        Registrar registrar = new Registrar(writes, credentials, locks, capacity, extensions, removals, catalog, node);
        Registrations registrations = new Registrations(writes, credentials, locks, capacity, removals);
        UUID id = id();
        WithdrawalCommands withdrawing = new WithdrawalCommands(writes, registrations, catalog, withdrawals);
        CatalogJson json = new CatalogJson(store.generation());
        MetricsRoute metrics = metrics(node.running());
        ListingRoutes listings = new ListingRoutes(catalog, store);

        List<Route> open = new ArrayList<>(new LookupRoutes(catalog, json, store).onBoth());
        open.addAll(new WatchRoutes(
                        new Watches(catalog, json, sessions, id, settings, writes.isClustered()), sessions, writes)
                .onBoth());
        open.addAll(new HubRoutes(
                        id,
                        node.id(),
                        http.controlAddress().getPort(),
                        extensions,
                        status,
                        settings,
                        writes.isClustered())
                .onBoth());
        open.addAll(listings.onBoth());
        open.addAll(new InspectionRoutes(catalog, writes, sessions, history, time).onBoth());
        open.addAll(StaticRoutes.onBoth());
        open.add(metrics.route());
        ClusterRoutes cluster = new ClusterRoutes(store);
        open.add(cluster.onBoth());

        CordonNotices notices = new CordonNotices(catalog, writes);
        List<Route> control = new ArrayList<>(new InstanceRoutes(registrations, writes, node, notices).onControl());
        control.addAll(
                new RegisterRoutes(registrar, capacity, writes, notices, settings.get(Setting.TTL), id, node.id())
                        .onControl());
        control.addAll(open);
        control.addAll(new WithdrawalRoutes(withdrawing, credentials, writes, settings.get(Setting.MAX_WITHDRAWAL))
                .onControl());
        CallerCommands callers = new CallerCommands(writes, rules, catalog, sessions, withdrawals);
        control.addAll(new OperatorRoutes(
                        cordons,
                        new Splits(rules, catalog),
                        staticEndpoints,
                        callers,
                        time,
                        settings.get(Setting.MAX_WITHDRAWAL))
                .onControl());
        control.add(listings.onControl());
        control.addAll(cluster.onControl());

        open.addAll(ExtensionRoutes.collect(extensions, credentials, Extension::publicRoutes));
        ExtensionRoutes.collect(extensions, credentials, Extension::controlRoutes)
                .forEach(route -> control.add(route.guarded()));
        List<Route> ofFrontends = frontends.start(options.listeners().frontends(), () -> frontendHub(withdrawing));
        metrics.count(Stream.of(open, control, ofFrontends)
                .flatMap(List::stream)
                .distinct()
                .toList());
        return new RouteTable(open, control);
    }

    private FrontendHub frontendHub(WithdrawalCommands withdrawing) {
        Maintenance maintenance = new Maintenance(cordons, catalog, writes, time);
        ForeignProviders providers = new ForeignProviders(
                foreign,
                new ForeignRegistrar(writes, locks, capacity),
                writes,
                catalog,
                withdrawing,
                maintenance,
                settings.get(Setting.MAX_WITHDRAWAL));
        return new FrontendHub(
                settings,
                limits,
                options.access(),
                http,
                clock,
                options.checkTls(),
                catalog,
                new ReadGate(store, writes, sessions, timeToReturn()),
                sessions,
                new PollerLeases(sessions),
                providers,
                maintenance);
    }
}
