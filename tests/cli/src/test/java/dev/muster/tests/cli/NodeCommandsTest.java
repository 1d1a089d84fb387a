package dev.muster.tests.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.cli.Main;
import dev.muster.node.Operation;
import dev.muster.node.runtime.Node;
import dev.muster.tests.servers.Child;
import dev.muster.tests.servers.Ports;
import dev.muster.tests.support.Port;
import java.net.Socket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

class NodeCommandsTest extends CliFixture {
    @Test
    void echoServesWhatCallAsks() throws Exception {
        serve("--node-port", Ports.free());
        Child echo = muster("echo", "greeter", "--advertise", "localhost");
        echo.awaitLine("serving greeter");
        await().until(() -> echo.err().toString().matches(".*Advertising localhost:\\d+: it was set.*"));
        assertThat(run("call", "greeter", "echo", "hello there")).containsExactly("hello there");
        assertThat(run("call", "greeter", "sleep", "1")).containsExactly("1");
        assertThat(fail(1, "call", "greeter", "sleep", "soon")).contains("NumberFormatException");
        assertThat(fail(1, "call", "greeter", "absent")).contains("not run", "not found");
        assertThat(fail(1, "call", "nobody", "echo")).contains("none is registered");
        assertThat(echo.signal("TERM").awaitExit()).isZero();
        assertThat(echo.out().getLast()).startsWith("stopped: finished 0, refused 0, abandoned 0; left greeter");
        assertThat(listedIds("greeter")).isEmpty();
    }

    @Test
    void badBytesEndTheirOwnConnectionTakeNoMemoryAndAreLoggedOnce() throws Exception {
        startEmpty();
        Port port = new Port(Ports.free());
        Child echo = muster("echo", "s", "--port", port.number());
        echo.awaitLine("serving");
        Node caller =
                closing(Node.builder().tcp("127.0.0.1", 0).discover(client()).start());
        Supplier<String> call = () -> caller.service("s").call(Operation.text("echo"), "alive");
        assertThat(call.get()).isEqualTo("alive");

        // Together these announce 1.6 GB to a process with a heap of 256 MB.
        for (int i = 0; i < 100; i++) {
            closing(port.open("")).getOutputStream().write(HexFormat.of().parseHex("0001000000000001000000" + "00"));
        }
        port.open("").close();
        Map<String, String> complaints = Map.of(
                HexFormat.of().formatHex("GET / HTTP/1.1\r\n\r\n".repeat(50).getBytes(UTF_8)),
                "no frame",
                "0001000000000affffffff",
                "the limit is 16 MiB",
                "00010000000002000000020000",
                "middle of a frame");
        for (Map.Entry<String, String> bad : complaints.entrySet()) {
            try (Socket socket = port.open("")) {
                socket.getOutputStream().write(HexFormat.of().parseHex(bad.getKey()));
                socket.shutdownOutput();
                assertThat(socket.getInputStream().read()).isNegative();
            }
            await().until(() -> echo.err().stream().anyMatch(line -> line.contains(bad.getValue())));
        }
        assertThat(call.get()).isEqualTo("alive");
        stays(() -> echo.err().size() == complaints.size());
    }

    @Test
    @Tag("long")
    void theDemoLosesAndRepeatsNoCall(@TempDir Path temporary) throws Exception {
        assertCounted(demoIn(temporary), 30_000);
        assertThat(temporary).isEmptyDirectory();
    }

    @Test
    @Tag("long")
    @Timeout(value = 15, unit = TimeUnit.MINUTES)
    void norDoesItInAMillion() throws Exception {
        assertCounted(muster("demo", "--calls", 1_000_000), 1_000_000);
    }

    @Test
    @Tag("long")
    void anInterruptedDemoLeavesNoProcessAndNoFile(@TempDir Path temporary) throws Exception {
        Child demo = demoIn(temporary);
        demo.awaitLine("started 3 providers");
        List<ProcessHandle> fleet =
                ProcessHandle.of(demo.pid()).orElseThrow().children().toList();
        assertThat(fleet).hasSizeGreaterThanOrEqualTo(6);
        assertThat(temporary).isNotEmptyDirectory();
        assertThat(demo.signal("INT").awaitExit()).isEqualTo(130);
        assertThat(fleet).noneMatch(ProcessHandle::isAlive);
        assertThat(temporary).isEmptyDirectory();
    }

    /** A build that runs in the background ignores SIGINT, and so would the demo. */
    private Child demoIn(Path temporary) {
        List<String> command = new ArrayList<>(List.of("env", "--default-signal=INT"));
        command.addAll(Child.java(Main.class, "demo"));
        return closing(Child.start(command, Map.of("JAVA_TOOL_OPTIONS", "-Djava.io.tmpdir=" + temporary)));
    }

    private static void assertCounted(Child demo, int atLeast) throws InterruptedException {
        assertThat(demo.awaitExit(Duration.ofMinutes(14))).as("%s", demo).isZero();
        Matcher totals = Pattern.compile(
                        "sent (\\d+), answered \\1, failed 0, run twice 0\nthe providers' own records show \\1 calls run$")
                .matcher(String.join("\n", demo.out()));
        assertThat(totals.find()).as("%s", demo).isTrue();
        assertThat(Integer.parseInt(totals.group(1))).isGreaterThanOrEqualTo(atLeast);
        assertThat(demo.out())
                .filteredOn(line -> line.contains("withdrawal confirmed"))
                .hasSize(3);
        assertThat(demo.err()).noneMatch(line -> line.contains("INFO"));
        assertThat(String.join("\n", demo.out()))
                .containsPattern("killed the leader, hub (\\w), with -9.*\n.* hub (?!\\1)\\w is the new leader");
    }
}
