package dev.muster.hub.raft.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Withdrawal;
import dev.muster.hub.client.HubClient;
import dev.muster.hub.client.Operator;
import dev.muster.hub.protocol.Check;
import dev.muster.hub.protocol.Selector;
import dev.muster.hub.protocol.Unlisting;
import dev.muster.tests.servers.FaultProxy;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Rules and the history in the log, in snapshots and in backups. */
@Tag("long")
class RulesTest extends ClusterFixture {
    private static void setOneOfEach(TestHub hub, String service) {
        Operator operator = hub.client("operator").operator().because("é");
        hub.register(service, "old");
        hub.register(service, "new", ",'metadata':{'v':'2'}");
        hub.register(service, "bad");
        operator.add(service, Endpoint.parse("192.0.2.1:80"));
        operator.cordon(Selector.endpoint(service, "bad"), Duration.ofDays(1));
        operator.split(service, "v", "2", 5);
    }

    private static List<String> shown(TestHub hub) {
        return Stream.of(
                        "rules",
                        "services/early/status",
                        "services/late/status",
                        "services/late/endpoints",
                        "history?service=early",
                        "history?service=late")
                .map(path -> hub.open.get("/v1/" + path).is(200).text())
                .toList();
    }

    @Test
    void theyOutlastARestartWhetherASnapshotOrTheLogHasThemAndABackupHasTheRules() throws Exception {
        TestHub hub = new TestHub("hub").start();
        setOneOfEach(hub, "early");
        hub.churn(5);
        soon().until(() -> !hub.files("snapshot").isEmpty());
        setOneOfEach(hub, "late");
        List<String> before = shown(hub);
        Path backup = Files.write(root.resolve("backup"), hub.client("operator").backup());

        hub.restart();

        assertThat(shown(hub)).isEqualTo(before);
        assertThat(before.getLast()).contains("cordoned", "confirmed", "added", "split");
        assertThat(shown(new TestHub("restored")
                                .set("restore", backup.toString())
                                .start())
                        .subList(0, 3))
                .isEqualTo(before.subList(0, 3));
    }

    @Test
    void aRemovalWhoseAnswerIsLostStillEndsWithItsOutcome() throws Exception {
        TestHub hub = start(members("a")).getFirst();
        FaultProxy proxy = closing(new FaultProxy(hub.control.number()));
        Operator operator = closing(HubClient.connect(hub.uri() + "?control=" + proxy.port()))
                .operator();
        operator.add("db", Endpoint.parse("192.0.2.1:80"));
        FaultProxy.Trap lost = proxy.trap("DELETE /v1/services/db/static-endpoints", FaultProxy.Fault.DROP_ANSWER);

        Unlisting removal = operator.remove("db", "192.0.2.1:80");

        lost.awaitSprung();
        assertThat(removal.withdrawal().outcome()).isEqualTo(Withdrawal.Outcome.CONFIRMED);
        assertThat(hub.ids("db")).isEmpty();
    }

    @Test
    void aMemberThatCatchesUpByASnapshotShowsTheSameAndHasDroppedWhatWasLifted() throws Exception {
        cluster = start(members("a", "b", "c"));
        TestHub leader = leaderOf(cluster);
        TestHub behind = aFollower();
        setOneOfEach(leader, "early");
        awaitSameList(cluster, "early", "192.0.2.1:80", "new", "old");
        behind.stop();
        leader.client("operator").operator().clearSplit("early");
        leader.client("operator").operator().remove("early", "192.0.2.1:80");
        setOneOfEach(leader, "late");
        leader.churn(14);

        behind.start();

        assertThat(shown(behind)).isEqualTo(shown(leader));
        assertThat(behind.ids("early")).containsExactly("new", "old");
    }

    @Test
    void ofTwoCordonsThroughTwoHubsThatTogetherEmptyAServiceOneIsRefused() throws Exception {
        cluster = start(members("a", "b", "c"));
        List<Operator> operators =
                cluster.stream().map(hub -> hub.client("operator").operator()).toList();
        for (int round = 0; round < 20; round++) {
            String service = "s" + round;
            Stream.of("0", "1").forEach(id -> cluster.getFirst().register(service, id));
            CyclicBarrier together = new CyclicBarrier(2);
            List<Future<Unlisting>> cordons = IntStream.range(0, 2)
                    .mapToObj(i -> async(() -> {
                        together.await();
                        return operators.get(i).cordon(Selector.endpoint(service, "" + i));
                    }))
                    .toList();

            soon().until(() -> cordons.stream().allMatch(Future::isDone));
            assertThat(cordons)
                    .extracting(Future::state)
                    .containsExactlyInAnyOrder(Future.State.SUCCESS, Future.State.FAILED);
        }
    }

    @Test
    void theNextLeaderRunsTheChecksAndLiftsACordonThatExpires() throws Exception {
        cluster = start(members("a", "b", "c"));
        TestHub leader = leaderOf(cluster);
        List<TestHub> rest = allBut(leader);
        Operator operator = rest.getFirst().client("operator").operator();
        try (ServerSocket database = new ServerSocket(0, 4096, InetAddress.getLoopbackAddress())) {
            operator.add(
                    "db",
                    Endpoint.of("127.0.0.1", database.getLocalPort()).withId("db"),
                    Check.tcp().withInterval(Duration.ofMillis(200)));
            awaitSameList(cluster, "db", "db");
            leader.register("web", "a");
            operator.forced().cordon(Selector.endpoint("web", "a"), Duration.ofSeconds(4));
            leader.stop();
        }

        awaitSameList(rest, "db");
        awaitSameList(rest, "web", "a");
    }
}
