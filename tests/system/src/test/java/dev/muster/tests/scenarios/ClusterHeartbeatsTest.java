package dev.muster.tests.scenarios;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Lease;
import dev.muster.hub.client.HubClient;
import dev.muster.tests.support.HubFixture;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("long")
class ClusterHeartbeatsTest extends HubFixture {
    private static final Duration TTL = Duration.ofSeconds(5);

    @Test
    void batchesThroughAnyHubKeepLeasesAtTheLeader() throws Exception {
        List<HubClient> clients = startCluster().stream()
                .map(member -> closing(HubClient.connect(member.uri())))
                .toList();
        List<List<Lease>> kept = new ArrayList<>();
        for (HubClient client : clients) {
            kept.add(Stream.of(1, 2)
                    .map(port -> client.register("s", Endpoint.of("10.0.0." + kept.size(), port), TTL))
                    .toList());
        }
        Lease replaced = clients.getFirst().register("s", Endpoint.parse("10.0.1.1:1"), TTL);
        clients.getFirst().register("s", replaced.endpoint().withWeight(1), TTL);
        for (HubClient client : clients) {
            await().until(() ->
                    client.resolve("s").endpoints().contains(replaced.endpoint().withWeight(1)));
        }

        // The last was registered after all that are kept, so once it has expired they would have too.
        await().pollInterval(Duration.ofMillis(100)).until(() -> {
            for (int i = 0; i < clients.size(); i++) {
                List<Lease> own = kept.get(i);
                assertThat(clients.get(i).renewTogether(List.of(own.getFirst(), replaced, own.getLast())))
                        .containsExactlyInAnyOrderElementsOf(own);
            }
            return !listedIds("s").contains(replaced.endpoint().id());
        });
        assertThat(listedIds("s")).hasSize(6);
    }
}
