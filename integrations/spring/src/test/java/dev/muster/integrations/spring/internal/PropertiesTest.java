package dev.muster.integrations.spring.internal;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.util.ClassUtils;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class PropertiesTest {
    private static MusterProperties bind(Map<String, Object> variables) {
        return Binder.get(Apps.environment(variables)).bindOrCreate("muster", MusterProperties.class);
    }

    @Test
    void theCommandLinesVariablesBind() {
        MusterProperties properties = bind(Map.of(
                "MUSTER_REGISTRY",
                "hub://127.0.0.1?name=x",
                "MUSTER_TOKEN_FILE",
                "a&b",
                "MUSTER_TLS_CA",
                "ca.pem",
                "MUSTER_ADVERTISE",
                "127.0.0.2"));
        assertThat(properties.registryUri()).isEqualTo("hub://127.0.0.1?name=x&token_file=a%26b&ca_file=ca.pem");
        assertThat(properties.advertise()).isEqualTo("127.0.0.2");
        assertThat(bind(Map.of("MUSTER_REGISTRY", "")).registryUri()).isEqualTo("hub://localhost");
    }

    @Test
    void aPasswordIsNeverShown() {
        String uri = "redis://:secret@127.0.0.1";
        assertThat(bind(Map.of("MUSTER_REGISTRY", uri)).toString()).doesNotContain("secret");
    }

    @Test
    void theMetadataDescribesEachPropertyWithItsTypeAndDefault() throws IOException {
        Map<String, String> declared =
                new TreeMap<>(Map.of("management.health.muster.enabled", "java.lang.Boolean=true"));
        collect("muster", MusterProperties.class, declared);
        Map<String, String> described = new TreeMap<>();
        Path file = Path.of(URI.create(MusterProperties.class
                        .getProtectionDomain()
                        .getCodeSource()
                        .getLocation()
                        .toString()))
                .resolve("META-INF/spring-configuration-metadata.json");
        String manual = Files.readString(Path.of(System.getProperty("muster.root"), "docs", "spring.md"));
        for (JsonNode property :
                JsonMapper.shared().readTree(Files.readString(file)).get("properties")) {
            String name = property.get("name").asString();
            assertThat(property.get("description").asString()).endsWith(".");
            assertThat(manual).contains("`" + name);
            described.put(
                    name,
                    property.get("type").asString().replaceAll("<.*", "") + "="
                            + property.path("defaultValue").asString(""));
        }
        assertThat(described).isEqualTo(declared);
    }

    private static void collect(String prefix, Class<?> type, Map<String, String> into) {
        for (var parameter : type.getDeclaredConstructors()[0].getParameters()) {
            String name = prefix + "."
                    + parameter.getName().replaceAll("([A-Z])", "-$1").toLowerCase(Locale.ROOT);
            DefaultValue fallback = parameter.getAnnotation(DefaultValue.class);
            if (parameter.getType().isRecord()) {
                collect(name, parameter.getType(), into);
            } else {
                into.put(
                        name,
                        ClassUtils.resolvePrimitiveIfNecessary(parameter.getType())
                                        .getName() + "="
                                + (fallback == null ? "" : String.join(",", fallback.value())));
            }
        }
    }
}
