package dev.muster.tests.cli;

import static dev.muster.discovery.Withdrawal.Outcome.CONFIRMED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Hold;
import dev.muster.discovery.Pick;
import dev.muster.discovery.View;
import dev.muster.discovery.Withdrawal;
import dev.muster.hub.client.HubClient;
import dev.muster.hub.protocol.Selector;
import dev.muster.hub.server.Hub;
import dev.muster.tests.servers.Child;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Every upgrade mixes versions. So this builds the last release from git, and runs its hub and its client against today's. */
@Tag("long")
class LastReleaseTest extends CliFixture {
    private static final Endpoint A = Endpoint.parse("10.0.0.1:80");
    private static Path released;

    @BeforeAll
    @Timeout(value = 15, unit = TimeUnit.MINUTES)
    static void buildTheLastRelease() throws IOException, InterruptedException {
        Path root = Path.of(System.getProperty("muster.root"));
        String commit = Files.readAllLines(root.resolve(".ci/api-baseline")).getLast();
        Path sources = Files.createDirectories(root.resolve(".local/released").resolve(commit));
        released = sources.resolve("bin/muster");
        String script = "set -o pipefail; git -C \"$1\" archive \"$2\" | tar -x -C \"$3\" && \"$3/bin/muster\" --help";
        try (Child build =
                Child.start(List.of("bash", "-c", script, "build", "" + root, commit, "" + sources), Map.of())) {
            assertThat(build.awaitExit(Duration.ofMinutes(14))).as("%s", build).isZero();
        }
    }

    private Child old(Object... args) {
        List<String> command = Stream.concat(Stream.of(released), Stream.of(args))
                .map(String::valueOf)
                .toList();
        return closing(Child.start(command, environment));
    }

    private void awaitWaitingFor(String caller) {
        await().until(() ->
                open.get("/v1/status").json().get("withdrawals").toString().contains(caller));
    }

    @Test
    void itsProviderAndItsCallerMoveBetweenTheHubsOfAClusterAndRegisterOnce() throws Exception {
        List<Hub> members = startCluster();
        String all = members.reversed().stream()
                .map(member -> "127.0.0.1:" + member.publicAddress().getPort())
                .collect(Collectors.joining(",", "hub://", ""));
        Child caller = old("watch", "s", "--registry", all);
        Child provider = old("register", "s", A.address(), "--ttl", "3s", "--registry", all);
        caller.awaitLine(A.address());

        members.getLast().close();

        stays(Duration.ofSeconds(4), () -> listedIds("s").size() == 1);
        assertThat(client().status().recent()).hasSize(1);
        assertThat(provider.signal("TERM").awaitLine("withdrawn")).startsWith("withdrawn, confirmed");
    }

    @Test
    void itsCallerFollowsACordonAndASplitAndConfirmsThem() throws Exception {
        startEmpty();
        Child caller = old("watch", "s");
        old("register", "s", A.address(), "--meta", "v=2");
        old("register", "s", "10.0.0.2:80");
        await().until(() -> listedIds("s").size() == 2);

        client().operator().split("s", "v", "2", 20);
        caller.awaitLine("10.0.0.1:80 weight=12500 v=2");

        assertThat(client().operator()
                        .cordon(Selector.endpoint("s", A.id()))
                        .withdrawal()
                        .outcome())
                .isEqualTo(CONFIRMED);
        await().until(() -> caller.out().getLast().endsWith(": 10.0.0.2:80"));
    }

    @Test
    void itsHubIsGivenNothingOfANamespaceAndIsSaidToHaveNoRules() throws Exception {
        old("serve", "--public-port", open.number(), "--control-port", control.number())
                .awaitLine("curl");
        HubClient staging = closing(HubClient.connect(uri() + "/staging"));
        client().register("s", A, PATIENCE);

        assertThatThrownBy(() -> staging.register("t", A, PATIENCE)).hasMessageContaining("has no namespaces");
        assertThatThrownBy(() -> staging.resolve("s")).hasMessageContaining("has no namespaces");
        CompletableFuture<Throwable> refusal = new CompletableFuture<>();
        View view =
                closing(View.builder(staging, "s").onError(refusal::complete).follow());
        assertThat(refusal.get()).hasMessageContaining("has no namespaces");
        assertThat(view.endpoints()).isEmpty();
        assertThat(client().services()).containsExactly("s");
        assertThatThrownBy(() -> client().operator().cordon(Selector.endpoint("s", A.id())))
                .hasMessageContaining("too old");
    }

    @Test
    void itsProviderAndItsCallerWorkWithTodaysHub() throws Exception {
        startEmpty();
        Child caller = old("watch", "s", "--registry", uri() + "?name=old");
        Child provider = old("register", "s", A.address());
        caller.awaitLine(A.address());
        View view = closing(View.follow(client(), "s")).awaitLoaded(PATIENCE);
        Pick pick = view.pick();

        provider.signal("TERM");
        await().until(() -> view.endpoints().isEmpty());
        stays(provider::isAlive);
        pick.close();
        assertThat(provider.awaitLine("withdrawn")).startsWith("withdrawn, confirmed");

        Child next = old("register", "s", A.address());
        next.awaitLine("registered");
        caller.signal("KILL").awaitExit();
        assertThat(next.signal("TERM").awaitLine("withdrawn")).startsWith("withdrawn, unconfirmed");
    }

    @ParameterizedTest(name = "unlisted before: {0}")
    @ValueSource(booleans = {false, true})
    void todaysProviderAndCallerWorkWithItsHub(boolean unlistedBefore) throws Exception {
        Path config = file("hub.yaml", "server: {warm_up_ms: 0, max_withdrawal_ms: 200}");
        old("serve", "--config", config, "--public-port", open.number(), "--control-port", control.number())
                .awaitLine("curl");
        AtomicBoolean ready = new AtomicBoolean(true);
        Hold hold = Hold.builder(client(), "s", A)
                .readyWhen(ready::get)
                .withdrawalTimeout(PATIENCE)
                .start();
        Child exiting = muster("watch", "s");
        exiting.awaitLine(A.address());
        exiting.signal("TERM").awaitExit();
        View view = closing(View.follow(client(), "s")).awaitLoaded(PATIENCE);
        Pick pick = view.pick();
        ready.set(!unlistedBefore);
        await().until(() -> view.endpoints().isEmpty() == unlistedBefore);

        Future<Withdrawal> closed = async(hold::withdraw);
        awaitWaitingFor("pid " + ProcessHandle.current().pid());
        stays(Duration.ofSeconds(1), () -> !closed.isDone());
        pick.close();
        assertThat(closed.get().outcome()).isEqualTo(CONFIRMED);
        assertThat(listedIds("s")).isEmpty();
    }
}
