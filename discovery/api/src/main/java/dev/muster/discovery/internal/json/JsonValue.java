package dev.muster.discovery.internal.json;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.text.Text;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A place in a parsed document. Asking for the wrong type throws a {@link MalformedException} that names the place. */
public final class JsonValue {
    private static final String AN_OBJECT = "an object";
    private static final String AN_ARRAY = "an array";

    private final @Nullable JsonValue parent;

    /** Its key or its index in the parent. The path is spelt out only for an error. */
    private final Object step;

    private final @Nullable Object value;
    private final boolean present;

    private JsonValue(@Nullable JsonValue parent, Object step, @Nullable Object value, boolean present) {
        this.parent = parent;
        this.step = step;
        this.value = value;
        this.present = present;
    }

    public static JsonValue of(@Nullable Object tree) {
        return new JsonValue(null, "", tree, true);
    }

    /** The maps, lists and scalars at this place. */
    public @Nullable Object tree() {
        return value;
    }

    /** Whether the key exists, even with the value null. */
    public boolean isPresent() {
        return present;
    }

    /** Reads this value, unless it is null or absent. */
    public <T> Optional<T> optional(Function<JsonValue, T> reader) {
        return value == null ? Optional.empty() : Optional.of(reader.apply(this));
    }

    public JsonValue get(String name) {
        Map<?, ?> fields = as(Map.class, AN_OBJECT);
        return new JsonValue(this, name, fields.get(name), fields.containsKey(name));
    }

    public <T> Map<String, T> map(Function<JsonValue, T> reader) {
        Map<String, T> result = new LinkedHashMap<>();
        for (Object name : as(Map.class, AN_OBJECT).keySet()) {
            result.put(name.toString(), reader.apply(get(name.toString())));
        }
        return result;
    }

    public <T> List<T> list(Function<JsonValue, T> reader) {
        List<T> result = new ArrayList<>();
        for (Object item : as(List.class, AN_ARRAY)) {
            result.add(reader.apply(new JsonValue(this, result.size(), item, true)));
        }
        return result;
    }

    /** As {@link #list}, but empty if this value is null or absent. */
    public <T> List<T> listOrEmpty(Function<JsonValue, T> reader) {
        return value == null ? List.of() : list(reader);
    }

    public String string() {
        return as(String.class, "a string");
    }

    /** Reads a string with a parser that throws {@link MalformedException}. */
    public <T> T parsed(Function<String, T> parser) {
        String text = string();
        try {
            return parser.apply(text);
        } catch (MalformedException e) {
            throw new MalformedException(name() + ": " + e.getMessage(), e);
        }
    }

    public boolean bool() {
        return as(Boolean.class, "true or false");
    }

    public int intValue() {
        return value instanceof Integer number ? number : (int) longValue(Integer.MIN_VALUE, Integer.MAX_VALUE);
    }

    public long longValue() {
        return longValue(0, Long.MAX_VALUE);
    }

    public long longValue(long min, long max) {
        if (!(value instanceof Integer || value instanceof Long || value instanceof BigInteger)) {
            throw mustBe("a whole number");
        }
        long number = ((Number) value).longValue();
        if (value instanceof BigInteger || number < min || number > max) {
            throw mustBe("from " + min + " to " + max);
        }
        return number;
    }

    public String toJson() {
        return Json.text(value);
    }

    public MalformedException mustBe(String expected) {
        if (!present) {
            return new MalformedException(name() + " is missing: it must be " + expected);
        }
        return new MalformedException(name() + " must be " + expected + ", not " + describe(expected));
    }

    private String describe(String expected) {
        if (!(value instanceof String text)) {
            return value instanceof Map ? "an object" : value instanceof List ? "an array" : String.valueOf(value);
        }
        // Text in the place of a section may be a token, and a URI may hold a password.
        if (expected.equals(AN_OBJECT) || expected.equals(AN_ARRAY)) {
            return "a string";
        }
        return text.contains("@") ? "a string with an @" : "the string " + Text.quote(text);
    }

    private String name() {
        return parent == null ? "the document" : Text.quote(path());
    }

    private String path() {
        String above = parent == null ? "" : parent.path();
        return step instanceof Integer
                ? above + "[" + step + "]"
                : above.isEmpty() ? step.toString() : above + "." + step;
    }

    private <T> T as(Class<T> type, String expected) {
        if (value == null || !type.isInstance(value)) {
            throw mustBe(expected);
        }
        return type.cast(value);
    }
}
