package dev.muster.frontends.xds.internal;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.Any;
import dev.muster.discovery.internal.registry.LruMaps;
import dev.muster.hub.server.internal.catalog.Catalog;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.catalog.ServiceSnapshot;
import dev.muster.hub.server.internal.frontend.Mapping;
import dev.muster.hub.server.internal.frontend.ReadGate;
import io.envoyproxy.envoy.config.cluster.v3.Cluster;
import io.envoyproxy.envoy.config.core.v3.AggregatedConfigSource;
import io.envoyproxy.envoy.config.core.v3.ApiVersion;
import io.envoyproxy.envoy.config.core.v3.ConfigSource;
import io.envoyproxy.envoy.config.listener.v3.ApiListener;
import io.envoyproxy.envoy.config.listener.v3.Listener;
import io.envoyproxy.envoy.config.route.v3.Route;
import io.envoyproxy.envoy.config.route.v3.RouteAction;
import io.envoyproxy.envoy.config.route.v3.RouteConfiguration;
import io.envoyproxy.envoy.config.route.v3.RouteMatch;
import io.envoyproxy.envoy.config.route.v3.VirtualHost;
import io.envoyproxy.envoy.extensions.filters.http.router.v3.Router;
import io.envoyproxy.envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager;
import io.envoyproxy.envoy.extensions.filters.network.http_connection_manager.v3.HttpFilter;
import io.envoyproxy.envoy.extensions.filters.network.http_connection_manager.v3.Rds;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;

/** The catalog as xDS resources. A service's route, cluster and assignment all have its name. Thread-safe. */
final class Resources {
    private static final Pattern PORT = Pattern.compile(":[0-9]+$");
    private static final int MAX_VARIANTS = 16;
    private static final int MAX_NAMESPACES = 256;
    private static final ConfigSource ADS = ConfigSource.newBuilder()
            .setAds(AggregatedConfigSource.getDefaultInstance())
            .setResourceApiVersion(ApiVersion.V3)
            .build();

    private final Catalog catalog;
    private final ReadGate reads;
    private final HostAddresses addresses;
    private final Function<ServiceSnapshot, Map<Variant, Built>> variants = Resources::noVariants;
    private final Function<ServiceSnapshot, List<String>> hostNames = Assignments::hostNames;
    private final Map<String, Services> services = LruMaps.map(MAX_NAMESPACES);
    private long addressesSeen;

    private record Variant(String name, String zone) {}

    private record Built(long addressesVersion, Any assignment) {}

    private record Services(long revision, List<String> names) {}

    Resources(Catalog catalog, ReadGate reads, HostAddresses addresses) {
        this.catalog = catalog;
        this.reads = reads;
        this.addresses = addresses;
    }

    /** gRPC names its listener as its target, which may have a port. */
    static String withoutPort(String listener) {
        return PORT.matcher(listener).replaceFirst("");
    }

    static Any listener(String name) {
        HttpConnectionManager manager = HttpConnectionManager.newBuilder()
                .setStatPrefix("muster")
                .setRds(Rds.newBuilder().setConfigSource(ADS).setRouteConfigName(withoutPort(name)))
                .addHttpFilters(HttpFilter.newBuilder()
                        .setName("envoy.filters.http.router")
                        .setTypedConfig(Any.pack(Router.getDefaultInstance())))
                .build();
        return Any.pack(Listener.newBuilder()
                .setName(name)
                .setApiListener(ApiListener.newBuilder().setApiListener(Any.pack(manager)))
                .build());
    }

    static Any route(String name) {
        Route.Builder all = Route.newBuilder()
                .setMatch(RouteMatch.newBuilder().setPrefix(""))
                .setRoute(RouteAction.newBuilder().setCluster(name));
        return Any.pack(RouteConfiguration.newBuilder()
                .setName(name)
                .addVirtualHosts(
                        VirtualHost.newBuilder().setName(name).addDomains("*").addRoutes(all))
                .build());
    }

    static Any cluster(String name) {
        return Any.pack(Cluster.newBuilder()
                .setName(name)
                .setType(Cluster.DiscoveryType.EDS)
                .setEdsClusterConfig(Cluster.EdsClusterConfig.newBuilder().setEdsConfig(ADS))
                .setIgnoreHealthOnHostRemoval(true)
                .build());
    }

    /** Empty while the list may be short: the hub is recovering, a new host name is being looked up, or no host's name resolves. */
    Optional<Any> assignment(String name, ServiceKey service, String zone) {
        ServiceSnapshot snapshot = catalog.snapshot(service, ServiceSnapshot.Order.BY_ENDPOINT);
        List<String> names = snapshot.encoded(hostNames);
        long version = names.isEmpty() ? 0 : addresses.version();
        if (!reads.allows(snapshot.members().isEmpty()) || !addresses.lookUp(names)) {
            return Optional.empty();
        }
        if (!names.isEmpty()
                && snapshot.members().stream()
                        .filter(Mapping::isCallable)
                        .allMatch(member -> Mapping.ipOf(member).isEmpty()
                                && addresses.of(member.endpoint().host()).isEmpty())) {
            return Optional.empty();
        }
        return Optional.of(requireNonNull(snapshot.encoded(variants)
                        .compute(
                                new Variant(name, zone),
                                (variant, built) -> built != null && built.addressesVersion == version
                                        ? built
                                        : new Built(
                                                version,
                                                Any.pack(Assignments.of(
                                                        name, snapshot.members(), zone, addresses::of)))))
                .assignment);
    }

    /** The names of a namespace's services; empty while the hub is recovering. */
    Optional<List<String>> servicesIn(String namespace) {
        long revision = catalog.settledRevision();
        Services known = requireNonNull(services.compute(namespace, (key, before) -> {
            if (before != null && before.revision == revision) {
                return before;
            }
            List<String> names =
                    catalog.registeredServices(namespace).map(ServiceKey::name).toList();
            // Each stream compares these with what it has sent, which costs nothing for the same list.
            return new Services(revision, before != null && before.names.equals(names) ? before.names : names);
        }));
        return Optional.of(known.names).filter(names -> reads.allows(names.isEmpty()));
    }

    long addressesVersion() {
        return addresses.version();
    }

    /** Returns whether a host's addresses have changed since the last call. One thread calls this. */
    boolean tick() {
        addresses.refresh();
        long before = addressesSeen;
        addressesSeen = addresses.version();
        return before != addressesSeen;
    }

    private static Map<Variant, Built> noVariants(ServiceSnapshot snapshot) {
        return LruMaps.map(MAX_VARIANTS);
    }
}
