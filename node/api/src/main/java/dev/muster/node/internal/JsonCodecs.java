package dev.muster.node.internal;

import dev.muster.node.Codec;
import java.util.ServiceLoader;

/** Supplied by the runtime, so that this module needs no data binding. */
public interface JsonCodecs {
    <T> Codec<T> of(Class<T> type);

    <T> Codec<T> positional(Class<T> type);

    static JsonCodecs load() {
        return ServiceLoader.load(JsonCodecs.class, JsonCodecs.class.getClassLoader())
                .findFirst()
                .orElseThrow(
                        () -> new IllegalStateException("typed codecs need muster-node-runtime on the class path"));
    }
}
