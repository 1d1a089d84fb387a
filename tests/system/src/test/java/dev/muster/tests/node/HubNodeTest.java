package dev.muster.tests.node;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.muster.hub.client.HubClient;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.server.HubStartException;
import dev.muster.hub.testkit.Gate;
import dev.muster.node.CallException;
import dev.muster.node.Handler;
import dev.muster.node.InstanceId;
import dev.muster.node.Messenger;
import dev.muster.node.Operation;
import dev.muster.node.PeerInfo;
import dev.muster.node.Target;
import dev.muster.node.WorkerAddress;
import dev.muster.node.internal.Peers;
import dev.muster.node.runtime.Node;
import dev.muster.node.runtime.ShutdownPolicy;
import dev.muster.node.runtime.ShutdownReport;
import dev.muster.tests.servers.Ports;
import dev.muster.tests.support.Ledger;
import dev.muster.tests.support.Owner;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The hub's own node: its entry, its probes, and its extensions' handlers. */
class HubNodeTest extends NodeFixture {
    private static final Operation<String, String> HEARTBEAT = Operation.text("velo_hub_heartbeat");

    /** A node that is registered by hand, and answers probes as the test says. */
    private Owner scripted(Handler<String, String> onProbe) {
        Node node = closing(loopback().start());
        node.handle(HEARTBEAT, onProbe);
        return register(node.peerInfo(), null);
    }

    private static String ack(boolean ok) {
        return "{\"seq\":0,\"ok\":" + ok + "}";
    }

    @Test
    void theHubsOwnEntryIsPinnedFoundByLookupAndGoneAfterTheStop() {
        Ledger crashing = new Ledger(true).crashIn("shutdown");
        start(crashing);
        PeerInfo own = hub.node().orElseThrow();
        assertThat(newOwner().tryRegister().field("hub_instance_id"))
                .isEqualTo(own.instanceId().toString());
        assertThat(client().info().nodeId()).hasValue(own.instanceId());
        pass(Duration.ofDays(1));
        await().until(() -> store.size() == 1);
        control.get("/v1/instances")
                .isJson("{'instances':[{'peer':" + own.toJson() + ",'extensions':[],'pinned':true}]}");
        assertThat(client().status().registrations()).isZero();
        hub.close();
        assertThat(store.size()).isZero();
        assertThat(Ports.isFree(Peers.endpoint(own).port())).isTrue();
    }

    @Test
    void aFailedStartTakesTheEntryBackAndATakenNodePortIsNamed() throws IOException {
        assertThatThrownBy(() -> start(new Ledger(true).crashIn("start"))).isInstanceOf(HubStartException.class);
        assertThat(store.size()).isZero();
        set(
                "node_port",
                closing(new ServerSocket(0, 1, InetAddress.getLoopbackAddress()))
                        .getLocalPort());
        assertThatThrownBy(this::start).hasMessageContaining("--node-port");
    }

    @Test
    void anUnreadableAddressIsRefusedAndOneWithNoSharedTransportIsNeverProbed() {
        set("heartbeat_interval_ms", 50, "heartbeat_max_failures", 1);
        start();
        control.post("/v1/instances", "{'peer':{'instance_id':'" + newOwner().id() + "','worker_address':[]}}")
                .isError(400, "bad_request");
        Owner other = register(PeerInfo.of(InstanceId.random(), WorkerAddress.of(Map.of("zmq", new byte[] {1}))), null);
        Owner plain = plain("s", "'host':'a','port':1");
        stays(() -> other.lookUp().status() == 200 && plain.lookUp().status() == 200);
    }

    @Test
    void theProbeRouteRelaysTheAnswerAndCountsNothing() {
        start();
        Owner denying = scripted(request -> ack(false));
        IntStream.range(0, 5).forEach(i -> probe(denying).isJson("{'seq':0,'ok':false}"));
        denying.lookUp().is(200);
        probe(scripted(request -> ack(true))).isJson("{'seq':0,'ok':true}");
        probe(scripted(request -> "nonsense")).isError(502, "bad_gateway");
    }

    @Test
    void onlyFailuresInARowEvictAndAnHttpHeartbeatDoesNotResetThem() {
        set("heartbeat_interval_ms", 300);
        start();
        List<String> probes = new CopyOnWriteArrayList<>();
        List<Boolean> answers = List.of(false, false, true, false, false, false);
        Owner owner = scripted(request -> {
            probes.add(request.body());
            return ack(answers.get(probes.size() - 1));
        });
        await().until(() -> owner.heartbeat().status() == 404);
        assertThat(probes)
                .hasSize(answers.size())
                .allMatch(probe -> probe.matches("\\{\"seq\":[1-9]\\d*,\"hub_id\":\"" + hub.id() + "\"}"));
    }

