package dev.muster.tests.backends;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Hold;
import dev.muster.discovery.Lease;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.Registry;
import dev.muster.discovery.Update;
import dev.muster.discovery.View;
import dev.muster.discovery.redis.RedisRegistries;
import dev.muster.discovery.redis.internal.Redis;
import dev.muster.discovery.redis.internal.RedisBackend;
import dev.muster.discovery.redis.internal.Standalone;
import dev.muster.discovery.testkit.Conformance;
import dev.muster.tests.servers.Certificates;
import dev.muster.tests.servers.Ports;
import dev.muster.tests.servers.RedisServers;
import dev.muster.tests.servers.ReverseProxy;
import dev.muster.tests.servers.Server;
import io.lettuce.core.RedisClient;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RedisBackendTest extends BackendFixture {
    private final RedisServers.Builder servers = RedisServers.builder();
    private RedisServers redis;
    private Server server;

    private String startRedis(String... settings) {
        redis = closing(servers.standalone(settings));
        server = redis.servers().getFirst();
        return "redis://" + server.address();
    }

    @Test
    void passesTheConformanceCheckWithNoScanAndLeavesOnlyAKeyThatExpires() throws Exception {
        Conformance.of(open(startRedis())).check();

        assertThat(redis.cli(server, "info", "commandstats"))
                .contains("cmdstat_evalsha")
                .doesNotContain("cmdstat_scan", "cmdstat_keys");
        assertThat(redis.cli(server, "info", "keyspace")).contains("keys=1,expires=1");
    }

    @Test
    @Tag("long")
    void valkeyPassesTheConformanceCheckAndItsRefusalsAreUnderstood() throws Exception {
        servers.product("valkey");
        Registry registry = open(startRedis("user app on >hunter2 ~other:* +@all"));
        assertThat(redis.cli(server, "info", "server")).contains("valkey_version");

        Conformance.of(registry).check();

        assertFails("redis://app:hunter3@" + server.address(), "WRONGPASS");
        assertFails("redis://app:hunter2@" + server.address(), "NOPERM");
        registry.register("s", A, Duration.ofSeconds(1));
        redis.cli(server, "config", "set", "min-replicas-to-write", 1);
        await().untilAsserted(
                        () -> assertThatThrownBy(() -> registry.resolve("s")).hasMessageContaining("NOREPLICAS"));
    }

    @Test
    @Tag("long")
    void aQuietSubscriptionOutlastsAProxysIdleTimeoutAndAQuietConnectionIsReplacedUnnoticed() throws Exception {
        startRedis();
        ReverseProxy haproxy = closing(ReverseProxy.start(
                ReverseProxy.Kind.HAPROXY_TCP, "timeout client 3s\ntimeout server 3s", List.of(server.port())));
        Registry registry = open("redis://127.0.0.1:" + haproxy.port(0) + "?poll=1h");
        View view = follow(registry);
        Supplier<String> subscriber =
                () -> redis.cli(server, "client", "list", "type", "pubsub").split(" ", 2)[0];
        String first = await().until(subscriber::get, id -> id.startsWith("id="));

        await().until(() -> !redis.cli(server, "client", "list").contains("cmd=eval"));

        stays(Duration.ofSeconds(1), () -> subscriber.get().equals(first));
        registry.register("s", A, TTL);
        awaitCurrent(view, A);
        assertThat(errors).isEmpty();
    }

    @Test
    void aServerThatRepeatsTheLoginItDoesNotKnowShowsNoPassword() {
        startRedis("rename-command AUTH \"\"", "rename-command HELLO \"\"");

        assertFails("redis://:hunter2@" + server.address(), "unknown command 'AUTH'");
    }

    @Test
    void aHintBringsAChangeWithNoPollAlsoAfterItsConnectionIsKilled() throws Exception {
        Registry registry = open(startRedis() + "?poll=1h");
        View view = follow(registry);
        await().until(() -> redis.cli(server, "pubsub", "channels").equals("muster:{s}"));

        registry.register("s", A, TTL);
        awaitCurrent(view, A);
        redis.cli(server, "client", "kill", "type", "pubsub");
        redis.cli(server, "script", "flush");
        registry.register("s", B, TTL);
        awaitCurrent(view, A, B);

        view.close();
        await().until(() -> redis.cli(server, "pubsub", "channels").isBlank());
    }

    @Test
    void theFirstFormatOpensAndAnUnreadableEntryHidesNoOther() throws Exception {
        RedisClient client = closing(RedisClient.create(startRedis()));
        Supplier<String> log = captureLog();
        Registry registry = RedisRegistries.over(client, "apps:");
        fixture("redis-service-v1.txt")
                .lines()
                .map(line -> line.split(" ", 2))
                .forEach(field -> redis.cli(server, "hset", "apps:{s}", field[0], field[1]));
        redis.cli(server, "hset", "apps:{s}", "e:torn", "{", "l:torn", "32503680000000 t", "e:bare", A.toJson());
        redis.cli(server, "hset", "apps:{s}", "later", "1", "z:later", "1");
        redis.cli(server, "hset", "apps:{newer}", "format", "2");

        assertThat(registry.resolve("s")).isEqualTo(Update.of("5f2a", 41, List.of(STORED)));
        assertThat(log.get()).contains("\"torn\" of s is unreadable", "\"bare\" of s is unreadable");
        registry.renew(Lease.of("s", STORED, TTL, "0c9e5f0a-6f0b-4b55-8a3e-3d1f6f6f0a11"));
        assertThatThrownBy(() -> registry.register("newer", A, TTL)).hasMessageContaining("format");
        assertThatThrownBy(() -> registry.resolve("newer")).hasMessageContaining("format");
        try (RedisBackend backend =
                new RedisBackend(new Redis(new Standalone(client, () -> {}), "Redis", PATIENCE), "apps:", TTL)) {
            Lease ended = Lease.of("s", B, TTL, "7b1d0c44-52b3-4a0e-9d0e-5b6f0a1c2d3e");
            assertThat(backend.put(ended, false)).isFalse();
        }

        registry.register("t", STORED, TTL);
        registry.close();
        assertThat(fixture("redis-service-v1.txt"))
                .contains("e:web-1 " + closing(client.connect()).sync().hget("apps:{t}", "e:web-1"));
    }

    @Test
    void aFlushStartsAGraceAndDeadEntriesDoNotPileUp() throws Exception {
        Registry registry = open(startRedis());
        registry.register("s", A, TTL);
        View view = follow(registry);
        IntStream.range(0, 50).forEach(i -> registry.register("churn", A.withId("dead" + i), Duration.ofMillis(1)));
        Lease live = registry.register("churn", A, TTL);
        await().until(() -> {
            registry.renew(live);
            return redis.cli(server, "hlen", "muster:{churn}").equals("6");
        });
        assertThat(registry.services()).containsExactly("churn", "s");

        redis.cli(server, "flushall");

        await().until(() -> view.status() == View.Status.STALE);
        assertThat(view.endpoints()).containsExactly(A);
    }

    @Test
    void aRedisThatRefusesRenewalsIsAnErrorAndNoEmptyList() throws Exception {
        Registry registry = open(startRedis());
        closing(Hold.builder(registry, "s", A)
                .ttl(Duration.ofSeconds(2))
                .withdrawalDelay(Duration.ZERO)
                .start());
        View view = follow(registry);

        redis.cli(server, "config", "set", "min-replicas-to-write", 1);

        await().until(() -> !errors.isEmpty());
        assertThat(errors.getFirst()).hasMessageContaining("NOREPLICAS");
        assertThat(view.endpoints()).containsExactly(A);
        redis.cli(server, "config", "set", "min-replicas-to-write", 0);
    }

    @Test
    @Tag("long")
    void aPauseInWhichLeasesLapseStartsAGraceThoughItIsShorterThanTheViewsTtl() throws Exception {
        Registry registry = open(startRedis());
        registry.register("s", A, Duration.ofSeconds(6));
        View view = closing(View.builder(registry, "s").ttl(Duration.ofHours(1)).follow())
                .awaitLoaded(PATIENCE);
        String generation = view.current().generation();

        server.signal("STOP");
        stays(Duration.ofSeconds(7), () -> view.endpoints().size() == 1);
        server.signal("CONT");

        await().until(() -> !view.current().generation().equals(generation));
        assertThat(registry.resolve("s").endpoints()).isEmpty();
        assertThat(view.endpoints()).containsExactly(A);
    }

    @Test
    void aclUsersAndTlsWorkAReaderNeedsNoWriteAndMistakesAreNamed(@TempDir Path folder) throws Exception {
        Certificates authority = closing(new Certificates());
        Certificates.Issued own = authority.issue("127.0.0.1");
        int port = Ports.free();
        startRedis(
                "tls-port " + port,
                "tls-cert-file " + own.cert(),
                "tls-key-file " + own.key(),
                "tls-ca-cert-file " + own.ca(),
                "requirepass hunter1",
                "user app on >hunter2 ~muster:* resetchannels +@all",
                "user reader on >hunter2 ~muster:* &muster:* +@connection +@read +@scripting +@pubsub +time");
        String where = "@127.0.0.1:" + port + "/3?" + authority.issue().parameters();
        View view = follow(open("redis://reader" + where + "&password_file="
                + Files.writeString(folder.resolve("password"), "hunter2\n")));

        open("redis://app:hunter2" + where).register("s", A, TTL);
        open("redis://:hunter1" + where).register("s", B, TTL);

        awaitCurrent(view, A, B);
        assertFails("redis://app:hunter3" + where, "WRONGPASS");
        assertFails("redis://" + server.address(), "NOAUTH");
        assertFails("redis://reader:hunter2" + where, "hset");
        assertFails("redis://app:hunter2@127.0.0.1:" + port + "?tls=true", "certification path");
        assertFails("redis://app:hunter2@localhost:" + port + "?" + own.parameters(), "localhost");
        assertFails("redis://app:hunter2@127.0.0.1:" + Ports.free(), "refused");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            redis://:hunter2@a,b                  | a Redis URI is
            redis+cluster://:hunter2@a/1          | a Redis URI is
            redis+sentinel://:hunter2@a           | a Redis URI is
            redis://:hunter2@a?prefix={x}         | the prefix "{x}"
            redis://hunter2@a                     | give one password
            redis://a?password=hunter2            | unknown parameter "password"
            redis://:hunter2@a?poll=1             | poll must be a time
            rediss://:hunter2@a                   | redis+sentinel
            consul://a,b                          | one agent
            consul://u:hunter2@a                  | token_file
            consul://a?reap_after=5s              | from 60s
            etcd://:hunter2@a                     | both a user and a password
            etcd://u:hun/ter2@a                   | looks like
            """)
    void aWrongUriOfAnyBackendIsOneErrorBeforeAnyConnection(String uri, String complaint) {
        assertThatThrownBy(() -> Registry.open(uri))
                .isInstanceOf(MalformedException.class)
                .hasMessageContaining(complaint)
                .hasMessageNotContaining("hun");
    }
}
