package dev.muster.node;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.text.Text;

/**
 * A handler's name with the codecs of its request and reply, shared by its callers and its server. Immutable.
 *
 * @param <I> the request
 * @param <O> the reply
 */
public final class Operation<I, O> {
    private static final int MAX_NAME_BYTES = 1024;

    private final String name;
    private final Codec<I> request;
    private final Codec<O> reply;

    private Operation(String name, Codec<I> request, Codec<O> reply) {
        this.name = name;
        this.request = requireNonNull(request);
        this.reply = requireNonNull(reply);
    }

    /** A name has 1 to 1,024 bytes of UTF-8. Those that start with an underscore are the protocol's own. */
    public static <I, O> Operation<I, O> of(String name, Codec<I> request, Codec<O> reply) {
        if (name.isEmpty() || name.startsWith("_") || name.getBytes(UTF_8).length > MAX_NAME_BYTES) {
            throw new MalformedException(
                    "the handler name " + Text.quote(name) + " must have 1 to 1024 bytes, and not start with _");
        }
        return new Operation<>(name, request, reply);
    }

    /** Both ways by {@link Codec#json}. */
    public static <I, O> Operation<I, O> json(String name, Class<I> request, Class<O> reply) {
        return of(name, Codec.json(request), Codec.json(reply));
    }

    public static Operation<byte[], byte[]> bytes(String name) {
        return of(name, Codec.bytes(), Codec.bytes());
    }

    public static Operation<String, String> text(String name) {
        return of(name, Codec.text(), Codec.text());
    }

    public String name() {
        return name;
    }

    public Codec<I> requestCodec() {
        return request;
    }

    public Codec<O> replyCodec() {
        return reply;
    }

    @Override
    public String toString() {
        return name;
    }
}
