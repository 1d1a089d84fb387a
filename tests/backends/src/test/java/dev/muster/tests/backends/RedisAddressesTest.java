package dev.muster.tests.backends;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Lease;
import dev.muster.discovery.Registry;
import dev.muster.discovery.View;
import dev.muster.discovery.internal.net.ServerAddress;
import dev.muster.tests.servers.Certificates;
import dev.muster.tests.servers.FaultProxy;
import dev.muster.tests.servers.Names;
import dev.muster.tests.servers.Ports;
import dev.muster.tests.servers.RedisServers;
import dev.muster.tests.servers.Server;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Redis by name: every address of it, in every spelling. */
class RedisAddressesTest extends BackendFixture {
    private final int port = Ports.free();
    private RedisServers redis;

    private FaultProxy proxy(String address, Server target) {
        return closing(new FaultProxy(Names.loopback(address), port, target.port()));
    }

    private Server start(RedisServers servers) {
        redis = closing(servers);
        return redis.servers().getFirst();
    }

    /** A name whose first address refuses connections, whose second is a black hole, and whose third leads to the server. */
    private String nameOf(Server server) {
        proxy("127.0.0.3", server).blackHole(true);
        proxy("127.0.0.4", server);
        return Names.create("the_redis", "127.0.0.2", "127.0.0.3", "127.0.0.4");
    }

    private static List<String> spellings(String name) {
        return List.of(name, name.toUpperCase(Locale.ROOT) + ".");
    }

    private void assertWorks(String uri) {
        try (Registry registry = Registry.open(uri)) {
            Lease lease = registry.register("s", A, TTL);
            assertThat(registry.resolve("s").endpoints()).as(uri).containsExactly(A);
            registry.deregister(lease);
        }
    }

    @Test
    void aViewAndItsHintsMoveOnWhenTheAddressInUseGoesDown() throws Exception {
        Server server = start(RedisServers.standalone());
        FaultProxy first = proxy("127.0.0.2", server);
        Registry registry =
                open("redis://" + Names.create("redis", "127.0.0.2", "127.0.0.3") + ":" + port + "?poll=1h");
        View view = follow(registry);
        proxy("127.0.0.3", server);

        first.close();

        registry.register("s", A, TTL);
        awaitCurrent(view, A);
        assertThat(seen).allMatch(update -> !update.generation().contains("+"));
    }

    @Test
    void theMasterIsFoundAmongReplicasAlsoAfterTheyChangePlaces() {
        Server master = start(RedisServers.standalone("user app on >hunter2 ~* &* +@all -@dangerous"));
        Server replica = redis.addReplica();
        redis.cli(replica, "acl", "setuser", "app", "on", ">hunter2", "~*", "&*", "+@all", "-@dangerous");
        List.of("127.0.0.2", "127.0.0.3").forEach(address -> proxy(address, replica));
        proxy("127.0.0.4", master);
        String name = Names.create("redis", "127.0.0.2", "127.0.0.3", "127.0.0.4");
        Registry registry = open("redis://app:hunter2@" + name + ":" + port);
        Lease lease = registry.register("s", A, TTL);
        Registry reader = open("redis://" + Names.create("replicas", "127.0.0.2", "127.0.0.3") + ":" + port);
        await().until(() -> reader.resolve("s").endpoints().equals(List.of(A)));

        redis.cli(replica, "replicaof", "no", "one");
        redis.cli(master, "replicaof", "127.0.0.1", replica.port());

        registry.deregister(lease);
        assertThat(reader.resolve("s").endpoints()).isEmpty();
    }

    @Test
    @Tag("long")
    void aReaderThatHadToTakeAReplicaReturnsToTheMaster() {
        Server master = start(RedisServers.standalone());
        Server replica = redis.addReplica();
        redis.cli(replica, "replicaof", "127.0.0.1", Ports.free());
        open("redis://127.0.0.1:" + master.port()).register("s", A, TTL);
        proxy("127.0.0.2", replica);
        Registry reader = open("redis://" + Names.create("redis", "127.0.0.2", "127.0.0.3") + ":" + port);
        assertThat(reader.resolve("s").endpoints()).isEmpty();

        proxy("127.0.0.3", master);

        await().ignoreExceptions().until(() -> reader.resolve("s").endpoints().equals(List.of(A)));
    }

    @Test
    @Tag("long")
    void aViewFollowsItsNameToAServerThatHasOtherEntriesAtTheSameRevision() throws Exception {
        Server old = start(RedisServers.standalone());
        Server next = redis.addReplica();
        proxy("127.0.0.2", old);
        proxy("127.0.0.3", next);
        String name = Names.create("redis", "127.0.0.2");
        Registry registry = open("redis://" + name + ":" + port);
        registry.register("s", A, TTL);
        await().until(() -> redis.cli(next, "dbsize").equals("1"));
        redis.cli(next, "replicaof", "no", "one");
        registry.register("s", B, TTL);
        open("redis://" + next.address()).register("s", C, TTL);
        View view = follow(registry);

        Names.set(name, "127.0.0.3");

        await().until(() -> view.endpoints().contains(C));
        assertThat(registry.resolve("s").endpoints()).containsExactly(A, C);
    }

