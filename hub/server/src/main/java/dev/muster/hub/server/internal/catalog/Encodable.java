package dev.muster.hub.server.internal.catalog;

import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * An immutable value that keeps what protocols encode from it. Each encoding is then made once, is shared by all readers, and
 * is freed with the value. Thread-safe: threads that race may encode twice.
 *
 * @param <S> the subclass
 */
public abstract class Encodable<S> {
    private volatile @Nullable Encoding encodings;

    private record Encoding(
            Object encoder, Object result, @Nullable Encoding next) {}

    /** Returns what the encoder makes of this value. Encoders are told apart by identity, so keep each in a field. */
    @SuppressWarnings("unchecked") // This is an S, and a result is stored only under the encoder that made it.
    public final <T> T encoded(Function<S, T> encoder) {
        T result = (T) find(encoder);
        if (result == null) {
            result = encoder.apply((S) this);
            encodings = new Encoding(encoder, result, encodings);
        }
        return result;
    }

    public final boolean isEncoded(Function<S, ?> encoder) {
        return find(encoder) != null;
    }

    private @Nullable Object find(Object encoder) {
        Encoding encoding = encodings;
        while (encoding != null && !encoding.encoder.equals(encoder)) {
            encoding = encoding.next;
        }
        return encoding == null ? null : encoding.result;
    }
}
