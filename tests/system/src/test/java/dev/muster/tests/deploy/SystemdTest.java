package dev.muster.tests.deploy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.hub.server.HubConfig;
import dev.muster.tests.servers.Child;
import dev.muster.tests.servers.Ports;
import dev.muster.tests.support.Docs;
import dev.muster.tests.support.Port;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the unit's command on the sample config, with its paths under a temporary folder, and on free ports. */
class SystemdTest {
    private static final Path SHIPPED = Docs.ROOT.resolve("deploy/systemd");
    private static final String ENDPOINTS = "/v1/services/web/endpoints";

    private final Port open = new Port(Ports.free());
    private final Port control = new Port(Ports.free());

    @TempDir
    Path root;

    private Path config;
    private Path state;

    @BeforeEach
    void install() throws IOException {
        Installation.create(root.resolve("opt/muster"));
        config = Files.createDirectories(root.resolve("etc/muster")).resolve("hub.yaml");
        Files.copy(SHIPPED.resolve("hub.yaml"), config);
        state = Files.createDirectories(root.resolve("var/lib").resolve(unit("StateDirectory")));
    }

    @Test
    void theHubKeepsItsRegistrationsInTheStateDirectoryAndStopsCleanly() throws Exception {
        try (Child hub = startUnit()) {
            hub.awaitLine("is ready");
            control.post(ENDPOINTS, "{'host':'127.0.0.1','port':1,'id':'kept','ttl_ms':600000}")
                    .is(200);
            hub.signal("KILL").awaitExit();
        }
        assertThat(state.resolve("muster.json")).exists();
        try (Child hub = startUnit()) {
            assertThat(hub.awaitLine("registry")).contains("hub://127.0.0.1:");
            assertThat(open.get(ENDPOINTS).is(200).json().findValuesAsString("id"))
                    .containsExactly("kept");
            assertThat(hub.signal("TERM").awaitExit()).isZero();
        }
    }

    @Test
    void aMistakeInTheConfigEndsWithTheStatusThatIsNotRestarted() throws Exception {
        Files.writeString(config, "server: {prot: 1}");
        try (Child hub = startUnit()) {
            assertThat(hub.awaitExit()).hasToString(unit("RestartPreventExitStatus"));
            assertThat(hub.err()).anyMatch(line -> line.contains("prot"));
        }
    }

    @Test
    void theSettingsInTheSamplesCommentsAreValid() throws IOException {
        String uncommented = Files.readString(config).replaceAll("(?m)^( *)#(?! \\S)", "$1");
        assertThat(HubConfig.parse(uncommented.getBytes(UTF_8)).tokenFile()).contains(Path.of("/etc/muster/token"));
    }

    private Child startUnit() throws IOException {
        List<String> command = Stream.of(unit("ExecStart").split(" "))
                .map(word -> word.startsWith("/") ? root + word : word.replace("${STATE_DIRECTORY}", state.toString()))
                .toList();
        String[] variable = unit("Environment").split("=", 2);
        Map<String, String> variables = new HashMap<>(Map.of(variable[0], variable[1]));
        variables.put("MUSTER_PUBLIC_PORT", "" + open.number());
        variables.put("MUSTER_CONTROL_PORT", "" + control.number());
        variables.put("MUSTER_NODE_PORT", "" + Ports.free());
        variables.put("MUSTER_NODE_SOCKET", "off");
        return Installation.start(command, variables);
    }

    private static String unit(String key) throws IOException {
        List<String> lines = Files.readAllLines(SHIPPED.resolve("muster.service")).stream()
                .filter(line -> line.startsWith(key + "="))
                .toList();
        assertThat(lines).hasSize(1);
        return lines.getFirst().substring(key.length() + 1);
    }
}
