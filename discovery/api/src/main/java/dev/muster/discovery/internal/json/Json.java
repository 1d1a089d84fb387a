package dev.muster.discovery.internal.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.text.Text;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.core.TokenStreamLocation;
import tools.jackson.core.json.JsonFactory;

/** JSON as plain maps and lists over Jackson's streaming core, which spares applications its data binding. */
public final class Json {
    public static final int DEFAULT_MAX_DEPTH = 64;

    private static final JsonFactory FACTORY = factory(DEFAULT_MAX_DEPTH);

    /** Text that is already JSON, to be written as it is. */
    public record Raw(String json) {}

    private Json() {}

    /** A factory whose parsers refuse repeated keys and deep nesting. */
    public static JsonFactory factory(int maxDepth) {
        return JsonFactory.builder()
                .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
                .streamReadConstraints(StreamReadConstraints.builder()
                        .maxNestingDepth(maxDepth)
                        .build())
                .build();
    }

    public static JsonValue parse(String json) {
        return read(() -> FACTORY.createParser(ObjectReadContext.empty(), json));
    }

    public static JsonValue parse(byte[] json) {
        return read(() -> FACTORY.createParser(ObjectReadContext.empty(), json));
    }

    /** Reads exactly one value, in whatever format the parser is for. */
    public static JsonValue read(Supplier<JsonParser> source) {
        try (JsonParser parser = source.get()) {
            if (parser.nextToken() == null) {
                throw new MalformedException("the document is empty");
            }
            Object value = value(parser);
            if (parser.nextToken() != null) {
                throw new MalformedException(
                        "more follows the end of the document" + at(parser.currentTokenLocation()));
            }
            return JsonValue.of(value);
        } catch (JacksonException e) {
            throw new MalformedException(explain(e) + at(e.getLocation()), e);
        } catch (NumberFormatException e) {
            throw new MalformedException("a number is out of range", e);
        }
    }

    /** Jackson's message in one line, less its remarks on Jackson's own settings. */
    public static String explain(JacksonException failure) {
        return Text.escape(String.valueOf(failure.getOriginalMessage())
                .replaceAll("(?s) \\((start marker|for \\w+ starting) at .*|, from `[^`]*`|: enable `.*", "")
                .replaceAll("\\s+", " ")
                .strip());
    }

    private static String at(@Nullable TokenStreamLocation location) {
        return location == null || location.getLineNr() < 1 ? "" : " (line " + location.getLineNr() + ")";
    }

    private static @Nullable Object value(JsonParser parser) {
        return switch (parser.currentToken()) {
            case START_OBJECT -> {
                Map<String, @Nullable Object> fields = new LinkedHashMap<>();
                while (parser.nextToken() != JsonToken.END_OBJECT) {
                    String name = parser.currentName();
                    parser.nextToken();
                    fields.put(name, value(parser));
                }
                yield fields;
            }
            case START_ARRAY -> {
                List<@Nullable Object> items = new ArrayList<>();
                while (parser.nextToken() != JsonToken.END_ARRAY) {
                    items.add(value(parser));
                }
                yield items;
            }
            case VALUE_NUMBER_INT -> parser.getNumberValue();
            case VALUE_NUMBER_FLOAT -> parser.getDecimalValue();
            case VALUE_TRUE, VALUE_FALSE -> parser.getBooleanValue();
            case VALUE_NULL -> null;
            default -> parser.getString();
        };
    }

    /** An ordered, modifiable object from alternating names and values. */
    public static Map<String, @Nullable Object> object(@Nullable Object... namesAndValues) {
        Map<String, @Nullable Object> fields = new LinkedHashMap<>();
        for (int i = 0; i < namesAndValues.length; i += 2) {
            fields.put(String.valueOf(namesAndValues[i]), namesAndValues[i + 1]);
        }
        return fields;
    }

    public static String text(@Nullable Object tree) {
        return new String(bytes(tree), UTF_8);
    }

    /** Writes maps, collections, numbers, booleans and null as such, and anything else as its string form. */
    public static byte[] bytes(@Nullable Object tree) {
        ByteArrayOutputStream out = new ByteArrayOutputStream(256);
        try (JsonGenerator generator = FACTORY.createGenerator(ObjectWriteContext.empty(), out)) {
            write(generator, tree);
        }
        return out.toByteArray();
    }

    private static void write(JsonGenerator out, @Nullable Object tree) {
        if (tree == null) {
            out.writeNull();
        } else if (tree instanceof String text) {
            out.writeString(text);
        } else if (tree instanceof Map<?, ?> fields) {
            out.writeStartObject();
            fields.forEach((name, value) -> write(out.writeName(String.valueOf(name)), value));
            out.writeEndObject();
        } else if (tree instanceof Collection<?> items) {
            out.writeStartArray();
            items.forEach(item -> write(out, item));
            out.writeEndArray();
        } else if (tree instanceof Raw raw) {
            out.writeRawValue(raw.json());
        } else if (tree instanceof Boolean flag) {
            out.writeBoolean(flag);
        } else if (tree instanceof Integer || tree instanceof Long) {
            out.writeNumber(((Number) tree).longValue());
        } else if (tree instanceof Number number) {
            out.writeNumber(number.toString());
        } else {
            out.writeString(tree.toString());
        }
    }
}
