package dev.muster.tests.node;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Hold;
import dev.muster.discovery.RegistryException;
import dev.muster.discovery.View;
import dev.muster.discovery.Withdrawal;
import dev.muster.hub.client.HubClient;
import dev.muster.node.CallException;
import dev.muster.node.Target;
import dev.muster.node.runtime.Node;
import dev.muster.node.runtime.ShutdownPolicy;
import dev.muster.tests.servers.Ports;
import dev.muster.tests.support.Ledger;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** A node's services over the hub. */
class NodeServicesTest extends NodeFixture {
    @Test
    void weightAndMetadataAreListedUpdatedAndCarriedToANewHub() {
        set("heartbeat_interval_ms", 200);
        startEmpty();
        HubClient client = client();
        Node node = joined(client);
        Hold hold = node.serve("s", 7, Map.of("zone", "a"));
        assertThat(client.resolve("s").endpoints()).containsExactly(hold.endpoint());
        assertThat(client.instances("s")).containsExactly(node.peerInfo().instanceId());
        assertThatThrownBy(() -> node.serve("s")).isInstanceOf(IllegalStateException.class);

        hold.update(hold.endpoint().withWeight(9));
        await().until(() -> client.resolve("s").endpoints().equals(List.of(hold.endpoint())));
        hub.close();
        startEmpty();
        await().until(() -> client.resolve("s").endpoints().equals(List.of(hold.endpoint())));
    }

    @Test
    void aWithdrawnNodeStaysResolvableAndNoRegistrationBringsItsNameBack() {
        start();
        HubClient client = client();
        Node node = joined(client);
        assertThat(node.serve("s").withdraw().outcome()).isEqualTo(Withdrawal.Outcome.CONFIRMED);
        client.register(node.peerInfo());
        assertThat(client.services()).isEmpty();
        assertThat(client.findPeer(node.peerInfo().workerId())).hasValue(node.peerInfo());
        node.serve("s");
        assertThat(client.services()).containsExactly("s");
    }

    @Test
    void aNodeThatLeavesBeforeItHasReturnedToANewHubIsDroppedAtOnce() throws Exception {
        startEmpty();
        Node node = joined(client());
        node.serve("s");
        View view = closing(
                        View.builder(client(), "s").grace(Duration.ofHours(1)).follow())
                .awaitLoaded(PATIENCE);
        String generation = view.current().generation();
        hub.close();
        startEmpty();
        await().until(() -> !view.current().generation().equals(generation));
        assertThat(node.shutdown(ShutdownPolicy.standard())
                        .withdrawals()
                        .get("s")
                        .outcome())
                .isEqualTo(Withdrawal.Outcome.CONFIRMED);
        assertThat(view.endpoints()).isEmpty();
    }

    @Test
    void aCallWhileTheRegistryHasNeverAnsweredIsNotRunAndSaysWhy() {
        Target service =
                closing(loopback().discover(client()).start()).service("s").withTimeout(Duration.ofSeconds(1));
        assertThat(failure(CallException.Outcome.NOT_RUN, service.callAsync(WORK, "")))
                .hasMessageContaining("cannot connect to the hub");
    }

    @Test
    void aNodeOptsIntoTheExtensionsOfItsClient() {
        Ledger ledger = new Ledger(true);
        start(ledger);
        Node node = joined(closing(
                HubClient.builder(uri()).optInto("ledger", "{\"amount\":5}").connect()));
        assertThat(ledger.state.get(node.peerInfo().instanceId())).hasValue(new Ledger.Entry(5));
    }

    @Test
    void aNodeThatCannotJoinFreesItsPort() {
        int port = Ports.free();
        assertThatThrownBy(Node.builder().tcp("127.0.0.1", port).join(client())::start)
                .isInstanceOf(RegistryException.class);
        assertThat(Ports.isFree(port)).isTrue();
    }
}
