package dev.muster.examples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.tests.servers.Child;
import dev.muster.tests.support.HubFixture;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("long")
class ExamplesTest extends HubFixture {
    private static final Path ROOT = Path.of(System.getProperty("muster.root"));

    private List<String> output(List<String> command) throws InterruptedException {
        Child child = closing(Child.start(command, Map.of()));
        assertThat(child.awaitExit(Duration.ofSeconds(170))).as("%s", child).isZero();
        return child.out();
    }

    @Test
    void holdAndFollow() throws Exception {
        startEmpty();
        for (String registry : List.of(uri(), "memory:")) {
            assertThat(output(Child.java(HoldAndFollow.class, registry)))
                    .containsExactly("picked 127.0.0.1:12000", "withdrawn, confirmed: every caller has let go");
        }
    }

    @Test
    void serveAndCall() throws Exception {
        set("node_port", 0);
        startEmpty();
        for (String registry : List.of(uri(), "memory:")) {
            assertThat(output(Child.java(ServeAndCall.class, registry))).containsExactly("Hello, world");
        }
    }

    @Test
    void tokenStream() throws Exception {
        assertThat(output(Child.java(TokenStream.class)))
                .containsExactly(
                        "first:  no request is lost on a deploy",
                        "second: streams(0.9) outlive(0.9) their(0.9) server's(0.9) goodbye(0.9)",
                        "third:  old readers still work",
                        "streams cut: 0");
    }

    @Test
    void hubWithBundles() throws Exception {
        assertThat(output(Child.java(HubWithBundles.class, ROOT.resolve("examples/hub.yaml"), "--demo")))
                .endsWith("free with the worker: {\"slots\":7}", "free without it: {\"slots\":0}");
    }

    @Test
    void plainRegistrant() throws Exception {
        start();
        String script = ROOT.resolve("examples/plain-registrant.sh").toString();
        Child shell = closing(Child.start(
                List.of(script, "s", "10.0.0.1", "80", "http://127.0.0.1:" + control.number(), "3"), Map.of()));
        shell.awaitLine("registered");
        restartWithRecords();
        shell.awaitLine("registered");
        store.list().forEach(entry -> store.expire(entry.instanceId()));
        shell.awaitLine("registered");
        assertThat(listedIds("s")).containsExactly("10.0.0.1:80");
        assertThat(shell.signal("TERM").awaitExit()).isZero();
        assertThat(listedIds("s")).isEmpty();
    }

    @Test
    void theLaunchersBuildAndRun() throws Exception {
        assertThat(output(List.of(ROOT.resolve("bin/muster").toString(), "--version")))
                .singleElement()
                .asString()
                .matches("muster \\d.*");
        assertThat(output(List.of(ROOT.resolve("bin/example").toString(), "HoldAndFollow", "memory:")))
                .contains("picked 127.0.0.1:12000");
    }
}