    @Test
    void aGoodProbeRenewsTheTtlAndAStoppedPeerDelaysNoOther() {
        set("heartbeat_interval_ms", 300);
        start();
        Gate frozen = new Gate();
        List<Owner> stopped = Stream.generate(() -> scripted(request -> {
                    frozen.pass();
                    return ack(true);
                }))
                .limit(3)
                .toList();
        closing(frozen);
        AtomicInteger probed = new AtomicInteger();
        Owner live = scripted(request -> ack(probed.incrementAndGet() > 0));
        await().until(() -> stopped.stream().allMatch(owner -> owner.lookUp().status() == 404));
        for (int i = 0; i < 2; i++) {
            pass(Duration.ofSeconds(29));
            int before = probed.get();
            await().until(() -> probed.get() >= before + 2);
        }
        live.lookUp().is(200);
    }

    @Test
    void anInstanceIsNotProbedWhileItsRegistrationRuns() throws Exception {
        // The first probes may not connect within so short an interval, which must not evict the instance.
        set("heartbeat_interval_ms", 50, "heartbeat_max_failures", 1000, "step_timeout_ms", 60_000);
        Ledger ledger = new Ledger(true);
        start(ledger);
        Gate slow = closing(ledger.gate("onRegistered"));
        AtomicInteger probed = new AtomicInteger();
        Future<Owner> registering = async(() -> scripted(request -> ack(probed.incrementAndGet() > 0)));
        slow.awaitReached();
        stays(() -> probed.get() == 0);
        slow.open();
        await().until(() -> probed.get() > 0);
        assertThat(registering.get().id()).isNotEmpty();
    }

    @Test
    void theClientSaysOkOnlyWhileItHoldsARegistration() {
        start();
        HubClient client = client();
        Node node = joined(client);
        Target self = node.peer(node.peerInfo());
        assertThat(self.call(HEARTBEAT, "{\"seq\":18446744073709551615}"))
                .isEqualTo("{\"seq\":18446744073709551615,\"ok\":true}");
        client.unregister();
        assertThat(self.call(HEARTBEAT, "{\"seq\":0}")).isEqualTo(ack(false));
    }

    @Test
    void aClientThatIsLockedOutByARegistrationItNeverGotSaysNotOkEvenWhileItRetries() throws Exception {
        Ledger ledger = new Ledger(true);
        start(ledger);
        HubClient client = client();
        Node node = joined(client);
        Target self = node.peer(node.peerInfo());
        client.unregister();
        for (boolean lockedOut : List.of(false, true)) {
            if (!lockedOut) {
                register(node.peerInfo(), null);
            }
            Gate admitting = closing(ledger.gate("admit"));
            Future<?> attempt = async(Executors.callable(() -> client.register(node.peerInfo())));
            admitting.awaitReached();
            assertThat(self.call(HEARTBEAT, "{\"seq\":0}")).isEqualTo(ack(!lockedOut));
            admitting.open();
            assertThatThrownBy(attempt::get).hasCauseInstanceOf(HubException.class);
        }
    }

    @Test
    void aProbeFromANewHubMakesTheClientRecover() {
        start();
        Node node = joined(client());
        set("heartbeat_interval_ms", 200);
        Ledger ledger = new Ledger(true);
        restartWithRecords(ledger);
        // Well before the client's own heartbeat, which the first hub set at 10 s.
        await().atMost(Duration.ofSeconds(8)).until(() -> ledger.log.contains("ledger.onRegistered"));
        assertThat(store.get(node.peerInfo().instanceId())).isNotNull();
    }

    @Test
    void aDrainLongerThanThreeIntervalsEvictsNobody() throws Exception {
        set("heartbeat_interval_ms", 300);
        Ledger ledger = new Ledger(true);
        start(ledger);
        Node draining = joined(client());
        Gate work = closing(new Gate());
        draining.handle(WORK, request -> {
            work.pass();
            return "done";
        });
        Future<String> call = closing(loopback().discover(client()).start())
                .peer(draining.peerInfo().instanceId())
                .callAsync(WORK, "");
        work.awaitReached();
        Future<ShutdownReport> shutdown = async(() -> draining.shutdown(ShutdownPolicy.waitForever()));
        stays(Duration.ofMillis(1800), () -> !ledger.log.contains("ledger.onRemoved"));
        work.open();
        assertThat(call.get()).isEqualTo("done");
        shutdown.get();
        assertThat(store.get(draining.peerInfo().instanceId())).isNull();
    }

    @Test
    void anExtensionServesHandlersAndCallsRegistrantsAndALateRemovalSparesTheReplacement() throws Exception {
        Ledger ledger = new Ledger(true);
        start(ledger);
        Messenger hubNode = ledger.hub.messenger().orElseThrow();
        hubNode.handle(
                WORK, request -> "hub heard " + hubNode.peer(request.sender()).call(WORK, request.body()));
        HubClient client = client();
        Node node = joined(client);
        Gate slow = closing(new Gate());
        node.handle(WORK, request -> {
            slow.pass();
            return request.body();
        });
        Future<String> call = node.peer(client.info().nodeId().orElseThrow()).callAsync(WORK, "this");
        slow.awaitReached();
        client.register(node.peerInfo());
        stays(() -> !call.isDone());
        slow.open();
        assertThat(call.get()).isEqualTo("hub heard this");

        client.unregister();
        assertThat(failure(
                        CallException.Outcome.NOT_RUN,
                        hubNode.peer(node.peerInfo().instanceId()).callAsync(WORK, "")))
                .hasMessageContaining("not registered");
    }
}
