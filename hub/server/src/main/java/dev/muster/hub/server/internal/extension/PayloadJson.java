package dev.muster.hub.server.internal.extension;

import static java.util.Objects.requireNonNullElse;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.server.internal.config.UnknownKeys;
import dev.muster.node.InstanceId;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.MapperFeature;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.exc.MismatchedInputException;
import tools.jackson.databind.exc.UnrecognizedPropertyException;
import tools.jackson.databind.exc.ValueInstantiationException;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.module.SimpleModule;
import tools.jackson.databind.ser.std.ToStringSerializer;

/** Binds extensions' own types to JSON. A hub without extensions never loads this class, and starts sooner for it. */
public final class PayloadJson {
    private static final JsonMapper WIRE =
            mapper().disable(MapperFeature.ALLOW_COERCION_OF_SCALARS).build();
    private static final JsonMapper CONFIG =
            mapper().enable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES).build();

    private PayloadJson() {}

    private static JsonMapper.Builder mapper() {
        SimpleModule ids = new SimpleModule().addSerializer(InstanceId.class, ToStringSerializer.instance);
        ids.addDeserializer(InstanceId.class, new InstanceIdReader());
        return JsonMapper.builder().addModule(ids).disable(DeserializationFeature.ACCEPT_FLOAT_AS_INT);
    }

    private static final class InstanceIdReader extends ValueDeserializer<InstanceId> {
        @Override
        public InstanceId deserialize(JsonParser parser, DeserializationContext context) {
            return InstanceId.parse(parser.getString());
        }
    }

    public static <T> T read(String what, String json, Class<T> type) {
        try {
            T value = WIRE.readValue(json, type);
            if (value == null) {
                throw new MalformedException(what + " must not be null");
            }
            return value;
        } catch (JacksonException e) {
            throw new MalformedException(what + " does not fit" + problem(e), e);
        }
    }

    static <T> Optional<T> readConfig(String section, String json, Class<T> type) {
        try {
            return Optional.ofNullable(CONFIG.readValue(json, type));
        } catch (UnrecognizedPropertyException e) {
            String path = path(section, e);
            List<String> known =
                    e.getKnownPropertyIds().stream().map(String::valueOf).toList();
            throw UnknownKeys.unknown(
                    path.substring(0, path.length() - e.getPropertyName().length()), e.getPropertyName(), known);
        } catch (JacksonException e) {
            // Jackson's message and its exception quote the value, which may be a password.
            throw new MalformedException("the config is wrong at " + Text.quote(path(section, e)) + ": " + expected(e));
        }
    }

    private static String expected(JacksonException failure) {
        if (failure instanceof ValueInstantiationException && failure.getCause() instanceof Exception refusal) {
            return Text.describe(refusal);
        }
        Class<?> type = failure instanceof MismatchedInputException wrong ? wrong.getTargetType() : null;
        if (type == null) {
            return "its bundle cannot read that value";
        }
        return type.isEnum()
                ? "it must be one of " + Arrays.toString(type.getEnumConstants())
                : "it needs a value of the type " + type.getSimpleName();
    }

    public static String write(Object value) {
        return WIRE.writeValueAsString(value);
    }

    private static String problem(JacksonException failure) {
        String path = path("", failure);
        // A record's constructor says why it refuses better than Jackson's wrapping does.
        String why = failure.getCause() instanceof IllegalArgumentException refusal
                ? Text.describe(refusal)
                : Json.explain(failure).replaceAll(" \\((set|but|no) .*", "");
        return (path.isEmpty() ? "" : " at " + Text.quote(path)) + ": " + why;
    }

    private static String path(String root, JacksonException failure) {
        Stream<String> steps = failure.getPath().stream()
                .map(step -> requireNonNullElse(step.getPropertyName(), String.valueOf(step.getIndex())));
        return Stream.concat(Stream.of(root), steps)
                .filter(step -> !step.isEmpty())
                .collect(Collectors.joining("."));
    }
}
