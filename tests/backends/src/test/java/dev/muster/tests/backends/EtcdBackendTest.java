package dev.muster.tests.backends;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Hold;
import dev.muster.discovery.Lease;
import dev.muster.discovery.Registry;
import dev.muster.discovery.RegistryException;
import dev.muster.discovery.Update;
import dev.muster.discovery.View;
import dev.muster.discovery.etcd.EtcdRegistries;
import dev.muster.discovery.testkit.Conformance;
import dev.muster.tests.servers.Certificates;
import dev.muster.tests.servers.EtcdCluster;
import dev.muster.tests.servers.FaultProxy;
import dev.muster.tests.servers.Server;
import io.etcd.jetcd.ByteSequence;
import io.etcd.jetcd.Client;
import java.time.Duration;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class EtcdBackendTest extends BackendFixture {
    private EtcdCluster etcd;

    private String start(int members) {
        etcd = closing(EtcdCluster.start(members));
        return "etcd://" + etcd.hosts();
    }

    @Test
    void passesTheConformanceCheckAndLeavesNothing() throws Exception {
        Conformance.of(open(start(1))).check();

        assertThat(etcd.ctl("get", "--prefix", "")).isEmpty();
    }

    @Test
    @Tag("long")
    void alsoOnTheOldestEtcd() throws Exception {
        Conformance.of(open("etcd://" + closing(EtcdCluster.startOldest()).hosts()))
                .check();
    }

    @Test
    @Tag("long")
    void alsoOnThreeMembersWithEachKilledInTurn() throws Exception {
        Registry registry = open(start(3));
        for (Server member : etcd.members()) {
            member.kill();
            await().ignoreExceptions().until(() -> etcd.leader() != null);
            Conformance.of(registry).check();
            etcd.startAll();
        }
    }

    @Test
    void valuesFollowTheNamingConventionAndAnUnreadableOneHidesNoOther() throws Exception {
        start(1);
        Supplier<String> log = captureLog();
        Client client = closing(Client.builder().target("ip:///" + etcd.hosts()).build());
        Registry registry = EtcdRegistries.over(client, "/apps");
        etcd.ctl("put", "/apps/s/web-1", fixture("etcd-entry-v1.json"));
        etcd.ctl("put", "/apps/s/go", "{\"Op\":0,\"Addr\":\"192.0.2.1:80\",\"Metadata\":{\"n\":1},\"Later\":1}");
        etcd.ctl("put", "/apps/s/torn", "{\"Addr\":");

        assertThat(follow(registry).endpoints()).containsExactly(A.withId("go").withMetadata("n", "1"), STORED);
        assertThat(registry.services()).containsExactly("s");
        assertThat(log.get()).containsOnlyOnce("\"torn\" of s is unreadable");

        assertThat(registry.register("t", STORED, Duration.ofMillis(2001)).ttl())
                .hasSeconds(3);
        assertThat(registry.register("u", STORED, Duration.ofMillis(1)).ttl()).hasSeconds(2);
        registry.close();
        assertThat(client.getKVClient()
                        .get(ByteSequence.from("/apps/t/web-1", UTF_8))
                        .get()
                        .getKvs()
                        .getFirst()
                        .getValue()
                        .toString(UTF_8))
                .isEqualTo(fixture("etcd-entry-v1.json"));
    }

    @Test
    @Tag("long")
    void tlsAndALoginWorkAfterTheLoginHasLapsedAndMistakesAreNamed() throws Exception {
        Certificates authority = closing(new Certificates());
        etcd = closing(EtcdCluster.startWithTls(authority.issue("127.0.0.1")));
        etcd.requireLogin("app", "hunter2", "/muster/");
        String where = "@" + etcd.hosts() + "?" + authority.issue().parameters();
        Registry registry = open("etcd://app:hunter2" + where);
        View view = follow(registry);

        // Changing a password ends its logins.
        etcd.ctl("user", "delete", "app");
        etcd.ctl("user", "add", "app:hunter2");
        etcd.ctl("user", "grant-role", "app", "app");
        registry.register("s", A, TTL);

        awaitCurrent(view, A);
        assertFails("etcd://app:hunter3" + where, "authentication failed");
        assertFails("etcd://app:hunter2@" + etcd.hosts() + "?tls=true", "TLS with etcd");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aWatcherThatMissedCompactedChangesCatchesUpAndKeepsWhatStayed(boolean exactlyAtTheDelete) throws Exception {
        Registry writer = open(start(1));
        Lease removed = writer.register("s", A, TTL);
        writer.register("s", B, TTL);
        FaultProxy proxy = closing(new FaultProxy(etcd.members().getFirst().port()));
        View view = follow(open("etcd://127.0.0.1:" + proxy.port()));

        proxy.refuse(true);
        await().until(() -> view.status() == View.Status.STALE);
        writer.register("s", C, TTL);
        writer.deregister(removed);
        if (!exactlyAtTheDelete) {
            etcd.ctl("put", "elsewhere", "");
        }
        etcd.compact();
        proxy.refuse(false);

        awaitCurrent(view, B, C);
        assertAlwaysShown(B);
    }

    @Test
    @Tag("long")
    void aViewConvergesAfterTheLeaderTheQuorumAndItsOwnMemberAreLost() throws Exception {
        Registry writer = open(start(3));
        Server own = etcd.members().getFirst();
        closing(Hold.builder(writer, "s", A)
                .ttl(TTL)
                .withdrawalDelay(Duration.ZERO)
                .start());
        View view = follow(open("etcd://" + etcd.hosts()));

        etcd.isolate(own);
        registerOnceItWorks(writer, B);
        awaitCurrent(view, A, B);
        assertThat(etcd.keysKnownTo(own)).as("the member really is cut off").doesNotContain("/s/b");
        etcd.heal();

        etcd.startAll();
        etcd.leader().kill();
        registerOnceItWorks(writer, C);
        awaitCurrent(view, A, B, C);

        etcd.leader().kill();
        await().until(() -> view.status() == View.Status.STALE);
        etcd.startAll();
        registerOnceItWorks(writer, A.withId("d"));
        awaitCurrent(view, A, B, C, A.withId("d"));
        assertAlwaysShown(A);
    }

    private static void registerOnceItWorks(Registry registry, Endpoint endpoint) {
        await().ignoreExceptionsInstanceOf(RegistryException.class)
                .until(() -> registry.register("s", endpoint, TTL) != null);
    }

    @Test
    void afterARestoreClientsReadAgainAndNoRevisionFalls() throws Exception {
        Registry registry = open(start(1));
        registry.register("s", A, TTL);
        etcd.snapshot();
        Hold later = closing(Hold.builder(open("etcd://" + etcd.hosts()), "s", B)
                .ttl(TTL)
                .clock(nanos::get)
                .withdrawalDelay(Duration.ZERO)
                .start());
        IntStream.range(0, 20).forEach(i -> registry.register("other", A, TTL));
        View view = follow(registry);
        Update before = registry.resolve("s");

        etcd.restoreSnapshot();
        registerOnceItWorks(registry, C);

        await().until(() -> view.endpoints().contains(C));
        assertThat(view.status()).isEqualTo(View.Status.STALE);
        assertThat(registry.resolve("s").revision()).isGreaterThan(before.revision());
        pass(Lease.renewAfter(TTL));
        withinASecondOf(nanos, () -> view.status() == View.Status.CURRENT && later.status() == Hold.Status.LISTED);
        assertThat(registry.resolve("s").endpoints()).containsExactly(A, B, C);
        assertAlwaysShown(B);
    }
}
