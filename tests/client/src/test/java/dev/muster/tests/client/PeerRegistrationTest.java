package dev.muster.tests.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.MalformedException;
import dev.muster.hub.client.ExtensionClient;
import dev.muster.hub.client.HubClient;
import dev.muster.hub.client.InstanceWatcher;
import dev.muster.hub.client.ServiceGuard;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.HubInfo;
import dev.muster.hub.testkit.FaultStore;
import dev.muster.node.InstanceId;
import dev.muster.node.PeerInfo;
import dev.muster.node.WorkerAddress;
import dev.muster.tests.servers.FaultProxy;
import dev.muster.tests.support.HubFixture;
import dev.muster.tests.support.Ledger;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;

/** The client's one peer registration, its services and its extension calls. */
class PeerRegistrationTest extends HubFixture {
    private static final Map<String, String> PAYLOAD = Map.of("ledger", "{\"amount\": 1}");

    private final InstanceId id = InstanceId.random();
    private final PeerInfo self = PeerInfo.of(id, WorkerAddress.EMPTY);
    private final Ledger ledger = new Ledger(true);

    @Test
    void registersIsFoundAndUnregistersWhenClosed() {
        start(ledger);
        HubClient client = client();
        HubClient other = client();
        client.register(self, PAYLOAD);
        client.register(self, PAYLOAD);
        assertThat(other.findPeer(id)).hasValue(self);
        assertThat(other.findPeer(id.workerId())).hasValue(self);
        assertThat(other.peers()).containsExactly(self);
        assertThat(other.info().extensions())
                .singleElement()
                .returns(Optional.of("{\"owners\":1}"), HubInfo.ExtensionInfo::descriptor);
        assertThat(catchThrowableOfType(HubException.class, () -> other.register(self))
                        .code())
                .isEqualTo(ErrorCode.UNAUTHORIZED);
        assertThatThrownBy(() -> client.register(PeerInfo.of(InstanceId.random(), WorkerAddress.EMPTY)))
                .isInstanceOf(IllegalStateException.class);

        client.close();
        assertThat(other.findPeer(id)).isEmpty();
        hub.close();
        assertThatThrownBy(() -> other.findPeer(id)).hasMessageContaining("cannot connect");
    }

    @Test
    void renewsByItself() {
        set("ttl_ms", 1200);
        startEmpty();
        client().register(self);
        stays(Duration.ofSeconds(3), () -> open.get("/v1/peers/instance/" + id).status() == 200);
    }

    @Test
    void comesBackWithItsPayloadAndServicesAfterExpiryAndAfterEitherKindOfRestart() {
        set("heartbeat_interval_ms", 200);
        start(ledger);
        HubClient client = client();
        client.serve("before");
        client.register(self, PAYLOAD);
        client.serve("after");
        List<Runnable> upsets = List.of(() -> store.expire(id), () -> restartWithRecords(ledger), () -> {
            hub.close();
            store = new FaultStore();
            start(ledger);
        });
        for (Runnable upset : upsets) {
            ledger.log.clear();
            upset.run();
            await().until(() -> ledger.log.contains("ledger.onRegistered"));
            assertThat(ledger.state.get(id)).hasValue(new Ledger.Entry(1));
            assertThat(client.services()).containsExactly("after", "before");
        }
    }

    @Test
    void aLostAnswerCostsOneRetry() {
        start(ledger);
        Proxies proxies = proxies();
        HubClient client = client(proxies);
        for (int round = 1; round <= 2; round++) {
            proxies.control().trap("POST /v1/instances HTTP", FaultProxy.Fault.DROP_ANSWER);
            client.register(self, PAYLOAD);
            assertThat(Collections.frequency(ledger.log, "ledger.commit")).isEqualTo(2 * round);
            assertThat(client.extension("ledger").controlPost("/entries/" + id, "null"))
                    .isEqualTo("{\"amount\":2}");
        }
    }

