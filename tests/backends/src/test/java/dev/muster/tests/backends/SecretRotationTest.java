package dev.muster.tests.backends;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Hold;
import dev.muster.discovery.Lease;
import dev.muster.discovery.Registry;
import dev.muster.discovery.View;
import dev.muster.hub.client.HubClient;
import dev.muster.tests.servers.ConsulAgents;
import dev.muster.tests.servers.EtcdCluster;
import dev.muster.tests.servers.RedisServers;
import dev.muster.tests.servers.Server;
import dev.muster.tests.support.Answer;
import dev.muster.tests.support.SecretFile;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each backend's token or password is changed, on a real server and in the file of a running client. */
class SecretRotationTest extends BackendFixture {
    private static final String OLD = "hunter-old";
    private static final String NEW = "hunter-new";

    @TempDir
    Path folder;

    private SecretFile file;
    private Supplier<String> log;

    @BeforeEach
    void writeTheOldSecret() throws IOException {
        file = SecretFile.of(folder, "secret", OLD + "\n");
        log = captureLog();
    }

    @AfterEach
    void noSecretWasShown() {
        assertThat(log.get() + errors).doesNotContain("hunter", "*".repeat(OLD.length()));
    }

    /** The server drops the old secret first, so the provider is refused until its lease has lapsed. */
    private void assertRecovers(String uri, Runnable acceptOnlyTheNew, String newSecret) throws Exception {
        Registry registry = open(uri);
        Hold hold = closing(Hold.builder(registry, "s", A)
                .ttl(Duration.ofSeconds(2))
                .withdrawalDelay(Duration.ZERO)
                .onError(errors::add)
                .start());
        View view = follow(registry);
        awaitCurrent(view, A);

        acceptOnlyTheNew.run();
        await().until(() -> hold.status() == Hold.Status.REFUSED);
        file.replace(newSecret);

        await().until(() -> hold.status() == Hold.Status.LISTED);
        registry.register("s", B, TTL);
        awaitCurrent(view, A, B);
        hold.close();
        await().untilAsserted(
                        () -> assertThat(registry.resolve("s").endpoints()).containsExactly(B));
    }

    private EtcdCluster startEtcd() {
        EtcdCluster etcd =
                closing(EtcdCluster.start(1, "--heartbeat-interval=20", "--election-timeout=200", "--bcrypt-cost=4"));
        etcd.requireLogin("app", OLD, "/muster/");
        return etcd;
    }

    @Test
    @Tag("long")
    void etcd() throws Exception {
        EtcdCluster etcd = startEtcd();

        assertRecovers(
                "etcd://app@" + etcd.hosts() + "?password_file=" + file, () -> etcd.changePassword("app", NEW), NEW);
    }

    @Test
    void etcdFailsNoCallIfTheFileChangesFirstAndRecoversIfItChangesLast() throws Exception {
        EtcdCluster etcd = startEtcd();
        Registry registry = open("etcd://app@" + etcd.hosts() + "?password_file=" + file);
        View view = follow(registry);

        file.replace(NEW);
        stays(Duration.ofMillis(700), () -> registry.resolve("s").endpoints().isEmpty());
        etcd.changePassword("app", NEW);
        registry.register("s", A, TTL);
        awaitCurrent(view, A);

        etcd.changePassword("app", "hunter-newest");
        assertThatThrownBy(() -> registry.resolve("s")).hasMessageContaining("authentication failed");
        file.replace("hunter-newest");
        await().ignoreExceptions().until(() -> registry.register("s", B, TTL) != null);
        awaitCurrent(view, A, B);
    }

    @Test
    @Tag("long")
    void aHubKeepsItsEtcdStore() throws Exception {
        EtcdCluster etcd = startEtcd();
        set("store", "etcd://app@" + etcd.hosts() + "/muster/hub?password_file=" + file);
        startEmpty();
        closing(hub);
        HubClient client = client();
        client.register("s", A, TTL);
        View view = follow(client);

        etcd.changePassword("app", NEW);
        var unused = async(() -> client.register("s", B, TTL));
        await().until(() -> log.get().contains("authentication failed"));
        file.replace(NEW);

        await().ignoreExceptions().until(() -> client.register("s", B, TTL) != null);
        awaitCurrent(view, A, B);
    }

