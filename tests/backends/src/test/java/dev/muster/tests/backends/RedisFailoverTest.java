package dev.muster.tests.backends;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Hold;
import dev.muster.discovery.Lease;
import dev.muster.discovery.Registry;
import dev.muster.discovery.View;
import dev.muster.discovery.redis.RedisRegistries;
import dev.muster.discovery.testkit.Conformance;
import dev.muster.tests.servers.Certificates;
import dev.muster.tests.servers.RedisServers;
import dev.muster.tests.servers.Server;
import dev.muster.tests.support.Callers;
import io.lettuce.core.cluster.RedisClusterClient;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Clusters and sentinels, whole and failing. */
@Tag("long")
class RedisFailoverTest extends BackendFixture {
    private final RedisServers.Builder servers = RedisServers.builder();
    private RedisServers redis;
    private final AtomicInteger probes = new AtomicInteger();

    private static String hosts(List<Server> servers) {
        return servers.stream().map(Server::address).collect(Collectors.joining(","));
    }

    private String startCluster(int replicas) {
        redis = closing(servers.cluster(replicas));
        return "redis+cluster://" + hosts(redis.servers());
    }

    private String startSentinels() {
        redis = closing(servers.withSentinels());
        return "redis+sentinel://" + hosts(redis.sentinels()) + "/" + RedisServers.MASTER;
    }

    private Server at(String port) {
        return redis.servers().stream()
                .filter(server -> port.equals("" + server.port()))
                .findFirst()
                .orElseThrow();
    }

    private Server master() {
        return at(redis.cli(redis.sentinels().getLast(), "sentinel", "get-master-addr-by-name", RedisServers.MASTER)
                .lines()
                .toList()
                .getLast());
    }

    private Server owner() {
        return redis.servers().stream()
                .filter(server -> redis.cli(server, "exists", "muster:{s}").equals("1"))
                .findFirst()
                .orElseThrow();
    }

    private View holdAndFollow(String uri) throws InterruptedException {
        closing(Hold.builder(open(uri), "s", A)
                .ttl(Duration.ofSeconds(20))
                .withdrawalDelay(Duration.ZERO)
                .start());
        return follow(open(uri));
    }

    /** A change made on the master itself reaches the View, and the Hold's lease moves on there. */
    private void assertServedBy(Server master, View view) {
        Registry direct = open("redis://" + master.address());
        Endpoint probe = B.withWeight(probes.incrementAndGet());
        await().ignoreExceptions().until(() -> direct.register("s", probe, TTL) != null);
        awaitCurrent(view, A, probe);
        String lease = redis.cli(master, "hget", "muster:{s}", "l:a");
        await().until(() -> !redis.cli(master, "hget", "muster:{s}", "l:a").equals(lease));
        assertAlwaysShown(A);
    }

    @ParameterizedTest
    @ValueSource(strings = {"redis", "valkey"})
    void aClusterPassesTheConformanceCheckAndListsTheServicesOfEveryShard(String product) throws Exception {
        servers.product(product);
        Conformance.of(open(startCluster(0))).check();

        Registry registry = closing(RedisRegistries.over(
                closing(RedisClusterClient.create(
                        "redis://" + redis.servers().getFirst().address())),
                "muster:"));
        List<String> names = IntStream.range(10, 40).mapToObj(i -> "s" + i).toList();
        names.forEach(name -> registry.register(name, A, TTL));
        assertThat(registry.services()).isEqualTo(names);
        assertThat(redis.servers())
                .noneMatch(server -> redis.cli(server, "dbsize").equals("0"));
    }

    @Test
    void aClusterOverTlsServesEveryShardAndSendsHints() throws Exception {
        Certificates authority = closing(new Certificates());
        redis = closing(RedisServers.builder().tls(authority.issue("127.0.0.1")).cluster(0));
        String seed = "redis+cluster://" + redis.servers().getFirst().address();
        Registry registry = open(seed + "?poll=1h&" + authority.issue().parameters());
        View view = follow(registry);

        IntStream.range(0, 30).forEach(i -> registry.register("s" + i, A, TTL));
        registry.register("s", A, TTL);

        awaitCurrent(view, A);
        assertThat(registry.services()).hasSize(31);
        assertThat(redis.servers())
                .noneMatch(server -> redis.cli(server, "dbsize").equals("0"));
        assertFails(seed + "?tls=true", "certification path");
    }

