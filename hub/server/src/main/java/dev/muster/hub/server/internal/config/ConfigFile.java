package dev.muster.hub.server.internal.config;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.text.Text;
import dev.muster.discovery.internal.text.TextFiles;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.core.json.JsonReadFeature;
import tools.jackson.dataformat.yaml.YAMLAnchorReplayingFactory;
import tools.jackson.dataformat.yaml.YAMLFactory;

/** Reads {@code {"server": {...}, "access": [...], "bundles": {...}}} from JSON or YAML. */
public final class ConfigFile {
    private static final List<String> SECTIONS = List.of("server", "access", "bundles");

    private ConfigFile() {}

    public static Settings read(byte[] file) {
        String text = TextFiles.decode(file);
        Optional<String> firstLine = text.lines()
                .map(String::strip)
                .filter(line -> !line.isEmpty() && !line.startsWith("#") && !line.equals("---"))
                .findFirst();
        if (firstLine.isEmpty()) {
            return Settings.DEFAULTS;
        }
        boolean isJson = "{[/".indexOf(firstLine.get().charAt(0)) >= 0;
        JsonValue root = parse(text, isJson);
        for (String key : root.map(value -> value).keySet()) {
            if (!SECTIONS.contains(key)) {
                throw Setting.byKey().containsKey(key)
                        ? new MalformedException("the config key " + Text.quote(key) + " belongs under \"server\"")
                        : UnknownKeys.unknown("", key, SECTIONS);
            }
        }
        Map<String, String> bundles =
                root.get("bundles").optional(all -> all.map(JsonValue::toJson)).orElse(Map.of());
        Settings settings = new Settings(Map.of(), bundles, root.get("access").listOrEmpty(AccessRule::read));
        return root.get("server").optional(settings::withServer).orElse(settings);
    }

    private static JsonValue parse(String text, boolean isJson) {
        try {
            return Json.read(() -> isJson ? jsonParser(text) : yamlParser(text));
        } catch (MalformedException e) {
            if (e.getCause() instanceof JacksonException failure) {
                throw SyntaxErrors.explain(isJson ? "JSON" : "YAML", failure);
            }
            // Without its cause, which may quote a value.
            throw new MalformedException(Text.describe(e));
        }
    }

    private static JsonParser jsonParser(String text) {
        return Json.factory(Json.DEFAULT_MAX_DEPTH)
                .rebuild()
                .enable(JsonReadFeature.ALLOW_JAVA_COMMENTS, JsonReadFeature.ALLOW_YAML_COMMENTS)
                .enable(JsonReadFeature.ALLOW_TRAILING_COMMA)
                .build()
                .createParser(ObjectReadContext.empty(), text);
    }

    private static JsonParser yamlParser(String text) {
        YAMLFactory strict = YAMLFactory.builder()
                .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
                .build();
        // The plain factory would read an alias as the text of its name.
        return new YAMLAnchorReplayingFactory(strict).createParser(ObjectReadContext.empty(), text);
    }
}
