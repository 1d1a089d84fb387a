package dev.muster.tests.backends;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Lease;
import dev.muster.discovery.Registry;
import dev.muster.discovery.View;
import dev.muster.discovery.testkit.Conformance;
import dev.muster.hub.etcd.EtcdStores;
import dev.muster.tests.servers.EtcdCluster;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Behind the two proxies that come with etcd. */
@Tag("long")
class EtcdProxiesTest extends EtcdFixture {
    @BeforeEach
    void startEtcd() {
        etcd = closing(EtcdCluster.start(1, CHEAP_LOGINS));
    }

    @Test
    void theGatewayCarriesALoginARenewalAndAWatch() throws Exception {
        String gateway = etcd.addGateway().address();
        requireLogin();

        Registry registry = open("etcd://" + LOGIN + gateway);
        View view = follow(registry);
        registry.renew(registry.register("s", A, TTL));

        awaitCurrent(view, A);
    }

    @Test
    void theGrpcProxyPassesTheConformanceCheck() throws Exception {
        Conformance.of(open("etcd://" + etcd.addGrpcProxy().address())).check();
    }

    @Test
    void idleWatchesLastBehindTheGrpcProxyWhichAnswersNoProgressRequest() throws Exception {
        String proxy = "etcd://" + etcd.addGrpcProxy().address();
        Supplier<String> log = captureLog();
        Registry registry = open(proxy);
        Registry byHub = hubOn(proxy + "/hub");
        hold(registry, A);
        List<View> views = List.of(follow(registry), follow(byHub));

        stays(Duration.ofSeconds(7), () -> views.stream().allMatch(view -> view.status() == View.Status.CURRENT));
        registry.register("s", B, TTL);
        byHub.register("s", B, TTL);

        awaitCurrent(views.get(0), A, B);
        awaitCurrent(views.get(1), B);
        assertThat(errors).isEmpty();
        assertThat(log.get()).doesNotContain("degraded");

        etcd.killAll();
        await().until(() -> views.getFirst().status() == View.Status.STALE);
    }

    /** The proxy opens its own watch again with the token that it was first given, and says nothing when that fails. */
    @Test
    void changesThatTheGrpcProxyDoesNotPassOnAreNoticed() throws Exception {
        String proxy = etcd.addGrpcProxy().address();
        requireLogin();
        Registry writer = open("etcd://" + LOGIN + etcd.hosts());
        writer.register("s", A, TTL);
        Lease removed = writer.register("s", B, TTL);
        View view = follow(open("etcd://" + LOGIN + proxy));

        etcd.changePassword("app", PASSWORD);
        etcd.killAll();
        etcd.startAll();
        await().ignoreExceptions().untilAsserted(() -> writer.deregister(removed));

        awaitCurrent(view, A);
    }

    @Test
    void aGrpcProxyThatCannotRenewForWantOfALoginIsNamedAtTheStart() {
        String proxy = etcd.addGrpcProxy().address();
        requireLogin();

        assertFails("etcd://" + LOGIN + proxy, "grpc-proxy");
        assertThatThrownBy(() -> EtcdStores.connect("etcd://" + LOGIN + proxy + "/muster/hub"))
                .hasMessageContaining("grpc-proxy");
        assertThat(etcd.ctl("get", "--prefix", "/muster/")).isEmpty();
    }
}
