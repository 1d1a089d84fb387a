package dev.muster.tests.scenarios;

import static dev.muster.tests.servers.FaultProxy.Fault.CUT;
import static dev.muster.tests.servers.FaultProxy.Fault.DROP_ANSWER;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Lease;
import dev.muster.discovery.View;
import dev.muster.discovery.Withdrawal;
import dev.muster.hub.client.HubClient;
import dev.muster.node.InstanceId;
import dev.muster.node.PeerInfo;
import dev.muster.node.WorkerAddress;
import dev.muster.tests.servers.FaultProxy;
import dev.muster.tests.support.Events;
import dev.muster.tests.support.HubFixture;
import dev.muster.tests.support.Ledger;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

/** The client of a hub that is short of room, and so refuses requests and closes connections that it had kept open. */
class CrowdedHubTest extends HubFixture {
    private static final Endpoint A = Endpoint.parse("10.0.0.1:80");
    private static final Duration HOUR = Duration.ofHours(1);

    @Test
    void aRequestWhoseKeptConnectionIsClosedUnderItIsRepeated() throws Exception {
        start();
        Proxies path = proxies();
        HubClient client = client(path);
        List<Throwable> errors = new CopyOnWriteArrayList<>();
        closing(View.builder(client, "other").onError(errors::add).follow()).awaitLoaded(PATIENCE);
        path.open().trap("POST /v1/watch", CUT);
        for (String request : List.of("/endpoints", "/heartbeat", "/withdraw", "DELETE")) {
            path.control().trap(request, CUT);
            path.control().trap(request, DROP_ANSWER);
        }

        Lease lease = client.register("s", A, HOUR);
        client.renew(lease);
        closing(View.builder(client, "s").onError(errors::add).follow()).awaitLoaded(PATIENCE);
        client.deregister(client.register("t", A, HOUR));
        assertThat(client.withdraw(lease, PATIENCE).outcome()).isEqualTo(Withdrawal.Outcome.CONFIRMED);
        assertThat(errors).isEmpty();
        assertThat(store.size()).isZero();
    }

    @Test
    void butAnExtensionsWriteIsNot() {
        Ledger ledger = new Ledger(true);
        start(ledger);
        Proxies path = proxies();
        HubClient client = client(path);
        InstanceId id = InstanceId.random();
        client.register(PeerInfo.of(id, WorkerAddress.EMPTY), Map.of("ledger", "{\"amount\": 1}"));
        path.control().trap("/entries/", DROP_ANSWER);

        assertThatThrownBy(() -> client.extension("ledger").controlPost("/entries/" + id, "null"))
                .hasMessageContaining("broke");
        assertThat(ledger.state.get(id)).hasValue(new Ledger.Entry(2));
    }

    @Test
    void aViewThatIsRefusedItsWatchKeepsItsListAndReturnsWhenThereIsRoom() throws Exception {
        set("max_watches", 1);
        start();
        client().register("s", A, HOUR);
        Proxies path = proxies();
        View view = closing(View.follow(client(path), "s")).awaitLoaded(PATIENCE);
        path.refuse(true);
        await().until(() -> open.get("/v1/status").field("watches").equals("0"));
        Events rival = closing(open.events("/v1/services/s/watch"));
        rival.next("initial");

        path.refuse(false);
        for (int refusals = 0; refusals < 2; refusals++) {
            FaultProxy.Trap attempt = path.open().trap("GET /v1/watch", FaultProxy.Fault.HOLD);
            attempt.release();
            attempt.awaitSprung();
        }
        assertThat(view.status()).isEqualTo(View.Status.STALE);
        assertThat(view.endpoints()).containsExactly(A);
        rival.close();
        await().until(() -> view.status() == View.Status.CURRENT);
    }
}
