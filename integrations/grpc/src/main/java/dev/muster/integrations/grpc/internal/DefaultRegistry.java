package dev.muster.integrations.grpc.internal;

import dev.muster.discovery.Registry;
import dev.muster.discovery.internal.concurrent.Monitor;
import dev.muster.discovery.internal.provider.UriOptions;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The registry that system properties or the environment name. It is opened on first use and lasts for the process. */
public final class DefaultRegistry {
    private static final Monitor OPENING = new Monitor();
    private static @Nullable Registry opened;

    private DefaultRegistry() {}

    public static Registry get() {
        try (var held = OPENING.enter()) {
            if (opened == null) {
                opened = Registry.open(uri(System.getProperties(), System.getenv()));
            }
            return opened;
        }
    }

    /** A property such as {@code muster.token-file} outranks its variable, and the URI's own parameter outranks both. */
    static String uri(Properties properties, Map<String, String> environment) {
        Function<String, Optional<String>> setting =
                variable -> Optional.ofNullable(properties.getProperty(propertyOf(variable)))
                        .filter(value -> !value.isBlank())
                        .or(() -> Optional.ofNullable(environment.get(variable)).filter(value -> !value.isBlank()));
        return UriOptions.withFiles(
                setting.apply("MUSTER_REGISTRY").orElse("hub://localhost"),
                parameter -> setting.apply(UriOptions.variableOf(parameter)));
    }

    /** The names are the Spring starter's. */
    private static String propertyOf(String variable) {
        return variable.toLowerCase(Locale.ROOT)
                .replace("_file", "-file")
                .replace("_dir", "-dir")
                .replace('_', '.');
    }
}