    @Test
    void aRefusedReplacementOrAFailedDeleteKeepsTheRegistration() {
        start(ledger);
        HubClient client = client();
        client.register(self, PAYLOAD);
        assertThatThrownBy(() -> client.register(self, Map.of("absent", "1"))).isInstanceOf(HubException.class);
        store.failNext(FaultStore.Call.REMOVE, FaultStore.Fault.FAIL);
        assertThatThrownBy(client::unregister).isInstanceOf(HubException.class);
        assertThat(client.isRegistered()).isTrue();

        store.expire(id);
        client.unregister();
        assertThat(client.isRegistered()).isFalse();
        stays(() -> store.size() == 0);
    }

    @Test
    void aNameHasOneGuardAndAnUnansweredChangeIsSentAgain() throws Exception {
        start();
        Proxies proxies = proxies();
        HubClient client = client(proxies);
        client.register(self);
        InstanceWatcher watcher = closing(client.watchInstances("s"));
        assertThat(watcher.next(PATIENCE)).hasValue(new TreeSet<>());

        store.failNext(FaultStore.Call.SET_SERVICES, FaultStore.Fault.LOSE_ANSWER);
        ServiceGuard first = client.serve("s");
        assertThatThrownBy(() -> client.serve("s")).isInstanceOf(IllegalStateException.class);
        assertThat(watcher.next(PATIENCE).orElseThrow()).containsExactly(id);
        store.failNext(FaultStore.Call.SET_SERVICES, FaultStore.Fault.LOSE_REQUEST);
        first.close();
        assertThat(watcher.next(PATIENCE).orElseThrow()).isEmpty();

        client.serve("s");
        first.close();
        client.syncServices();
        assertThat(client.instances("s")).containsExactly(id);
        watcher.next(PATIENCE);
        hub.close();
        assertThatThrownBy(() -> watcher.next(PATIENCE)).hasMessageContaining("ended");
    }

    @Test
    void extensionCallsCarryTheCredentialAndSurviveTheirOwnNotFound() {
        start(ledger);
        HubClient client = client();
        ExtensionClient calls = client.extension("ledger");
        assertThat(calls.post("/echo", "{\"amount\":4}")).isEqualTo("{\"amount\":4}");
        assertThatThrownBy(() -> calls.controlDelete("/")).isInstanceOf(IllegalStateException.class);
        client.register(self, PAYLOAD);
        assertThat(calls.controlDelete("/")).isEqualTo("null");
        assertThat(catchThrowableOfType(HubException.class, () -> calls.controlGet("/nothing"))
                        .code())
                .isEqualTo(ErrorCode.NOT_FOUND);
        assertThat(client.isRegistered()).isTrue();
        assertThatThrownBy(() -> calls.controlGet("/../../instances")).isInstanceOf(MalformedException.class);
    }

    @Test
    void aClientRefusedForItsTokenKeepsItsCredential() {
        hub = builder().token("old").serve();
        HubClient client = closing(HubClient.builder(uri()).token("old").connect());
        client.register(self);
        hub.close();
        store = FaultStore.copyOf(store);
        hub = builder().token("new").serve();

        assertThat(catchThrowableOfType(HubException.class, () -> client.register(self))
                        .reason())
                .hasValue("token");
        assertThatThrownBy(() -> client.serve("s")).isInstanceOf(HubException.class);
        assertThat(client.isRegistered()).isTrue();
        client.unregister();
        assertThat(store.size()).isZero();
    }

    @Test
    void aPayloadForTheBuiltInExtensionIsRefusedAndNotIgnored() {
        assertThatThrownBy(() -> client().register(self, Map.of("services", "[\"a\"]")))
                .isInstanceOf(MalformedException.class)
                .hasMessageContaining("call serve");
        assertThatThrownBy(() -> HubClient.builder(uri()).optInto("services", "[]"))
                .hasMessageContaining("call serve");
    }
}
