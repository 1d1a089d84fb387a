package dev.muster.tests.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Hold;
import dev.muster.discovery.Lease;
import dev.muster.discovery.RegistryException;
import dev.muster.hub.client.HubClient;
import dev.muster.hub.server.spi.HubStore;
import dev.muster.hub.server.spi.StoreEntry;
import dev.muster.tests.servers.FaultProxy;
import dev.muster.tests.support.HubFixture;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Many leases renewed by one request. */
class HeartbeatBatchTest extends HubFixture {
    private static final Duration TTL = Duration.ofSeconds(10);

    @BeforeEach
    void onAStoreThatRenewsWithNoWait() {
        useMemoryStore();
    }

    private static Lease register(HubClient client, int port) {
        return client.register("s", Endpoint.of("10.0.0.1", port), TTL);
    }

    @Test
    void itRenewsOnlyTheLeasesThatAreCurrent() {
        start();
        HubClient client = client();
        Lease replaced = register(client, 1);
        Lease successor = register(client, 1);
        Lease gone = register(client, 2);
        Lease plain = register(client, 3);
        Lease superseded = register(client, 4);
        register(client, 4);
        client.deregister(gone);

        pass(TTL.dividedBy(2));
        assertThat(client.renewTogether(List.of(replaced, successor, gone, plain, superseded)))
                .containsExactlyInAnyOrder(successor, plain);
        pass(TTL.dividedBy(2));
        await().until(() -> listedIds("s").equals(List.of("10.0.0.1:1", "10.0.0.1:3")));
    }

    @Test
    void itTellsOfCordons() {
        start();
        HubClient client = client();
        List<Lease> leases = List.of(register(client, 1), register(client, 2));
        control.post("/v1/cordons?timeout_ms=1", "{'service':'s','id':'10.0.0.1:2','reason':'a bad disk'}")
                .is(200);
        assertThat(client.renewTogether(leases)).hasSize(2);
        assertThat(client.cordonOf(leases.get(0))).isEmpty();
        assertThat(client.cordonOf(leases.get(1)).orElseThrow()).contains("a bad disk");
    }

    @Test
    void aReservedEntryIsKeptAliveAndLeftToBeRecoveredAlone() {
        start();
        HubClient client = client();
        Lease lease = register(client, 1);
        List<StoreEntry> stored = List.copyOf(records().list());
        hub.close();
        useMemoryStore();
        start();
        stored.forEach(entry -> records().put(entry.record(), HubStore.ABSENT));
        pass(TTL.dividedBy(2));
        assertThat(client.renewTogether(List.of(lease))).isEmpty();
        pass(TTL.dividedBy(2));
        records().reap();
        client.renew(lease);
        assertThat(client.renewTogether(List.of(lease))).containsExactly(lease);
    }

    @Test
    void aBatchThatIsRefusedIsNoFailureButAHubThatIsGoneIs() {
        set("max_body_bytes", 400);
        start();
        HubClient client = client();
        List<Lease> leases = IntStream.rangeClosed(1, 9)
                .mapToObj(port -> register(client, port))
                .toList();
        assertThat(client.renewTogether(leases)).isEmpty();
        assertThat(client.renewTogether(leases.subList(0, 2))).hasSize(2);
        hub.close();
        assertThatThrownBy(() -> client.renewTogether(leases)).isInstanceOf(RegistryException.class);
    }

    @Test
    @Tag("long")
    void manyHoldsMoveOnFromAnAddressThatFallsSilent() {
        startEmpty();
        FaultProxy proxy = proxies().control();
        HubClient client =
                closing(HubClient.connect("hub://127.0.0.1:" + proxy.port() + ",127.0.0.1:" + control.number()));
        Set<Hold.Status> seen = ConcurrentHashMap.newKeySet();
        for (int port = 1; port <= 500; port++) {
            closing(Hold.builder(client, "s", Endpoint.of("10.0.0.1", port))
                    .onStatus(seen::add)
                    .onError(expected -> {})
                    .start());
        }
        proxy.blackHole(true);
        plain(
                "unrenewed",
                "'host':'10.0.0.1','port':80,'ttl_ms':"
                        + Lease.DEFAULT_TTL.plusSeconds(1).toMillis());
        await().until(() -> listedIds("unrenewed").isEmpty());
        assertThat(seen).containsExactly(Hold.Status.LISTED);
        assertThat(listedIds("s")).hasSize(500);
    }

    @Test
    void aBatchInANamespaceNeedsOnlyTheControlListener() {
        start();
        Proxies proxies = proxies();
        HubClient client = closing(HubClient.connect(proxies.uri().replace("?", "/staging?")));
        List<Lease> leases = List.of(register(client, 1), register(client, 2));
        proxies.open().refuse(true);
        await().during(Duration.ofMillis(1500))
                .failFast(() -> client.renewTogether(leases).size() < 2)
                .until(() -> true);
    }

    @Test
    void badBatchesSayWhatIsWrong() {
        start();
        String heartbeat = "{'instance_id':'%1$s','credential':'%1$s'}".formatted(UUID.randomUUID());
        control.post("/v1/heartbeats", "{'heartbeats':[]}").isJson("{'results':[]}");
        control.post("/v1/heartbeats", "{'heartbeats':[" + heartbeat + "]}")
                .isJson("{'results':[{'acknowledged':false}]}");
        control.post("/v1/heartbeats", "{'heartbeats':[" + (heartbeat + ",").repeat(1000) + heartbeat + "]}")
                .isError(400, "bad_request")
                .says("1000");
        control.post("/v1/heartbeats", "{'heartbeats':[{'instance_id':'" + UUID.randomUUID() + "'}]}")
                .isError(400, "bad_request")
                .says("heartbeats[0].credential");
    }
}
