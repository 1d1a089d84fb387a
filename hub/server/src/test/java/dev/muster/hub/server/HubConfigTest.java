package dev.muster.hub.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.spi.RegistryUri;
import dev.muster.hub.server.internal.config.AccessRule;
import dev.muster.hub.server.internal.config.Setting;
import dev.muster.hub.server.internal.config.Settings;
import dev.muster.hub.server.internal.config.StoreSetting;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class HubConfigTest {
    private static final String JSON = """
            // A hub.
            {"server": {"public_port": 1, /* quoted */ "ttl_ms": "2", "insecure": true},
             "bundles": {"b": {"list": [1, "é"]}}}
            """;
    private static final String YAML = """
            # A hub.
            server:
              public_port: &one 1
              ttl_ms: "2"
              insecure: True
            bundles:
              b: {list: [*one, é]}
            """;

    @Test
    void theDefaultsAreThoseOfTheBaseProtocolOnLoopback() {
        Settings settings = HubConfig.parse("{}".getBytes(UTF_8)).settings();
        assertThat(settings.get(Setting.BIND_ADDR)).isEqualTo("127.0.0.1");
        assertThat(Stream.of(Setting.PUBLIC_PORT, Setting.CONTROL_PORT, Setting.HEARTBEAT_MAX_FAILURES)
                        .map(settings::get))
                .containsExactly(1337, 8337, 3);
        assertThat(Stream.of(
                                Setting.TTL,
                                Setting.PRUNE_INTERVAL,
                                Setting.HEARTBEAT_INTERVAL,
                                Setting.LOCK_TIMEOUT,
                                Setting.STEP_TIMEOUT,
                                Setting.SHUTDOWN_TIMEOUT)
                        .map(key -> settings.get(key).toMillis()))
                .containsExactly(30_000L, 10_000L, 10_000L, 5000L, 5000L, 5000L);
        assertThat(HubConfig.parse("# nothing\n".getBytes(UTF_8)).settings()).isEqualTo(settings);
    }

    /** The values of a fixture's server section, in the file's order, as text. */
    private static List<String> valuesOf(String fixture, Settings settings) throws IOException {
        Map<String, Object> byKey = new HashMap<>();
        settings.values().forEach((setting, value) -> byKey.put(setting.key(), value));
        return Files.readAllLines(Path.of("src/test/resources", fixture)).stream()
                .map(line -> line.split(":", 2)[0].strip())
                .filter(byKey::containsKey)
                .map(key -> byKey.get(key) instanceof Optional<?> optional
                        ? optional.<Object>map(value -> value).orElse("off")
                        : byKey.get(key))
                .map(value -> String.valueOf(value instanceof Duration time ? (Object) time.toMillis() : value))
                .toList();
    }

    @Test
    void theFirstFormatStillOpensWhole() throws IOException {
        Settings settings = HubConfig.parse(Files.readAllBytes(Path.of("src/test/resources/config-v1.yaml")))
                .settings();
        List<String> expected =
                new ArrayList<>(List.of("::1", "1001", "1002", "off", "hub.example:1003", "token.txt", "true"));
        IntStream.rangeClosed(11, 35).forEach(number -> expected.add(String.valueOf(number)));
        assertThat(valuesOf("config-v1.yaml", settings)).containsExactlyElementsOf(expected);
        assertThat(settings.bundles()).isEqualTo(Map.of("capacity", "{\"maxSlots\":16}"));
    }

    @Test
    void soDoItsKeysForTheStoreAndForSecurity() throws IOException {
        Settings settings = HubConfig.parse(Files.readAllBytes(Path.of("src/test/resources/config-v1-secured.yaml")))
                .settings();

        RegistryUri store = ((StoreSetting.Remote) settings.store()).uri();
        assertThat(store.parameters("lock_ttl")).isEqualTo(Map.of("lock_ttl", "5s"));
        assertThat(store.toString()).startsWith("etcd://a:2379,b:2379/hub");
        assertThat(valuesOf("config-v1-secured.yaml", settings))
                .containsExactly(
                        new StoreSetting.Remote(store).toString(),
                        "true",
                        "10.0.0.1",
                        "10.0.0.2",
                        "10.0.0.3",
                        "hub.pem",
                        "hub.key",
                        "ca.pem",
                        "ON",
                        "OPTIONAL",
                        "REQUIRED",
                        "true");
        assertThat(settings.access().getFirst())
                .isEqualTo(AccessRule.ofIdentity("spiffe://prod/payments/*", List.of("payments", "payments-*")));
        assertThat(settings.access().getLast().services()).isEmpty();
        assertThatThrownBy(settings.access().getLast().token()::open).hasMessageContaining("read.token");
    }

    @Test
    void anAccessRuleMayNameNamespacesAndOperate() throws IOException {
        Settings settings = HubConfig.parse(Files.readAllBytes(Path.of("src/test/resources/config-v2-operators.yaml")))
                .settings();

        assertThat(settings.get(Setting.CHECK_CA_FILE)).hasValue(Path.of("internal-ca.pem"));
        assertThat(settings.access())
                .extracting(rule -> List.of(rule.services(), rule.namespaces(), rule.operated())
                        .toString())
                .containsExactly("[[], [*], [*]]", "[[web-*], [staging, pr-*], [web-*]]");
        for (String namespaces : List.of("[]", "[Staging]", "staging", "")) {
            byte[] file = ("access: [{token_file: t, services: [], namespaces: " + namespaces + "}]").getBytes(UTF_8);
            assertThatThrownBy(() -> HubConfig.parse(file))
                    .isInstanceOf(MalformedException.class)
                    .hasMessageContaining("namespace");
        }
    }

    @Test
    void allowedHostsAreAListOrTextWithCommas() throws IOException {
        HubConfig stored = HubConfig.parse(Files.readAllBytes(Path.of("src/test/resources/config-v2.yaml")));
        HubConfig typed = HubConfig.defaults().with("allowed_hosts", " HUB.example, dashboard.example,");

        assertThat(List.of(stored, typed))
                .allSatisfy(config -> assertThat(config.settings().get(Setting.ALLOWED_HOSTS))
                        .containsExactlyInAnyOrder("hub.example", "dashboard.example"));
    }

    @Test
    void readsJsonAndYamlHoweverTheyWereSaved() {
        Settings expected = new Settings(
                Map.of(Setting.PUBLIC_PORT, 1, Setting.TTL, Duration.ofMillis(2), Setting.INSECURE, true),
                Map.of("b", "{\"list\":[1,\"é\"]}"),
                List.of());
        for (String text : List.of(JSON, YAML)) {
            for (byte[] file : List.of(
                    text.getBytes(UTF_8),
                    ("\uFEFF" + text.replace("\n", "\r\n")).getBytes(UTF_8),
                    ("\uFEFF" + text).getBytes(StandardCharsets.UTF_16LE))) {
                assertThat(HubConfig.parse(file).settings()).isEqualTo(expected);
            }
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {"server": {"pubic_port": 1}}                 | "server.pubic_port": did you mean "public_port"?
            {"Server": {}}                                | "Server": did you mean "server"?
            {"ttl_ms": 1}                                 | "ttl_ms" belongs under "server"
            {"server": {"ttl_ms": 1, "ttl_ms": 2}}        | "ttl_ms"
            server: {ttl_ms: 1, ttl_ms: 2}                | "ttl_ms"
            server: {ttl_ms: 10s}                         | "server.ttl_ms" must be a whole number
            server: {ttl_ms: -1}                          | "server.ttl_ms"
            server: {ttl_ms: }                            | "server.ttl_ms"
            server: {public_port: 65536}                  | "server.public_port"
            server: {bind_addr: localhost}                | "server.bind_addr" must be an IP address
            server: {bind_addr: 224.0.0.1}                | "server.bind_addr" must be an IP address
            server: {ttl_ms: 2147483648}                  | "server.ttl_ms" must be a whole number from 1
            server: {max_watches: 18446744073709551617}   | "server.max_watches"
            server: {advertise: 0.0.0.0}                  | "server.advertise"
            server: {insecure: maybe}                     | "server.insecure"
            server: {allowed_hosts: "hub.example:80"}     | "hub.example:80" must be a host name
            server: {allowed_hosts: ["http://a"]}         | no scheme, port or wildcard
            server: {allowed_hosts: [a, "*.example"]}     | server.allowed_hosts[1]
            server: {allowed_hosts: a b}                  | "a b" must be a host name
            server: {allowed_hosts: true}                 | "server.allowed_hosts" must be a list of host names
            server: [1]                                   | "server" must be an object
            {"server": {                                  | line 1
            """)
    void namesTheKeyThatIsWrong(String file, String complaint) {
        assertThatThrownBy(() -> HubConfig.parse(file.getBytes(UTF_8)))
                .isInstanceOf(MalformedException.class)
                .hasMessageContaining(complaint);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ttl_ms",
                "keep_alive_ms",
                "max_withdrawal_ms",
                "read_timeout_ms",
                "idle_timeout_ms",
                "prune_interval_ms",
                "heartbeat_interval_ms",
                "lock_timeout_ms",
                "step_timeout_ms",
                "shutdown_timeout_ms"
            })
    void refusesAZeroIntervalOrTimeout(String key) {
        assertThatThrownBy(() -> HubConfig.defaults().with(key, 0)).hasMessageContaining(key);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            server: {ttl_ms: 5}                       | ttl_ms must be at least 10, not 5: it is in milliseconds
            server: {heartbeat_interval_ms: 1}        | heartbeat_interval_ms must be at least 10
            server: {keep_alive_ms: 2}                | keep_alive_ms must be at least 10
            server: {step_timeout_ms: 5}              | step_timeout_ms must be at least 10
            server: {max_withdrawal_ms: 1}            | max_withdrawal_ms must be at least 10
            server: {read_timeout_ms: 9}              | read_timeout_ms must be at least 10
            server: {idle_timeout_ms: 2}              | idle_timeout_ms must be at least 10
            server: {max_body_bytes: 2}               | max_body_bytes must be at least 21
            server: {max_connections: 1}              | max_connections must be at least 2
            server: {advertise: "localhost:7337"}     | --node-port (node_port)
            server: {advertise: "[::1]:7337"}         | --node-port (node_port)
            """)
    void refusesToStartWithSettingsThatCannotWork(String file, String complaint) {
        HubConfig config = HubConfig.parse(file.getBytes(UTF_8)).withPorts(0, 0);

        assertThatThrownBy(() -> Hub.builder(config).serve().close())
                .isInstanceOf(MalformedException.class)
                .hasMessageContaining(complaint);
    }

    @Test
    void refusesToStartWithRulesThatLetNobodyRegister() {
        Hub.Builder builder = Hub.builder(HubConfig.defaults().withPorts(0, 0)).allowToken("reader", List.of());

        assertThatThrownBy(() -> builder.serve().close()).hasMessageContaining("nobody could register");
    }
}
