package dev.muster.integrations.grpc.internal;

import dev.muster.discovery.Registry;
import dev.muster.discovery.internal.Text;
import dev.muster.discovery.spi.RegistryUri;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The registry that system properties or the environment name. It is opened on first use and lasts for the process. */
public final class DefaultRegistry {
    private static @Nullable Registry opened;

    private DefaultRegistry() {}

    public static synchronized Registry get() {
        if (opened == null) {
            opened = Registry.open(uri(System.getProperties(), System.getenv()));
        }
        return opened;
    }

    /** A property such as {@code muster.token.file} outranks its variable, and the URI's own parameter outranks both. */
    static String uri(Properties properties, Map<String, String> environment) {
        Function<String, Optional<String>> setting = variable -> Optional.ofNullable(
                        properties.getProperty(variable.toLowerCase(Locale.ROOT).replace('_', '.')))
                .filter(value -> !value.isBlank())
                .or(() -> Optional.ofNullable(environment.get(variable)).filter(value -> !value.isBlank()));
        String uri = setting.apply("MUSTER_REGISTRY").orElse("hub://localhost").strip();
        String scheme = RegistryUri.parse(uri).scheme();

        Map<String, String> variables = new TreeMap<>();
        if (Set.of("hub", "consul").contains(scheme)) {
            variables.put("token_file", "MUSTER_TOKEN_FILE");
        }
        if (!scheme.equals("memory") && !has(uri, "tls=false")) {
            variables.putAll(
                    Map.of("ca_file", "MUSTER_TLS_CA", "cert_file", "MUSTER_TLS_CERT", "key_file", "MUSTER_TLS_KEY"));
        }
        for (Map.Entry<String, String> variable : variables.entrySet()) {
            Optional<String> file = setting.apply(variable.getValue());
            if (file.isPresent() && !has(uri, variable.getKey() + "=")) {
                uri += (uri.contains("?") ? "&" : "?") + variable.getKey() + "=" + Text.percentEncode(file.get());
            }
        }
        return uri;
    }

    private static boolean has(String uri, String parameter) {
        return uri.toLowerCase(Locale.ROOT).replace('?', '&').contains("&" + parameter);
    }
}
