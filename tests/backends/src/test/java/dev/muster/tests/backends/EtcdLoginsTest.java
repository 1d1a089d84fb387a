package dev.muster.tests.backends;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Lease;
import dev.muster.discovery.Registry;
import dev.muster.discovery.View;
import dev.muster.tests.servers.EtcdCluster;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A token that etcd no longer takes is replaced, and nobody notices. */
class EtcdLoginsTest extends EtcdFixture {
    @TempDir
    Path folder;

    @Test
    @Tag("long")
    void holdsViewsAndAHubOutliveTheirJwts() throws Exception {
        etcd = closing(EtcdCluster.start(1, CHEAP_LOGINS, EtcdCluster.jwt(folder, "2s")));
        requireLogin();
        Supplier<String> log = captureLog();
        Registry byUri = open("etcd://" + LOGIN + etcd.hosts());
        Registry byClient = over(withLogin(jetcd(etcd.hosts())));
        Registry byHub = hubOn("etcd://" + LOGIN + etcd.hosts() + "/muster/hub");
        hold(byUri, A);
        hold(byClient, B);
        List<View> views = List.of(follow(byUri), follow(byClient), follow(byHub));

        stays(Duration.ofSeconds(8), () -> views.stream().allMatch(view -> view.status() == View.Status.CURRENT));
        byUri.register("s", C, TTL);
        byHub.register("s", C, TTL);

        awaitCurrent(views.get(0), A, B, C);
        awaitCurrent(views.get(1), A, B, C);
        awaitCurrent(views.get(2), C);
        assertThat(errors).isEmpty();
        assertThat(log.get()).doesNotContain("degraded", PASSWORD);
    }

    @Test
    void aChangeOfRolesThatOutdatesEveryJwtFailsNothing() throws Exception {
        etcd = closing(EtcdCluster.start(1, CHEAP_LOGINS, EtcdCluster.jwt(folder, "5m")));
        assertNothingNotices(this::changeRoles);
    }

    @Test
    @Tag("long")
    void alsoOnTheOldestEtcdWhichWordsThatInAWayThatJetcdIgnores() throws Exception {
        etcd = closing(EtcdCluster.startOldest(CHEAP_LOGINS, EtcdCluster.jwt(folder, "5m")));
        assertNothingNotices(this::changeRoles);
    }

    @Test
    @Tag("long")
    void theEndOfEverySimpleTokenFailsNothing() throws Exception {
        etcd = closing(EtcdCluster.start(1, CHEAP_LOGINS));
        assertNothingNotices(() -> etcd.changePassword("app", PASSWORD));
    }

    private void changeRoles() {
        etcd.ctl("role", "add", "role" + System.nanoTime());
    }

    /** A renewal, a write and a new watch are each the first to meet an ended token. */
    private void assertNothingNotices(Runnable endTokens) throws Exception {
        requireLogin();
        Supplier<String> log = captureLog();
        List<Registry> registries = List.of(
                open("etcd://" + LOGIN + etcd.hosts() + "/muster/uri"),
                over(withLogin(jetcd(etcd.hosts())).retryMaxAttempts(0)),
                hubOn("etcd://" + LOGIN + etcd.hosts() + "/muster/hub"));
        List<View> views = new ArrayList<>();
        List<Lease> leases = new ArrayList<>();
        for (Registry registry : registries) {
            leases.add(registry.register("s", A, TTL));
            views.add(follow(registry));
        }

        endTokens.run();
        for (int i = 0; i < registries.size(); i++) {
            registries.get(i).renew(leases.get(i));
        }
        endTokens.run();
        registries.forEach(registry -> registry.register("s", B, TTL));
        endTokens.run();
        for (Registry registry : registries) {
            views.add(follow(registry));
        }

        views.forEach(view -> awaitCurrent(view, A, B));
        assertThat(errors).isEmpty();
        assertThat(log.get()).doesNotContain("degraded", PASSWORD);
    }

    @Test
    @Tag("long")
    void anApplicationsClientRenewsAfterARestartHasEndedItsToken() {
        etcd = closing(EtcdCluster.start(1, CHEAP_LOGINS));
        requireLogin();
        Registry registry = over(withLogin(jetcd(etcd.hosts())));
        Lease lease = registry.register("s", A, TTL);

        etcd.changePassword("app", PASSWORD);
        etcd.killAll();
        etcd.startAll();

        await().ignoreExceptions().untilAsserted(() -> registry.renew(lease));
        assertThat(registry.resolve("s").endpoints()).containsExactly(A);
    }

    @Test
    @Tag("long")
    void manyRenewalsThatMeetAnEndedTokenTogetherAllSucceed() throws Exception {
        etcd = closing(EtcdCluster.start(1));
        requireLogin();
        Registry registry = open("etcd://" + LOGIN + etcd.hosts());
        List<Lease> leases = IntStream.range(0, 200)
                .mapToObj(i -> registry.register("s", A.withId("e" + i), TTL))
                .toList();

        etcd.changePassword("app", PASSWORD);

        List<Future<Lease>> renewals = leases.stream()
                .map(lease -> async(() -> {
                    registry.renew(lease);
                    return lease;
                }))
                .toList();
        assertThat(renewals).allSatisfy(renewal -> assertThat(renewal).succeedsWithin(PATIENCE));
    }
}
