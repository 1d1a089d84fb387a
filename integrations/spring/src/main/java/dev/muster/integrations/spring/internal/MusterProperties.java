package dev.muster.integrations.spring.internal;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.Rules;
import dev.muster.discovery.internal.Text;
import dev.muster.discovery.spi.RegistryUri;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/** The {@code muster.*} properties, which {@code spring-configuration-metadata.json} describes. */
@ConfigurationProperties(prefix = "muster", ignoreUnknownFields = false)
record MusterProperties(
        @DefaultValue("true") boolean enabled,
        @DefaultValue(MusterProperties.DEFAULT_REGISTRY) String registry,
        @Nullable String tokenFile,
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
            @DefaultValue("10s") Duration withdrawalTimeout,
            @DefaultValue("2s") Duration withdrawalDelay) {
        Registering {
            Rules.checkNotNegative("muster.registration.withdrawal-timeout", withdrawalTimeout);
            Rules.checkNotNegative("muster.registration.withdrawal-delay", withdrawalDelay);
        }
    }

    record Following(
            @DefaultValue("5s") Duration loadTimeout,
            @DefaultValue("5s") Duration sideline,
            @DefaultValue("1m") Duration maxPickTime,
            @DefaultValue("1000") int maxServices) {
        Following {
            Rules.checkNotNegative("muster.discovery.load-timeout", loadTimeout);
            Rules.checkNotNegative("muster.discovery.sideline", sideline);
            Rules.checkNotNegative("muster.discovery.max-pick-time", maxPickTime);
            if (maxServices < 1) {
                throw new MalformedException("muster.discovery.max-services must be 1 or more");
            }
        }
    }

    /** The URI with the token and TLS files as parameters, unless it names its own or has no use for them. */
    String registryUri() {
        String uri = registry.isBlank() ? DEFAULT_REGISTRY : registry.strip();
        String scheme = RegistryUri.parse(uri).scheme();
        if (scheme.equals("hub") || scheme.equals("consul")) {
            uri = withFile(uri, "token_file", tokenFile);
        }
        if (!scheme.equals("memory") && !uri.matches("(?is).*[?&]tls=false.*")) {
            uri = withFile(uri, "ca_file", tls.ca());
            uri = withFile(uri, "cert_file", tls.cert());
            uri = withFile(uri, "key_file", tls.key());
        }
        return uri;
    }

    private static String withFile(String uri, String parameter, @Nullable String file) {
        if (file == null
                || file.isBlank()
                || uri.contains("?" + parameter + "=")
                || uri.contains("&" + parameter + "=")) {
            return uri;
        }
        return uri + (uri.contains("?") ? "&" : "?") + parameter + "=" + Text.percentEncode(file);
    }

    /** Shows no value, since the URI may hold a password. */
    @Override
    public String toString() {
        return "MusterProperties";
    }
}
