package dev.muster.hub.raft.internal;

import static dev.muster.tests.support.HubFixture.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Hold;
import dev.muster.discovery.Pick;
import dev.muster.discovery.View;
import dev.muster.discovery.Withdrawal;
import dev.muster.hub.client.HubClient;
import dev.muster.hub.protocol.HubStatus;
import dev.muster.node.InstanceId;
import dev.muster.tests.servers.FaultProxy;
import dev.muster.tests.support.Answer;
import dev.muster.tests.support.Events;
import dev.muster.tests.support.Owner;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Three hubs are one to their clients. */
@Tag("long")
class ClusterTest extends ClusterFixture {
    @BeforeEach
    void form() throws Exception {
        cluster = start(members("a", "b", "c"));
    }

    private TestHub at(int turn) {
        return cluster.get(turn % 3);
    }

    @Test
    void eachRequestOfAnOwnerMayGoToAnotherHub() throws Exception {
        for (int turn = 0; turn < 30; turn++) {
            Owner first = new Owner(at(turn).control, InstanceId.random().toString(), null)
                    .register("{'services':['s','t','u']}");
            at(turn + 1).as(first).heartbeat().is(200);
            Owner second = at(turn + 2).as(first).register();
            at(turn).as(second).membership("DELETE", "t").is(204);
            assertThat(at(turn).ids("t")).isEmpty();
            at(turn + 1).as(first).unregister().is(401);
            at(turn + 1).as(second).unregister().is(204);
            at(turn + 2).as(second).heartbeat().is(404);
        }
        Owner last =
                new Owner(at(0).control, InstanceId.random().toString(), null).register("{'services':['s','t','u']}");

        Stream.of("s", "t", "u").forEach(service -> awaitSameList(cluster, service, last.id()));
        assertThat(List.of(at(1).hub().id(), at(2).hub().id()))
                .containsOnly(at(0).hub().id());
    }

    @Test
    void changesToOneOwnerThroughAllHubsAtOnceLoseNone() throws Exception {
        Owner peer = new Owner(at(0).control, InstanceId.random().toString(), null).register();
        List<Future<Answer>> joins = IntStream.range(0, 12)
                .mapToObj(turn -> async(() -> at(turn).as(peer).membership("PUT", "s" + turn)))
                .toList();

        for (int turn = 0; turn < 12; turn++) {
            joins.get(turn).get().is(204);
            awaitSameList(cluster, "s" + turn, peer.id());
        }
    }

    @Test
    void aWithdrawalWaitsForTheCallersOfEveryHub() throws Exception {
        Hold hold = Hold.of(at(0).client("provider"), "s", Endpoint.of("127.0.0.1", 1));
        List<View> views = cluster.stream()
                .map(hub -> closing(View.follow(hub.client(hub.name), "s")))
                .toList();
        soon().until(() -> views.stream().allMatch(view -> view.endpoints().size() == 1));
        Pick pick = views.getLast().pick();

        Future<Withdrawal> withdrawal = async(hold::withdraw);
        HubClient operator = at(1).client("operator");
        soon().untilAsserted(() -> assertThat(operator.status().withdrawals())
                .flatExtracting(HubStatus.Leaving::waitingFor)
                .containsExactly("c at 127.0.0.1"));
        assertThat(withdrawal).isNotDone();
        pick.close();

        assertThat(withdrawal.get().outcome()).isEqualTo(Withdrawal.Outcome.CONFIRMED);
    }

    @Test
    void aSessionsMessagesMayGoToAnyHub() throws Exception {
        Owner owner = at(0).register("s", "a");
        String[] session = {"x-muster-session", UUID.randomUUID().toString()};
        try (Events events = at(0).open.events("/v1/watch", String.join(": ", session))) {
            events.next("session");
            at(1).open.post("/v1/watch", "{'seq':1,'follow':['s']}", session).is(204);
            events.next("snapshot");
            Future<Answer> withdrawal = async(() -> at(1).withdraw(owner, "s", 30_000));
            events.next("change");
            long ticket = events.next("withdrawal").get("ticket").asLong();
            at(2).open.post("/v1/watch", "{'seq':1}", session).is(409);
            at(2).open
                    .post("/v1/watch", "{'seq':2,'released':[" + ticket + "]}", session)
                    .is(204);
            assertThat(withdrawal.get().field("outcome")).isEqualTo("confirmed");

            at(2).open.send("DELETE", "/v1/watch", null, session).is(204);
            assertThat(events.frame()).isNull();
        }
    }

    @Test
    void aPlainWatchOnAnotherHubKeepsAWithdrawalUnconfirmed() throws Exception {
        Owner owner = at(0).register("s", "a");
        try (Events events = at(1).open.events("/v1/services/s/endpoints/watch")) {
            events.next("snapshot");

            assertThat(at(2).withdraw(owner, "s", 30_000).field("reason")).contains("cannot acknowledge");
        }
        soon().until(() -> at(2).withdraw(owner, "s", 30_000).field("outcome").equals("confirmed"));
    }

