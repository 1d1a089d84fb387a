package dev.muster.hub.server.internal.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.muster.discovery.MalformedException;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Config files as people save and type them. */
class ConfigFileTest {
    private static final String YAML = """
            # A hub.
            server:
              ttl_ms: 20  # Short.
              insecure: true
              token_file: clé.txt
            """;
    private static final String JSON = """
            // A hub.
            {"server": {
              "ttl_ms": 20,  // Short.
              "insecure": true,
              "token_file": "clé.txt"}}
            """;
    private static final Settings PLAIN = new Settings(
            Map.of(
                    Setting.TTL,
                    Duration.ofMillis(20),
                    Setting.INSECURE,
                    true,
                    Setting.TOKEN_FILE,
                    Optional.of(Path.of("clé.txt"))),
            Map.of(),
            List.of());

    private static void assertRefused(byte[] file, String complaint) {
        assertThatThrownBy(() -> ConfigFile.read(file))
                .isInstanceOf(MalformedException.class)
                .hasMessageContaining(complaint);
    }

    @Test
    void everyKeyIsInTheManual() throws IOException {
        assertThat(Files.readString(Path.of("../../docs/settings.md")))
                .contains(Setting.byKey().keySet().stream()
                        .map(key -> "`" + key + "`")
                        .toList());
    }

    @Test
    void everyKeyIsInAFixture() throws IOException {
        Set<Setting<?>> stored = new HashSet<>();
        try (var fixtures = Files.newDirectoryStream(Path.of("src/test/resources"), "config-v*")) {
            for (Path fixture : fixtures) {
                stored.addAll(
                        ConfigFile.read(Files.readAllBytes(fixture)).values().keySet());
            }
        }
        assertThat(stored).containsAll(Setting.byKey().values());
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
    void byteOrderMarksAndLineEndsChangeNothing(Charset charset) {
        for (String text : List.of(YAML, JSON)) {
            for (String lineEnd : List.of("\n", "\r\n", "\r", "  \n\n")) {
                assertThat(ConfigFile.read(("\uFEFF" + text.replace("\n", lineEnd)).getBytes(charset)))
                        .isEqualTo(PLAIN);
            }
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            20   | "20"
            20   | " 20 "
            true | "TRUE"
            """)
    void soDoQuotesAndTheCaseOfAValue(String plain, String typed) {
        for (String text : List.of(YAML, JSON)) {
            assertThat(ConfigFile.read(text.replace(plain, typed).getBytes(UTF_8)))
                    .isEqualTo(PLAIN);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"windows-1252", "UTF-16LE", "UTF-16BE"})
    void anEncodingThatHasNoMarkIsNamed(Charset charset) {
        assertRefused(YAML.getBytes(charset), "save it as UTF-8");
        assertRefused(
                JSON.replace("é", charset.name().startsWith("UTF") ? "e" : "é").getBytes(charset), "save it as UTF-8");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ttl_ms     | TTL_MS     | did you mean "ttl_ms"?
            token_file | tokenFile  | did you mean "token_file"?
            token_file | token-file | did you mean "token_file"?
            true       | yes        | "server.insecure" must be true or false
            20         | 20.0       | "server.ttl_ms" must be a whole number
            20         | 20,000     | "server.ttl_ms" must be a whole number
            """)
    void anotherSpellingIsNamed(String plain, String typed, String complaint) {
        assertRefused(YAML.replace(plain, typed).getBytes(UTF_8), complaint);
    }

    @Test
    void tabsMayIndentJsonButNotYaml() {
        assertThat(ConfigFile.read(JSON.replace("  ", "\t").getBytes(UTF_8))).isEqualTo(PLAIN);
        assertRefused(YAML.replace("\n  ", "\n\t").getBytes(UTF_8), "TAB");
    }

    static Stream<Arguments> mistakesBesideASecret() {
        return Stream.of(
                arguments("hunter2", "must be an object"),
                arguments("access: [hunter2]", "\"access[0]\" must be an object"),
                arguments("access: hunter2", "\"access\" must be an array"),
                arguments("server:\n  store:etcd://u:hunter2@h", "\"server\" must be an object"),
                arguments("server: {store:etcd://u:hunter2@h}", "\"server.store...\""),
                arguments("server: {store etcd://u:hunter2@h: 1}", "\"server.store...\""),
                arguments("server:\n  ttl_ms: 1\n    store:etcd://u:hunter2@h", "\"server.ttl_ms\" must be"),
                arguments("server: {bind_addr: 'etcd://u:hunter2@h'}", "must be an IP address"),
                arguments("server:\n  store: \"etcd://u:hunter2@h\n  standby: true\n", "(line 2): a quote"),
                arguments("server:\n  store: etcd://u:hunter2: x@h", "(line 2): check the indentation"),
                arguments("server:\n\tstore: etcd://u:hunter2@h", "(line 2): a line is indented with a TAB"),
                arguments("bundles:\n  db:\n    password: *hunter2", "(line 3): put quotes"),
                arguments("bundles:\n  db:\n    password: @hunter2", "(line 3): put quotes"),
                arguments("bundles:\n  db:\n    password: !hunter2!x y", "(line 3): put quotes"),
                arguments("bundles:\n  db:\n    password: \"\\Uhunter2x\"", "(line 3): in double quotes"),
                arguments("{\"bundles\": {\"db\":\n{\"password\": hunter2}}}", "(line 2): put double quotes"),
                arguments("{\"server\": {\"store\": \"etcd://u:a\"hunter2@h\"}}", "not valid JSON (line 1)"));
    }

    @ParameterizedTest
    @MethodSource("mistakesBesideASecret")
    void noErrorOrItsCauseShowsASecret(String file, String complaint) {
        Throwable error = catchThrowable(() -> ConfigFile.read(file.getBytes(UTF_8)));

        assertThat(error).isInstanceOf(MalformedException.class).hasMessageContaining(complaint);
        for (Throwable each = error; each != null; each = each.getCause()) {
            assertThat(each.toString()).doesNotContain("hunt", "'h'");
        }
    }
}
