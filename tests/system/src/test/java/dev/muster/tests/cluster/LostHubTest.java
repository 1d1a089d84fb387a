package dev.muster.tests.cluster;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Lease;
import dev.muster.discovery.Pick;
import dev.muster.discovery.View;
import dev.muster.hub.client.HubClient;
import dev.muster.tests.scenarios.HttpProvider;
import dev.muster.tests.servers.Child;
import dev.muster.tests.servers.ReverseProxy;
import dev.muster.tests.support.Callers;
import dev.muster.tests.support.Fleet;
import dev.muster.tests.support.HubFixture;
import dev.muster.tests.support.HubProcess;
import dev.muster.tests.support.Port;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Hubs of a cluster are killed and restarted under a fleet. */
@Tag("long")
@Timeout(value = 5, unit = TimeUnit.MINUTES)
class LostHubTest extends HubFixture {
    private static final Duration TTL = Duration.ofSeconds(5);

    private final HubCluster cluster = closing(new HubCluster());

    private Child provider(String uri) throws InterruptedException {
        Child provider = closing(Child.start(Child.java(HttpProvider.class, uri, "PT30S", 50), Map.of()));
        provider.awaitLine("listed");
        return provider;
    }

    private static void call(View view, String id) {
        try (Pick pick = view.pick()) {
            new Port(pick.endpoint().port()).send("POST", "/?" + id, null).is(204);
        }
    }

    private String balanced() {
        List<Integer> ports =
                cluster.hubs.stream().map(hub -> hub.control.number()).toList();
        return "hub://127.0.0.1:" + closing(ReverseProxy.roundRobin(ports)).port(0);
    }

    @ParameterizedTest(name = "behind a balancer: {0}")
    @ValueSource(booleans = {false, true})
    void theLeaderIsKilledDuringADeployAndThenEachHubIsRestartedAndNothingFails(boolean behindABalancer)
            throws Exception {
        cluster.start("warm_up_ms: 0");
        String uri = behindABalancer ? balanced() : cluster.uri();
        Fleet fleet = closing(new Fleet(uri, TTL));
        Child old = provider(uri);
        List<Consumer<String>> calls = new ArrayList<>();
        for (int i = 0; i < 4; i++) {
            View view = closing(View.follow(closing(HubClient.connect(uri)), "orders"))
                    .awaitLoaded(PATIENCE);
            calls.add(id -> call(view, id));
        }
        Callers callers = closing(new Callers(calls));
        provider(uri);

        HubProcess leader = cluster.leader();
        leader.process().signal("KILL");
        assertThat(old.signal("TERM").awaitLine("left")).contains(" confirmed");
        leader.startAgain().awaitReady();

        HubClient client = closing(HubClient.connect(uri));
        Callers requests = closing(new Callers(List.of(id -> registerLookUpAndLeave(client, id))));
        for (HubProcess hub : cluster.hubs) {
            assertThat(hub.process().signal("TERM").awaitExit()).isZero();
            hub.startAgain().awaitReady();
        }
        requests.finish();
        callers.finish();

        assertThat(requests.failures()).isEmpty();
        assertThat(callers.failures()).isEmpty();
        assertThat(List.of(requests, callers)).allMatch(load -> load.answered().size() > 20);
        fleet.assertUnharmed();
    }

    private static void registerLookUpAndLeave(HubClient client, String id) {
        Lease lease = client.register("busy", Endpoint.parse("10.0.0.1:80").withId(id), TTL);
        client.renew(lease);
        assertThat(client.resolve("s").endpoints()).hasSize(6);
        client.deregister(lease);
        LockSupport.parkNanos(MILLISECONDS.toNanos(20));
    }

    @Test
    void anElectionOnFullDisksDamagesNoMemberAndSucceedsOnceThereIsRoom() throws Exception {
        cluster.start("warm_up_ms: 0");
        HubClient client = closing(HubClient.connect(cluster.uri()));
        client.register("s", Endpoint.parse("10.0.0.1:80"), Duration.ofMinutes(5));
        HubProcess leader = cluster.leader();
        List<HubProcess> rest = cluster.allBut(leader);
        for (HubProcess hub : rest) {
            await().until(() -> hub.open.get("/v1/services/s/endpoints").text().contains("10.0.0.1"));
        }
        for (HubProcess hub : rest) {
            hub.limitFileSize("0");
        }

        leader.close();
        await().until(() -> rest.stream()
                .flatMap(hub -> hub.process().err().stream())
                .anyMatch(line -> line.contains("refuses changes until it can write")));
        for (HubProcess hub : rest) {
            hub.limitFileSize("unlimited");
        }

        await().ignoreExceptions()
                .untilAsserted(() -> client.register("s", Endpoint.parse("10.0.0.2:80"), Duration.ofMinutes(5)));
        assertThat(client.resolve("s").endpoints()).hasSize(2);
    }

    @Test
    void withNoMajorityANewCallerGetsAStaleListAndCountsOnceThereIsOne() throws Exception {
        cluster.start("warm_up_ms: 60000");
        HubProcess survivor = cluster.hubs.getFirst();
        Fleet fleet = closing(new Fleet(cluster.uri(), TTL));
        cluster.allBut(survivor).forEach(HubProcess::close);
        await().until(() -> survivor.open.get("/v1/ready").status() == 503);

        View view = closing(View.follow(closing(HubClient.connect(cluster.uri())), "s"))
                .awaitLoaded(PATIENCE);
        assertThat(view.endpoints()).hasSize(6);
        assertThat(view.status()).isEqualTo(View.Status.STALE);

        cluster.hubs.getLast().startAgain().awaitReady();
        await().until(() -> view.status() == View.Status.CURRENT);
        fleet.assertUnharmed();
    }
}