    @Test
    void aProviderAndItsCallerMoveWhenTheirHubStopsInTheMiddleOfAWithdrawal() throws Exception {
        TestHub leader = leaderOf(cluster);
        FaultProxy other =
                closing(new FaultProxy(allBut(leader).getFirst().control.number()));
        String uri = leader.uri() + ",127.0.0.1:" + other.port();
        other.refuse(true);
        Hold hold = Hold.builder(closing(HubClient.connect(uri)), "s", Endpoint.of("127.0.0.1", 1))
                .withdrawalTimeout(PATIENCE)
                .start();
        View view = closing(View.follow(closing(HubClient.connect(uri)), "s")).awaitLoaded(PATIENCE);
        Pick pick = view.pick();
        other.refuse(false);
        Future<Withdrawal> withdrawal = async(hold::withdraw);
        soon().until(() -> view.endpoints().isEmpty());

        leader.stop();
        assertThat(withdrawal).isNotDone();
        pick.close();

        assertThat(withdrawal.get().outcome()).isEqualTo(Withdrawal.Outcome.CONFIRMED);
    }

    @Test
    void renewalsThroughAFollowerKeepAnEntryWhileAnotherExpires() {
        TestHub follower = aFollower();
        Owner renewing = follower.register("s", "renewing", ",'ttl_ms':3000");
        follower.register("s", "silent", ",'ttl_ms':4000");

        soon().until(() ->
                renewing.heartbeat().is(200) != null && !follower.ids("s").contains("silent"));

        awaitSameList(cluster, "s", "renewing");
    }

    @Test
    void aHubThatHearsNothingIsNotReadyButAnswersLookupsAndCatchesUpFromASnapshot() throws Exception {
        TestHub leader = leaderOf(cluster);
        TestHub deaf = aFollower();
        Owner left = deaf.register("s", "left");
        deaf.register("unchanged", "a");
        try (Events watch = deaf.open.events("/v1/services/s/endpoints/watch")) {
            watch.next("snapshot");
            deaf.inbound.refuse(true);
            leader.as(left).unregister().is(204);
            Owner joined = leader.register("s", "joined");
            leader.churn(13);

            watch.next("disconnected");
            deaf.open.get("/v1/ready").is(503);
            assertThat(deaf.as(joined).heartbeat().is(503).field("not_ready")).isEqualTo("true");
            assertThat(deaf.ids("s")).containsExactly("left");
            // The others confirm withdrawals meanwhile, so a new caller must not take this list.
            List<Throwable> errors = new CopyOnWriteArrayList<>();
            try (View view =
                    View.builder(deaf.client("new"), "s").onError(errors::add).follow()) {
                soon().until(() -> !errors.isEmpty());
                await().during(Duration.ofSeconds(1))
                        .until(() -> view.endpoints().isEmpty());
            }

            deaf.inbound.refuse(false);
            soon().until(() -> deaf.as(joined).heartbeat().status() == 200);
        }
        deaf.register("s", "later");
        awaitSameList(cluster, "s", "joined", "later");
        awaitSameList(cluster, "unchanged", "a");
        deaf.restart();
        awaitSameList(cluster, "s", "joined", "later");
    }

    @Test
    void aHubStartsThoughTheLeaderIsFarAway() throws Exception {
        TestHub follower = aFollower();
        allBut(follower).forEach(other -> other.inbound.delayAnswers(Duration.ofMillis(120)));

        follower.restart();

        follower.register("s", "a");
    }

    @Test
    void aWriteThatWasHeldUpCannotBringBackAnEndpointThatHasLeft() throws Exception {
        TestHub leader = leaderOf(cluster);
        TestHub behind = aFollower();
        behind.register("s", "earlier");
        FaultProxy.Trap trap = leader.inbound.trap("comes-late", FaultProxy.Fault.HOLD);
        String body =
                "{'host':'127.0.0.1','port':1,'id':'comes-late','attempt_key':'" + UUID.randomUUID() + "','attempt':";
        Future<Answer> late = async(() -> behind.control.post("/v1/services/s/endpoints", body + "1}"));
        trap.awaitSprung();
        Answer retry =
                leader.control.post("/v1/services/s/endpoints", body + "2}").is(200);
        new Owner(leader.control, retry.field("instance_id"), retry.field("credential"))
                .unregister()
                .is(204);

        trap.release();

        assertThat(late.get().status()).isNotEqualTo(200);
        soon().ignoreExceptions().untilAsserted(() -> behind.register("s", "later"));
        awaitSameList(cluster, "s", "earlier", "later");
    }

    @Test
    void clientsSpreadOverTheHubsAndOverTheRestWhenTheirsStops() throws Exception {
        String uri = cluster.stream()
                .map(hub -> "127.0.0.1:" + hub.open.number())
                .collect(Collectors.joining(",", "hub://", ""));
        Map<String, List<HubClient>> byHub = new TreeMap<>();
        while (byHub.size() < 3 || byHub.get("b").size() < 24) {
            HubClient client = closing(HubClient.connect(uri));
            byHub.computeIfAbsent(client.cluster().name(), name -> new ArrayList<>())
                    .add(client);
            assertThat(byHub.values()).allMatch(clients -> clients.size() < 150);
        }

        at(1).stop();

        assertThat(byHub.get("b")).extracting(client -> client.cluster().name()).contains("a", "c");
    }
}
