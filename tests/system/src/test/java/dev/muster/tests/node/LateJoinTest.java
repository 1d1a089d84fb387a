package dev.muster.tests.node;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Hold;
import dev.muster.discovery.Withdrawal;
import dev.muster.hub.client.HubClient;
import dev.muster.node.runtime.Node;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** A node that starts while its hub is away. */
class LateJoinTest extends NodeFixture {
    @Test
    void itServesAtOnceAndIsListedWhenTheHubComes() {
        Node node = closing(loopback()
                .join(client())
                .waitForRegistry()
                .warmUp(Duration.ofHours(1))
                .start());
        node.handle(WORK, request -> "done");
        Hold hold = node.serve("s");
        stays(() -> hold.status() == Hold.Status.LOST);

        startEmpty();
        await().until(() -> hold.status() == Hold.Status.LISTED);
        assertThat(client().resolve("s").endpoints())
                .containsExactly(hold.endpoint().withWeight(10));
        assertThat(joined(client()).service("s").call(WORK, "")).isEqualTo("done");
        assertThat(hold.withdraw().outcome()).isEqualTo(Withdrawal.Outcome.CONFIRMED);
    }

    @Test
    void oneThatStopsFirstNeverJoins() {
        HubClient client = client();
        Node node = loopback().join(client).waitForRegistry().start();
        node.serve("s");
        node.close();
        startEmpty();
        stays(() -> client.findPeer(node.peerInfo().instanceId()).isEmpty());
    }
}