    /** Redis leaves a connection logged in when its password goes, so those of the user are closed. */
    private static void setPassword(RedisServers redis, List<Server> servers, String user, String password) {
        for (Server server : servers) {
            redis.cli(server, "acl", "setuser", user, "on", "resetpass", ">" + password, "~*", "&*", "+@all");
            redis.cli(server, "client", "kill", "user", user);
        }
    }

    private void assertRedisRecovers(RedisServers redis, String uri) throws Exception {
        setPassword(redis, redis.servers(), "app", OLD);
        assertRecovers(uri + "password_file=" + file, () -> setPassword(redis, redis.servers(), "app", NEW), NEW);
    }

    @Test
    void redisWhoseHintsComeBackToo() throws Exception {
        RedisServers redis = closing(RedisServers.standalone());

        assertRedisRecovers(redis, "redis://app@" + redis.servers().getFirst().address() + "?poll=1h&");
    }

    @Test
    @Tag("long")
    void aRedisCluster() throws Exception {
        RedisServers redis = closing(RedisServers.cluster(0));

        assertRedisRecovers(
                redis, "redis+cluster://app@" + redis.servers().getFirst().address() + "?");
    }

    @Test
    @Tag("long")
    void redisAndItsSentinel() throws Exception {
        RedisServers redis = closing(RedisServers.withSentinels());
        Server sentinel = redis.sentinels().getFirst();
        setPassword(redis, redis.servers(), "app", OLD);
        redis.cli(sentinel, "acl", "setuser", "admin", "on", ">admin", "&*", "+@all");
        redis.cli(sentinel, "acl", "setuser", "default", "resetpass", ">" + OLD);

        assertRecovers(
                "redis+sentinel://app@%s/%s?password_file=%s&sentinel_password_file=%s"
                        .formatted(sentinel.address(), RedisServers.MASTER, file, file),
                () -> {
                    List<String> admin = List.of("--no-auth-warning", "--user", "admin", "--pass", "admin");
                    redis.cli(sentinel, admin, "acl", "setuser", "default", "resetpass", ">" + NEW);
                    redis.cli(sentinel, admin, "client", "kill", "user", "default");
                    setPassword(redis, redis.servers(), "app", NEW);
                },
                NEW);
    }

    /** An agent with two tokens of equal rights, of which the file holds the old. */
    private record Consul(ConsulAgents agents, String uri, String oldAccessor, String newToken) {
        void deleteOldToken() {
            agents.cli("acl", "token", "delete", "-token=root", "-id", oldAccessor);
        }
    }

    private Consul startConsul() throws IOException {
        ConsulAgents agents = closing(ConsulAgents.startWithAcls("root"));
        agents.put(
                "/v1/acl/policy",
                "{'Name':'app','Rules':'service \\'s\\' { policy = \\'write\\' } node_prefix \\'\\' { policy = \\'read\\' }'}");
        var old = Answer.parse(agents.put("/v1/acl/token", "{'Policies':[{'Name':'app'}]}"));
        var next = Answer.parse(agents.put("/v1/acl/token", "{'Policies':[{'Name':'app'}]}"));
        file.replace(old.get("SecretID").asString());
        return new Consul(
                agents,
                "consul://" + agents.agents().getFirst().address() + "?token_file=" + file,
                old.get("AccessorID").asString(),
                next.get("SecretID").asString());
    }

    @Test
    @Tag("long")
    void consul() throws Exception {
        Consul consul = startConsul();

        assertRecovers(consul.uri(), consul::deleteOldToken, consul.newToken());
    }

    @Test
    @Tag("long")
    void consulsServersStillHearOfALapseAndARemovalOnceTheRegisteringTokenIsDeleted() throws Exception {
        Consul consul = startConsul();
        Registry registry = open(consul.uri());
        Lease lapsing = registry.register("s", A, Duration.ofSeconds(3));
        Lease removed = registry.register("s", B, TTL);
        registry.register("s", C, TTL);
        View view = follow(registry);
        awaitCurrent(view, A, B, C);

        file.replace(consul.newToken());
        await().until(() -> {
            registry.renew(lapsing);
            return log.get().contains("Reloaded");
        });
        registry.renew(lapsing);
        consul.deleteOldToken();
        registry.deregister(removed);

        await().untilAsserted(
                        () -> assertThat(registry.resolve("s").endpoints()).containsExactly(C));
    }
}