    @Test
    void aNameThatStopsResolvingStillLeadsToItsLastAddress() {
        Server server = start(RedisServers.standalone());
        String name = Names.create("redis", "127.0.0.1");
        String uri = "redis://" + name + ":" + server.port();
        Registry registry = open(uri);
        Lease lease = registry.register("s", A, TTL);

        Names.set(name);
        await().until(() ->
                ServerAddress.resolve(List.of(Endpoint.of(name, port))).isEmpty());
        assertFails(uri, name + " does not resolve");
        redis.cli(server, "client", "kill", "type", "normal");

        registry.renew(lease);
    }

    @Test
    void eachSpellingWorksPastDeadAddresses() {
        Server server = start(RedisServers.builder().overIpv6().standalone());

        spellings(nameOf(server)).forEach(host -> assertWorks("redis://" + host + ":" + port));
        List.of("[::1]", "[0:0:0:0:0:0:0:1]", "[::ffff:127.0.0.1]", "LocalHost.")
                .forEach(host -> assertWorks("redis://" + host + ":" + server.port()));
    }

    @Test
    @Tag("long")
    void withTlsEachSpellingIsCheckedAsTheNameAndNotAsItsAddress() {
        Certificates authority = closing(new Certificates());
        List<String> names = List.of(Names.create("redis", "127.0.0.2", "127.0.0.1"), Names.create("the_redis", "::1"));
        Server server = start(RedisServers.builder()
                .overIpv6()
                .tls(authority.issue(names.getFirst(), names.getLast(), "::1"))
                .standalone());
        String rest = ":" + server.port() + "?" + authority.issue().parameters();

        names.forEach(name -> spellings(name).forEach(host -> assertWorks("redis://" + host + rest)));
        assertWorks("redis://[0:0:0:0:0:0:0:1]" + rest);

        for (String label : List.of("other", "the_other")) {
            String other = Names.create(label, "::1");
            assertFails("redis://" + other + rest, other);
        }
    }

    @Test
    @Tag("long")
    void sentinelsAreFoundPastDeadAddressesAndWhenTheirNameMoves() {
        start(RedisServers.withSentinels());
        String name = nameOf(redis.sentinels().getFirst());
        String rest = ":" + port + "/" + RedisServers.MASTER;
        spellings(name).forEach(host -> assertWorks("redis+sentinel://" + host + rest));
        Registry registry = open("redis+sentinel://" + name + rest);
        Lease lease = registry.register("s", A, TTL);

        redis.sentinels().getFirst().kill();
        proxy("127.0.0.5", redis.sentinels().getLast());
        Names.set(name, "127.0.0.5");
        redis.cli(redis.servers().getFirst(), "client", "kill", "type", "normal");

        await().ignoreExceptions().untilAsserted(() -> registry.renew(lease));
    }

    private void assertServesEveryShard(String uri) {
        Registry registry = open(uri);
        IntStream.range(0, 30).forEach(i -> registry.register("s" + i, A, TTL));
        assertThat(registry.services()).hasSize(30);
    }

    @Test
    @Tag("long")
    void aClusterThatAnnouncesIpv6AddressesIsFoundPastDeadOnes() {
        Server seed = start(RedisServers.builder().overIpv6().cluster(0));
        assertThat(redis.cli(seed, "cluster", "nodes")).contains(" ::1:").doesNotContain("127.0.0.1");

        assertServesEveryShard("redis+cluster://" + spellings(nameOf(seed)).getLast() + ":" + port);
        assertServesEveryShard("redis+cluster://[0::1]:" + seed.port());
    }

    @Test
    @Tag("long")
    void aClusterOverTlsIsReachedByTheNameThatItsNodesAnnounce() {
        Certificates authority = closing(new Certificates());
        String announced = Names.create("node", "127.0.0.2", "127.0.0.3", "127.0.0.1");
        String name = Names.create("the_cluster", "127.0.0.2", "127.0.0.1");
        Server seed = start(RedisServers.builder()
                .tls(authority.issue(announced, name))
                .cluster(0, "cluster-announce-hostname " + announced, "cluster-preferred-endpoint-type hostname"));
        redis.servers()
                .forEach(server -> await().until(() ->
                        redis.cli(server, "cluster", "nodes").lines().allMatch(node -> node.contains(announced))));

        assertServesEveryShard("redis+cluster://" + spellings(name).getLast() + ":" + seed.port() + "?"
                + authority.issue().parameters());
    }
}
