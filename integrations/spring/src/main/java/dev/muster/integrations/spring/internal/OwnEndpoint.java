package dev.muster.integrations.spring.internal;

import static java.util.Objects.requireNonNullElse;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.net.Hosts;
import dev.muster.discovery.internal.registry.Rules;
import java.net.InetAddress;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.cloud.commons.util.InetUtils;
import org.springframework.core.env.Environment;

/** Works out the service and the endpoint that this application registers, from its properties and its web server. */
final class OwnEndpoint {
    private final MusterProperties properties;
    private final MusterProperties.Registering settings;
    private final Environment environment;
    private final ObjectProvider<InetUtils> network;

    /** Refuses bad settings at once, so that they stop the start and not a later registration. */
    OwnEndpoint(MusterProperties properties, Environment environment, ObjectProvider<InetUtils> network) {
        this.properties = properties;
        this.settings = properties.registration();
        this.environment = environment;
        this.network = network;
        try {
            Endpoint trial = at(givenHost().orElse("localhost"), requireNonNullElse(settings.port(), 1));
            Rules.checkRegistration(service().orElse("unnamed"), trial, settings.ttl());
        } catch (MalformedException e) {
            throw new MalformedException("cannot register with these muster.registration.*, muster.advertise and"
                    + " spring.application.name: " + e.getMessage());
        }
    }

    /** Empty if the application has no name. */
    Optional<String> service() {
        return given(settings.service())
                .or(() -> property("spring.application.name"))
                .map(ServiceNames::lowerCase);
    }

    /** Empty while the application has no port. */
    Optional<Endpoint> endpoint() {
        return Optional.ofNullable(settings.port())
                .or(() -> property("local.server.port").map(Integer::valueOf))
                .filter(port -> port > 0)
                .map(port -> at(givenHost().orElseGet(this::detectedHost), port));
    }

    /** As {@link #endpoint}, with port 0 while there is none. */
    Endpoint expected() {
        return endpoint().orElseGet(() -> at(givenHost().orElseGet(this::detectedHost), 0));
    }

    private Endpoint at(String host, int port) {
        Map<String, String> metadata = new HashMap<>(settings.metadata());
        property("spring.cloud.loadbalancer.zone").ifPresent(zone -> metadata.putIfAbsent("zone", zone));
        property("local.management.port")
                .filter(management -> !management.equals(environment.getProperty("local.server.port")))
                .ifPresent(management -> metadata.putIfAbsent("management.port", management));
        if (settings.secure() == null ? servesTls() : settings.secure()) {
            metadata.putIfAbsent("secure", "true");
        }
        Endpoint endpoint =
                Endpoint.of(host, port).withWeight(settings.weight()).withMetadata(metadata);
        return given(settings.id()).map(endpoint::withId).orElse(endpoint);
    }

    /** Any {@code server.ssl} property turns TLS on, as it does for the web server. */
    private boolean servesTls() {
        return Binder.get(environment)
                        .bind("server.ssl", Bindable.mapOf(String.class, Object.class))
                        .isBound()
                && environment.getProperty("server.ssl.enabled", Boolean.class, true);
    }

    private Optional<String> givenHost() {
        return given(properties.advertise())
                .or(() -> property("server.address").map(this::boundHost).filter(host -> !Hosts.isWildcard(host)));
    }

    /** The web server also takes spellings that are no host to others, such as {@code [::1]} and {@code 0}. */
    private String boundHost(String address) {
        return Hosts.isValid(address)
                ? address
                : Binder.get(environment)
                        .bind("server.address", InetAddress.class)
                        .get()
                        .getHostAddress();
    }

    private String detectedHost() {
        InetUtils interfaces = network.getIfAvailable();
        InetAddress address = interfaces == null ? null : interfaces.findFirstNonLoopbackAddress();
        if (address == null) {
            throw new MalformedException("found no address to register: set muster.advertise");
        }
        return address.getHostAddress();
    }

    private Optional<String> property(String name) {
        return given(environment.getProperty(name));
    }

    private static Optional<String> given(@Nullable String value) {
        return Optional.ofNullable(value).map(String::strip).filter(text -> !text.isEmpty());
    }
}
