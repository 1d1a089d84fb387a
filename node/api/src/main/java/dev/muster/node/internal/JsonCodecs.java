package dev.muster.node.internal;

import dev.muster.node.Codec;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;

/** Makes the typed codecs. The runtime supplies it, so that this module needs no data binding. */
public interface JsonCodecs {
    <T> Codec<T> of(Class<T> type);

    <T> Codec<T> positional(Class<T> type);

    static JsonCodecs load() {
        try {
            return ServiceLoader.load(JsonCodecs.class, JsonCodecs.class.getClassLoader())
                    .findFirst()
                    .orElseThrow(
                            () -> new IllegalStateException("typed codecs need muster-node-runtime on the class path"));
        } catch (ServiceConfigurationError | LinkageError e) {
            throw new IllegalStateException(
                    "typed codecs need Jackson 3, with a jackson-annotations as new as it asks for (2.20 or newer):"
                            + " import tools.jackson:jackson-bom ahead of any BOM that pins Jackson 2",
                    e);
        }
    }
}
