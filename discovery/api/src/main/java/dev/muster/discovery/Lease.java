package dev.muster.discovery;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.internal.registry.Rules;
import dev.muster.discovery.internal.text.Text;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A registration, as a {@link Registrar} hands it out and takes it back. Immutable. */
public final class Lease {
    /** The TTL of a registration that states none. */
    public static final Duration DEFAULT_TTL = Duration.ofSeconds(10);

    private final String service;
    private final Endpoint endpoint;
    private final Duration ttl;
    private final String token;

    private Lease(String service, Endpoint endpoint, Duration ttl, String token) {
        this.service = Rules.checkService(service);
        this.endpoint = requireNonNull(endpoint);
        this.ttl = Rules.checkTtl(ttl);
        this.token = requireNonNull(token);
    }

    /** For backends. {@code ttl} is what the registry granted, which may exceed what was asked for. */
    public static Lease of(String service, Endpoint endpoint, Duration ttl, String token) {
        return new Lease(service, endpoint, ttl, token);
    }

    /** The time between renewals: a third of the TTL, so that a lost one does no harm, and at least 1 ms. */
    public static Duration renewAfter(Duration ttl) {
        return Duration.ofMillis(Math.max(1, ttl.toMillis() / 3));
    }

    public String service() {
        return service;
    }

    public Endpoint endpoint() {
        return endpoint;
    }

    /** How long the registration outlives its last renewal. */
    public Duration ttl() {
        return ttl;
    }

    /** The backend's own handle. It may be a secret, so {@link #toString()} leaves it out. */
    public String token() {
        return token;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Lease that
                && service.equals(that.service)
                && endpoint.equals(that.endpoint)
                && ttl.equals(that.ttl)
                && token.equals(that.token);
    }

    @Override
    public int hashCode() {
        return Objects.hash(service, endpoint, ttl, token);
    }

    @Override
    public String toString() {
        return "Lease[" + service + ", " + endpoint + ", " + Text.duration(ttl) + "]";
    }
}
