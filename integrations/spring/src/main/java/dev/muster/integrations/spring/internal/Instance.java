package dev.muster.integrations.spring.internal;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Pick;
import dev.muster.discovery.Selection;
import dev.muster.discovery.internal.net.Hosts;
import java.net.URI;
import java.net.UnknownHostException;
import java.util.AbstractMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.client.ServiceInstance;
import org.springframework.util.function.SingletonSupplier;

/**
 * An endpoint as Spring sees it. The copy that a load balancer hands out also carries a {@link SharedPick}, and has a host
 * that a URI can hold.
 */
final class Instance implements ServiceInstance {
    private final FollowedService service;
    private final Endpoint endpoint;
    private final String host;
    private final boolean needsLookup;
    private final SingletonSupplier<Selection> onlyThis;
    private final Map<String, String> metadata;

    Instance(FollowedService service, Endpoint endpoint) {
        this.service = service;
        this.endpoint = endpoint;
        this.host = endpoint.host();
        this.needsLookup = UriHosts.needsLookup(host);
        this.onlyThis = SingletonSupplier.of(() -> service.only(endpoint));
        this.metadata = endpoint.metadata();
    }

    private Instance(Instance listed, String host, boolean needsLookup, Map<String, String> metadata) {
        this.service = listed.service;
        this.endpoint = listed.endpoint;
        this.host = host;
        this.needsLookup = needsLookup;
        this.onlyThis = listed.onlyThis;
        this.metadata = metadata;
    }

    /** An instance that holds a pick which {@link FollowedService#open} gave. */
    static Instance picked(FollowedService service, Pick pick) {
        return new Instance(service, pick.endpoint()).holding(pick);
    }

    private Instance holding(Pick pick) {
        SharedPick shared = SharedPick.of(service, pick, onlyThis::obtain);
        return new Instance(this, host, needsLookup, new PickMetadata(endpoint.metadata(), shared));
    }

    /** This instance if it holds a pick, or else a copy that does; empty if the endpoint has left since it was listed. */
    Optional<Instance> withPick() {
        return metadata instanceof PickMetadata
                ? Optional.of(this)
                : Optional.ofNullable(service.open(onlyThis.obtain(), null)).map(this::holding);
    }

    Instance withoutPick() {
        return new Instance(service, endpoint);
    }

    Instance withHost(String uriHost) {
        return new Instance(this, uriHost, false, metadata);
    }

    FollowedService service() {
        return service;
    }

    Endpoint endpoint() {
        return endpoint;
    }

    String address() {
        return addressOf(endpoint);
    }

    /** The address for comparing: canonical, and with no trailing dot. */
    static String addressOf(Endpoint endpoint) {
        return Hosts.addressWithoutDot(endpoint.host(), endpoint.port());
    }

    /** The pick behind an instance that a load balancer handed out, if it is Muster's. */
    static Optional<SharedPick> pickOf(@Nullable ServiceInstance instance) {
        return instance != null && instance.getMetadata() instanceof PickMetadata chosen
                ? Optional.of(chosen.pick)
                : Optional.empty();
    }

    /** Whether {@link #getUri} blocks to look the host up. */
    static boolean needsLookup(ServiceInstance instance) {
        return instance instanceof Instance ours && ours.needsLookup;
    }

    static int weightOf(ServiceInstance instance) {
        return instance instanceof Instance ours ? ours.endpoint.weight() : Endpoint.DEFAULT_WEIGHT;
    }

    @Override
    public String getInstanceId() {
        return endpoint.id();
    }

    @Override
    public String getServiceId() {
        return service.view().service();
    }

    @Override
    public String getHost() {
        return host;
    }

    @Override
    public int getPort() {
        return endpoint.port();
    }

    @Override
    public boolean isSecure() {
        return Boolean.parseBoolean(endpoint.metadata().get("secure"));
    }

    /** Looks the host up if a URI cannot hold its name. */
    @Override
    public URI getUri() {
        String scheme = isSecure() ? "https://" : "http://";
        try {
            return URI.create(scheme + UriHosts.of(host, isSecure()) + ":" + endpoint.port());
        } catch (UnknownHostException uncallable) {
            return URI.create(scheme + endpoint.address());
        }
    }

    @Override
    public Map<String, String> getMetadata() {
        return metadata;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Instance that
                && getServiceId().equals(that.getServiceId())
                && endpoint.equals(that.endpoint);
    }

    @Override
    public int hashCode() {
        return endpoint.hashCode();
    }

    @Override
    public String toString() {
        return getServiceId() + " " + endpoint;
    }

    /** The metadata carries the pick, because it survives the wrappers which gateways put around an instance. */
    private static final class PickMetadata extends AbstractMap<String, String> {
        private final Map<String, String> pairs;
        private final SharedPick pick;

        PickMetadata(Map<String, String> pairs, SharedPick pick) {
            this.pairs = pairs;
            this.pick = pick;
        }

        @Override
        public Set<Entry<String, String>> entrySet() {
            return pairs.entrySet();
        }
    }
}
