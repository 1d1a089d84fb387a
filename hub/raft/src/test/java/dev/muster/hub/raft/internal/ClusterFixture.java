package dev.muster.hub.raft.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.discovery.internal.json.Json;
import dev.muster.hub.protocol.ClusterStatus;
import dev.muster.hub.protocol.internal.ClusterBody;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

abstract class ClusterFixture extends DiskFixture {
    List<TestHub> cluster;

    static ClusterStatus status(TestHub hub) {
        return ClusterBody.read(Json.parse(hub.open.get("/v1/cluster").is(200).text()));
    }

    /** Waits until these hubs agree on one of them. */
    static TestHub leaderOf(List<TestHub> running) {
        Set<Optional<String>> named = soon().until(
                        () -> running.stream().map(hub -> status(hub).leader()).collect(Collectors.toSet()),
                        leaders -> leaders.size() == 1
                                && running.stream().anyMatch(hub -> leaders.contains(Optional.of(hub.name))));
        return running.stream()
                .filter(hub -> named.contains(Optional.of(hub.name)))
                .findAny()
                .orElseThrow();
    }

    List<TestHub> allBut(TestHub hub) {
        return cluster.stream().filter(other -> other != hub).toList();
    }

    TestHub aFollower() {
        return allBut(leaderOf(cluster)).getFirst();
    }

    static void awaitSameList(List<TestHub> running, String service, String... ids) {
        soon().untilAsserted(() -> {
            assertThat(running.getFirst().ids(service)).containsExactly(ids);
            assertThat(running.stream().map(hub -> hub.list(service).text()).distinct())
                    .hasSize(1);
        });
    }
}
