package dev.muster.tests.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Pick;
import dev.muster.discovery.View;
import dev.muster.hub.server.Hub;
import dev.muster.hub.server.spi.Continuity;
import dev.muster.hub.testkit.FaultStore;
import dev.muster.tests.servers.Child;
import dev.muster.tests.servers.Ports;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("long")
class CommandsTest extends CliFixture {
    @Test
    void anEndpointComesAndGoes() throws Exception {
        startEmpty();
        Child watch = muster("watch", "greeter");
        assertThat(watch.awaitLine("greeter")).isEqualTo("greeter CURRENT rev 0: no endpoints");
        Child waiting = muster("resolve", "greeter", "--wait", "1m");
        Child register = muster(
                "register",
                "greeter",
                "[::1]:80",
                "--id",
                "one",
                "--weight",
                "5",
                "--meta",
                "note=a=b\nc",
                "--meta",
                "zone=a");
        String line = "[::1]:80 id=one weight=5 note=\"a=b\\nc\" zone=a";

        assertThat(watch.awaitLine("rev 1")).endsWith(line);
        assertThat(waiting.awaitLine("80")).isEqualTo(line);
        assertThat(run("resolve", "greeter", "--json"))
                .containsExactly(open.get("/v1/services/greeter/endpoints").text());
        assertThat(run("--registry", uri(), "services")).containsExactly("greeter");
        assertThat(run("status")).contains("state          ready", "registrations  1", "watches        1");

        assertThat(register.signal("TERM").awaitExit()).isZero();
        assertThat(register.out())
                .containsExactly("registered one@[::1]:80 in greeter", "withdrawn, confirmed: every caller has let go");
        assertThat(watch.awaitLine("rev 2")).endsWith("no endpoints");
        assertThat(watch.signal("TERM").awaitExit()).isZero();
        assertThat(run("resolve", "greeter")).isEmpty();
        assertThat(fail(1, "resolve", "greeter", "--wait", "100ms")).contains("no endpoints");
    }

    @Test
    void checkRunsTheConformanceCheck() throws Exception {
        startEmpty();
        assertThat(run("check")).endsWith("all 19 behaviours hold");
    }

    @Test
    void helpHasExamplesAndMistakesExitTwo() throws Exception {
        assertThat(run("--help")).contains("Examples:");
        assertThat(run("register", "--help")).anyMatch(line -> line.contains("--meta zone=a"));
        assertThat(run("--version")).singleElement().asString().startsWith("muster ");
        assertThat(fail(2, "register", "s", "nowhere")).contains("HOST:PORT");
        assertThat(fail(2, "register", "s", "a:1", "--ttl", "10")).contains("unit");
        assertThat(fail(2, "register", "s", "a:1", "stray")).contains("put --");
        assertThat(fail(2, "resolve", "a/b")).contains("service name");
        assertThat(fail(2, "services", "--registry", "http://a"))
                .contains("[consul, etcd, hub, memory, redis, redis+cluster, redis+sentinel]");
    }

    @Test
    void aMisplacedSecretIsNotRepeated() throws Exception {
        String uri = "etcd://root:hunter2@127.0.0.1:1";
        assertThat(List.of(
                        fail(2, "services", uri),
                        fail(2, "services", "--password", "hunter2"),
                        fail(2, "resolve", "s", "--wait", uri),
                        fail(2, "register", "s", "a:1", uri, "--", "true")))
                .noneMatch(line -> line.contains("hunter2"));
    }

    @Test
    void aCheckSaysWhyItFailsFromItsFirstTryAndHidesItsSecrets() throws Exception {
        startEmpty();
        String page = "127.0.0.1:" + open.number() + "/absent";
        environment.put("http_proxy", "http://127.0.0.1:" + Ports.free());
        Child holder = muster("register", "s", "a:1", "--check", "http://probe:hunter2@" + page + "?t=hunter2");
        await().until(() -> holder.err().size() == 2);
        assertThat(holder.err())
                .containsExactly(
                        "muster: the check of http://" + page + " fails: it answers 404",
                        "muster: a:1 in s is not listed until http://" + page + " answers");
    }

    @Test
    void aHubThatIsDownIsOneLine() throws Exception {
        assertThat(fail(1, "resolve", "s")).contains("cannot connect", "muster serve");
        assertThat(fail(1, "register", "s", "127.0.0.1:1")).contains("muster serve");
        assertThat(fail(1, "check")).contains("muster serve");
    }

    @Test
    void aHolderThatIsPausedPastItsTtlReturnsAndOneThatIsKilledIsReplacedAtOnce() throws Exception {
        startEmpty();
        Child holder = muster("register", "s", "a:1", "--id", "same", "--ttl", "1500ms");
        holder.awaitLine("registered");
        holder.signal("STOP");
        await().during(Duration.ofMillis(1500)).until(() -> listedIds("s").isEmpty());
        holder.signal("CONT").awaitLine("registered");
        assertThat(holder.err()).anyMatch(line -> line.contains("lost same@a:1"));

        Child crashing = muster("register", "t", "a:1", "--id", "same", "--ttl", "1h");
        crashing.awaitLine("registered");
        crashing.signal("KILL").awaitExit();
        muster("register", "t", "a:2", "--id", "same").awaitLine("registered");
        assertThat(client().resolve("t").endpoints())
                .extracting(Endpoint::address)
                .containsExactly("a:2");
    }

    @Test
    void aCommandIsListedOnlyWhileItsPortAnswersAndIsWithdrawnBeforeItIsSignalled() throws Exception {
        startEmpty();
        int port = Ports.free();
        Child wrapper = muster(
                "register",
                "s",
                "127.0.0.1:" + port,
                "--",
                "sh",
                "-c",
                "trap 'echo signalled; exit 7' TERM; echo up; sleep 600 & wait");
        wrapper.awaitLine("up");
        View view = closing(View.follow(client(), "s")).awaitLoaded(PATIENCE);
        stays(() -> view.endpoints().isEmpty());
        closing(new ServerSocket(port, 500, InetAddress.getLoopbackAddress()));
        await().until(() -> !view.endpoints().isEmpty());

        try (Pick pick = view.pick()) {
            wrapper.signal("TERM");
            await().until(() -> view.endpoints().isEmpty());
            stays(() -> !wrapper.out().contains("signalled"));
        }
        assertThat(wrapper.awaitExit()).isEqualTo(7);
        assertThat(wrapper.out()).endsWith("withdrawn, confirmed: every caller has let go", "signalled");
    }

    @Test
    void aCommandThatExitsEndsTheWrapperWithItsStatus() throws Exception {
        startEmpty();
        assertThat(muster("register", "s", "127.0.0.1:" + Ports.free(), "--", "sh", "-c", "exit 3")
                        .awaitExit())
                .isEqualTo(3);
        assertThat(fail(127, "register", "s", "127.0.0.1:1", "--", folder.resolve("absent")))
                .contains("absent");
    }

    @Test
    void aCheckedEndpointFollowsItsUrl() throws Exception {
        startEmpty();
        FaultStore checkedStore = new FaultStore();
        Hub checked =
                closing(Hub.builder(config.withPorts(0, 0)).store(checkedStore).serve());
        muster(
                "register",
                "s",
                "a:1",
                "--ttl",
                "6s",
                "--check",
                "http://127.0.0.1:" + checked.publicAddress().getPort() + "/v1/ready");
        for (Continuity continuity : List.of(Continuity.LIVE, Continuity.DEGRADED, Continuity.LIVE)) {
            checkedStore.setContinuity(continuity);
            await().until(() -> listedIds("s").isEmpty() == (continuity != Continuity.LIVE));
        }
    }
}
