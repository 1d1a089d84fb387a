package dev.muster.integrations.spring.internal;

import dev.muster.discovery.BalancingPolicy;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.provider.UriOptions;
import dev.muster.discovery.internal.registry.Rules;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/** The {@code muster.*} properties, which {@code spring-configuration-metadata.json} describes. */
@ConfigurationProperties(prefix = "muster", ignoreUnknownFields = false)
record MusterProperties(
        @DefaultValue("true") boolean enabled,
        @DefaultValue(MusterProperties.DEFAULT_REGISTRY) String registry,
        @Nullable String tokenFile,
        @Nullable String cacheDir,
        @Nullable String advertise,
        @DefaultValue TlsFiles tls,
        @DefaultValue Registering registration,
        @DefaultValue Following discovery) {
    static final String DEFAULT_REGISTRY = "hub://localhost";

    record TlsFiles(
            @Nullable String ca,
            @Nullable String cert,
            @Nullable String key) {}

    record Registering(
            @DefaultValue("true") boolean enabled,
            @Nullable String service,
            @Nullable String id,
            @Nullable Integer port,
            @Nullable Boolean secure,
            @DefaultValue("100") int weight,
            @DefaultValue Map<String, String> metadata,
            @DefaultValue("10s") Duration ttl,
            @DefaultValue("0s") Duration warmUp,
            @DefaultValue("10s") Duration withdrawalTimeout,
            @DefaultValue("2s") Duration withdrawalDelay) {
        Registering {
            Rules.checkWarmUp(warmUp);
            Rules.checkNotNegative("muster.registration.withdrawal-timeout", withdrawalTimeout);
            Rules.checkNotNegative("muster.registration.withdrawal-delay", withdrawalDelay);
        }
    }

    record Following(
            @DefaultValue("5s") Duration loadTimeout,
            @DefaultValue("5s") Duration sideline,
            @DefaultValue("1m") Duration maxPickTime,
            @DefaultValue("1000") int maxServices,
            @DefaultValue("round-robin") BalancingPolicy balance,
            @Nullable String hashHeader,
            @DefaultValue("2s") Duration heartbeat) {
        Following {
            Rules.checkNotNegative("muster.discovery.load-timeout", loadTimeout);
            Rules.checkNotNegative("muster.discovery.sideline", sideline);
            Rules.checkNotNegative("muster.discovery.max-pick-time", maxPickTime);
            if (heartbeat.toMillis() < 10) {
                throw new MalformedException("muster.discovery.heartbeat must be 10ms or more");
            }
            if (maxServices < 1) {
                throw new MalformedException("muster.discovery.max-services must be 1 or more");
            }
        }
    }

    /** The URI with the token, TLS files and cache folder as parameters, unless it names its own or has no use for them. */
    String registryUri() {
        return UriOptions.withFiles(
                registry.isBlank() ? DEFAULT_REGISTRY : registry,
                parameter -> Optional.ofNullable(
                        switch (parameter) {
                            case "token_file" -> tokenFile;
                            case UriOptions.CACHE_DIR -> cacheDir;
                            case "ca_file" -> tls.ca();
                            case "cert_file" -> tls.cert();
                            default -> tls.key();
                        }));
    }

    /** Shows no value, since the URI may hold a password. */
    @Override
    public String toString() {
        return "MusterProperties";
    }
}