    @Test
    void sentinelsPassTheConformanceCheck() throws Exception {
        String uri = startSentinels();
        Conformance.of(open(uri)).check();

        assertFails(uri + "x", "no master named \"mainx\"");
    }

    @Test
    void valkeysSentinelsAreFollowedThroughAFailoverWhenTheyAnnounceIpv6Addresses() throws Exception {
        servers.product("valkey").overIpv6();
        View view = holdAndFollow(startSentinels());
        Server first = master();
        assertThat(redis.cli(redis.sentinels().getLast(), "info", "sentinel")).contains("::1");

        await().until(() -> redis.cli(redis.sentinels().getLast(), "sentinel", "failover", RedisServers.MASTER)
                .equals("OK"));

        await().until(() -> !master().equals(first));
        assertServedBy(master(), view);
    }

    @Test
    void twoFailoversWithTheFirstSentinelDeadLoseNothing() throws Exception {
        String uri = startSentinels();
        redis.sentinels().getFirst().kill();
        View view = holdAndFollow(uri);

        Server first = master();
        first.kill();
        await().atMost(Duration.ofSeconds(90)).until(() -> !master().equals(first));
        assertServedBy(master(), view);

        // The old master stays up this time, and goes on answering.
        Server second = master();
        await().until(() -> redis.cli(redis.sentinels().getLast(), "sentinel", "failover", RedisServers.MASTER)
                .equals("OK"));
        await().until(() -> !master().equals(second));
        assertServedBy(master(), view);
    }

    @Test
    void aFrozenMasterOfAClusterIsLeftForItsReplica() throws Exception {
        View view = holdAndFollow(startCluster(1));
        Server frozen = owner();
        Server replica =
                at(await().until(() -> redis.cli(frozen, "role").lines().toList(), lines -> lines.size() > 3)
                        .get(3));
        await().until(() -> redis.cli(replica, "dbsize").equals("1"));

        frozen.signal("STOP");

        await().until(() -> redis.cli(replica, "role").startsWith("master"));
        assertServedBy(replica, view);
    }

    @Test
    void aSlotThatMovesUnderLoadFailsNoCall() throws Exception {
        String uri = startCluster(0);
        View view = holdAndFollow(uri);
        Registry registry = open(uri);
        Lease lease = registry.register("s", B, TTL);
        Callers load = closing(new Callers(List.of(id -> {
            registry.renew(lease);
            assertThat(registry.resolve("s").endpoints()).contains(A);
            LockSupport.parkNanos(MILLISECONDS.toNanos(2));
        })));
        Server from = owner();
        Server to = redis.servers().stream()
                .filter(server -> !server.equals(from))
                .findFirst()
                .orElseThrow();
        String slot = redis.cli(from, "cluster", "keyslot", "muster:{s}");
        Runnable someCalls = () -> {
            int before = load.answered().size();
            await().until(() ->
                    load.answered().size() > before + 20 || !load.failures().isEmpty());
        };

        redis.cli(to, "cluster", "setslot", slot, "importing", redis.cli(from, "cluster", "myid"));
        redis.cli(from, "cluster", "setslot", slot, "migrating", redis.cli(to, "cluster", "myid"));
        someCalls.run();
        assertThat(redis.cli(from, "migrate", "127.0.0.1", to.port(), "muster:{s}", 0, 5000))
                .isEqualTo("OK");
        someCalls.run();
        Stream.concat(Stream.of(to), redis.servers().stream())
                .forEach(server ->
                        redis.cli(server, "cluster", "setslot", slot, "node", redis.cli(to, "cluster", "myid")));
        someCalls.run();

        load.finish();
        assertThat(load.failures()).isEmpty();
        assertServedBy(to, view);
    }
}
