package dev.muster.tests.backends;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Lease;
import dev.muster.discovery.Registry;
import dev.muster.discovery.redis.RedisRegistries;
import dev.muster.tests.servers.RedisServers;
import dev.muster.tests.servers.Server;
import io.lettuce.core.cluster.RedisClusterClient;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** This needs nothing of the hub, so that {@link OlderLettuceTest} can run it on few libraries. */
@Tag("long")
class RedisReshardTest {
    private static final Endpoint A = Endpoint.parse("192.0.2.1:80");

    @AutoClose
    private final RedisServers redis = RedisServers.builder().cluster(0, "cluster-require-full-coverage no");

    @Test
    void clientsLearnWhereASlotWentSoItsOldNodeCanBeShutDown() {
        String seed = redis.servers().getFirst().address();
        redis.servers()
                .forEach(server -> redis.cli(server, "acl", "setuser", "app", "on", ">hunter2", "~*", "&*", "+@all"));
        redis.servers().forEach(server -> redis.cli(server, "acl", "setuser", "default", "-@scripting"));
        try (Registry own = Registry.open("redis+cluster://app:hunter2@" + seed);
                RedisClusterClient client = RedisClusterClient.create("redis://app:hunter2@" + seed);
                Registry borrowing = RedisRegistries.over(client, "muster:")) {
            assertFollowTheSlot(List.of(own, borrowing));
        }
    }

    private void assertFollowTheSlot(List<Registry> registries) {
        Lease lease = registries.getFirst().register("s", A, Duration.ofMinutes(5));
        registries.getLast().renew(lease);

        Server old = moveTheSlot();

        for (Registry registry : registries) {
            await("commands that go straight to the new node")
                    .atMost(Duration.ofSeconds(30))
                    .until(() -> {
                        redis.cli(old, "config", "resetstat");
                        IntStream.range(0, 5).forEach(i -> registry.renew(lease));
                        return !redis.cli(old, "info", "errorstats").contains("MOVED");
                    });
        }
        old.kill();
        registries.forEach(
                registry -> assertThat(registry.resolve("s").endpoints()).containsExactly(A));
    }

    /** Returns the node that had it. */
    private Server moveTheSlot() {
        Server from = redis.servers().stream()
                .filter(server -> redis.cli(server, "dbsize").equals("1"))
                .findFirst()
                .orElseThrow();
        Server to = redis.servers().get((redis.servers().indexOf(from) + 1) % 3);
        String slot = redis.cli(from, "cluster", "keyslot", "muster:{s}");
        String target = redis.cli(to, "cluster", "myid");
        redis.cli(to, "cluster", "setslot", slot, "importing", redis.cli(from, "cluster", "myid"));
        redis.cli(from, "cluster", "setslot", slot, "migrating", target);
        assertThat(redis.cli(from, "migrate", "127.0.0.1", to.port(), "muster:{s}", 0, 5000))
                .isEqualTo("OK");
        redis.cli(to, "cluster", "setslot", slot, "node", target);
        redis.servers().forEach(server -> redis.cli(server, "cluster", "setslot", slot, "node", target));
        return from;
    }
}
