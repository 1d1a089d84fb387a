package dev.muster.tests.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.management.ThreadMXBean;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.text.Text;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.Function;

/**
 * A parser, with valid samples and what must hold for any input. It throws nothing but its refusal, whose message is one
 * printable line; it allocates in proportion to its input; and what it accepts survives being written and read again.
 */
public final class Target<T> {
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    private static final long FIXED_ALLOWANCE_BYTES = 512 * 1024;
    private static final long ALLOWANCE_PER_BYTE = 1024;

    private final String name;
    private final Function<byte[], T> parser;
    private final List<byte[]> samples = new ArrayList<>();
    private Class<? extends RuntimeException> refusal = MalformedException.class;
    private Function<T, byte[]> writer;
    private Function<T, ?> essence = value -> value;
    private BiConsumer<byte[], T> rule = (input, value) -> {};

    private Target(String name, Function<byte[], T> parser) {
        this.name = name;
        this.parser = parser;
    }

    public static <T> Target<T> ofBytes(String name, Function<byte[], T> parser) {
        return new Target<>(name, parser);
    }

    public static <T> Target<T> ofText(String name, Function<String, T> parser) {
        return ofBytes(name, input -> parser.apply(new String(input, UTF_8)));
    }

    public static <T> Target<T> ofJson(String name, Function<JsonValue, T> reader, Function<T, Object> tree) {
        return Target.<T>ofBytes(name, input -> reader.apply(Json.parse(input)))
                .writtenBy(value -> Json.bytes(tree.apply(value)));
    }

    public Target<T> refusingWith(Class<? extends RuntimeException> refusal) {
        this.refusal = refusal;
        return this;
    }

    public Target<T> writtenBy(Function<T, byte[]> writer) {
        this.writer = writer;
        return this;
    }

    public Target<T> printedBy(Function<T, String> printer) {
        return writtenBy(value -> printer.apply(value).getBytes(UTF_8));
    }

    /** What a round trip must keep, for a value with no {@code equals} of its own. Arrays are compared deeply. */
    public Target<T> comparedBy(Function<T, ?> essence) {
        this.essence = essence;
        return this;
    }

    /** A further check of each accepted input and its value. */
    public Target<T> obeying(BiConsumer<byte[], T> rule) {
        this.rule = rule;
        return this;
    }

    /** Adds a sample that the writer makes. */
    public Target<T> from(T value) {
        return fromBytes(writer.apply(value));
    }

    public Target<T> fromBytes(byte[] sample) {
        samples.add(sample);
        return this;
    }

    public Target<T> fromText(String... texts) {
        Arrays.stream(texts).forEach(text -> fromBytes(text.getBytes(UTF_8)));
        return this;
    }

    /** A file among another module's test resources. */
    public static String fixture(String module, String file) {
        try {
            return Files.readString(Path.of(System.getProperty("muster.root"), module, "src/test/resources", file));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Cheaper than an assertion library, whose branches would also count as coverage. */
    public static void require(boolean holds, String promise) {
        if (!holds) {
            throw new AssertionError("it does not hold that " + promise);
        }
    }

    public static void requireSame(Object expected, Object actual, String promise) {
        if (!Objects.deepEquals(expected, actual)) {
            require(false, promise + ": " + Arrays.deepToString(new Object[] {expected, actual}));
        }
    }

    List<byte[]> samples() {
        return samples;
    }

    /** Returns whether the parser accepted the input, and throws if it broke a promise. */
    boolean check(byte[] input) {
        long allowance = FIXED_ALLOWANCE_BYTES + ALLOWANCE_PER_BYTE * input.length;
        Reading<T> reading = read(input);
        // The first time down a path also pays for loading its classes.
        if (reading.allocatedBytes > allowance) {
            reading = read(input);
        }
        require(reading.allocatedBytes <= allowance, "it allocates in proportion to its input");
        if (reading.value == null) {
            return false;
        }
        rule.accept(input, reading.value);
        if (writer != null) {
            T again = parser.apply(writer.apply(reading.value));
            requireSame(essence.apply(reading.value), essence.apply(again), "a round trip changes nothing");
        }
        return true;
    }

    /** @param value null if the input was refused */
    private record Reading<T>(T value, long allocatedBytes) {}

    private Reading<T> read(byte[] input) {
        long before = THREADS.getCurrentThreadAllocatedBytes();
        T value = null;
        try {
            value = Objects.requireNonNull(parser.apply(input));
        } catch (RuntimeException e) {
            if (!refusal.isInstance(e) || !isOneLine(e.getMessage())) {
                throw new AssertionError("not a " + refusal.getSimpleName() + " with one printable line", e);
            }
        }
        return new Reading<>(value, THREADS.getCurrentThreadAllocatedBytes() - before);
    }

    private static boolean isOneLine(String message) {
        return message != null && !message.isBlank() && message.codePoints().allMatch(Text::isPrintable);
    }

    @Override
    public String toString() {
        return name;
    }
}
