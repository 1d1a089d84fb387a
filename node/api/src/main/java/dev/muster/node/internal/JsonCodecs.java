package dev.muster.node.internal;

import dev.muster.node.Codec;

/** Supplied by the runtime, so that this module needs no data binding. */
public interface JsonCodecs {
    <T> Codec<T> of(Class<T> type);
}
