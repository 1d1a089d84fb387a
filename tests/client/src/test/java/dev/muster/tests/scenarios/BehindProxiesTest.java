package dev.muster.tests.scenarios;

import static dev.muster.discovery.Withdrawal.Outcome.CONFIRMED;
import static dev.muster.discovery.Withdrawal.Outcome.UNCONFIRMED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Hold;
import dev.muster.discovery.Lease;
import dev.muster.discovery.Pick;
import dev.muster.discovery.RegistryException;
import dev.muster.discovery.View;
import dev.muster.discovery.Withdrawal;
import dev.muster.hub.client.HubClient;
import dev.muster.hub.server.spi.Continuity;
import dev.muster.tests.servers.ReverseProxy;
import dev.muster.tests.servers.ReverseProxy.Kind;
import dev.muster.tests.support.HubFixture;
import dev.muster.tests.support.Line;
import dev.muster.tests.support.Port;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** The hub behind nginx and HAProxy, which have their default settings unless a test says otherwise. */
class BehindProxiesTest extends HubFixture {
    private static final Endpoint A = Endpoint.parse("192.0.2.1:80").withId("a");

    private ReverseProxy proxy;
    private Port front;

    private void startBehind(Kind kind, String settings) {
        start();
        proxy = closing(ReverseProxy.start(kind, settings, List.of(open.number(), control.number())));
        front = new Port(proxy.port(0));
    }

    private HubClient throughProxy() {
        return closing(HubClient.connect("hub://127.0.0.1:" + proxy.port(0) + "?name=cart&control=" + proxy.port(1)));
    }

    private View follow() throws InterruptedException {
        return closing(View.follow(throughProxy(), "s")).awaitLoaded(PATIENCE);
    }

    private static Hold.Builder hold(HubClient client) {
        return Hold.builder(client, "s", A).withdrawalTimeout(PATIENCE).withdrawalDelay(Duration.ZERO);
    }

    private void awaitStatus(String field, String text) {
        await().until(() -> open.get("/v1/status").json().get(field).toString().contains(text));
    }

    @ParameterizedTest
    @EnumSource
    void aViewLoadsFollowsAndAcknowledges(Kind kind) throws Exception {
        startBehind(kind, "");
        View view = follow();
        Hold hold = hold(throughProxy()).start();
        await().until(() -> view.endpoints().equals(List.of(A)));
        Pick pick = view.pick();

        Future<Withdrawal> withdrawal = async(hold::withdraw);
        await().until(() -> view.endpoints().isEmpty());
        awaitStatus("withdrawals", "cart");
        assertThat(withdrawal).isNotDone();
        pick.close();

        assertThat(withdrawal.get().outcome()).isEqualTo(CONFIRMED);
    }

    @Test
    void aClientOfAProxyBeforeTheControlPortSendsEverythingThere() {
        start();
        proxy = closing(ReverseProxy.start(Kind.HAPROXY_HTTP, "", List.of(control.number())));
        HubClient provider = closing(HubClient.connect("hub://127.0.0.1:" + proxy.port(0)));
        Lease lease = provider.register("s", A, Duration.ofHours(1));

        proxy.stop();

        assertThatThrownBy(() -> provider.renew(lease)).hasMessageContaining(":" + proxy.port(0));
    }

    @Test
    void theDashboardLoadsUnderTheProxysNameWhichStillCannotPost() throws Exception {
        startBehind(Kind.NGINX_UPSTREAM_BLOCK, "");
        String page = " HTTP/1.1\r\nHost: hub.example\r\nOrigin: http://hub.example\r\nContent-Length: 0\r\n\r\n";

        for (String path : List.of("/", "/ui", "/v1/status")) {
            closing(new Line(front))
                    .send("GET " + path + " HTTP/1.1\r\nHost: hub.example\r\n\r\n")
                    .answer()
                    .is(200);
        }
        closing(new Line(front)).send("GET /ui/dashboard.js" + page).answer().is(200);
        closing(new Line(front)).send("POST /v1/watch" + page).answer().is(400).says("allowed_hosts");
    }

    @Test
    void aCacheKeepsNoAnswer() {
        startBehind(Kind.NGINX, "proxy_cache_path cache keys_zone=all:1m; proxy_cache all; proxy_cache_valid any 1h;");
        var peer = newOwner();
        front.get("/v1/peers/instance/" + peer.id()).is(404);
        front.get("/v1/services").isJson("{'services':[]}");

        peer.register("{'services':['s']}");

        front.get("/v1/peers/instance/" + peer.id()).is(200);
        front.get("/v1/services").isJson("{'services':['s']}");
    }

    @Test
    void haproxysOwnHttpCheckFollowsWhetherTheHubIsReady() {
        startBehind(Kind.HAPROXY_HTTP, "option httpchk\n timeout check 30s\n default-server inter 50ms");

        store.setContinuity(Continuity.DEGRADED);
        await().until(() -> front.get("/v1/health").status() == 503);

        store.setContinuity(Continuity.LIVE);
        await().until(() -> front.get("/v1/health").status() == 200);
    }

    @Tag("long")
    @ParameterizedTest
    @EnumSource(names = {"NGINX", "HAPROXY_HTTP"})
    void theProxysErrorPageIsAnOutageAndNeitherARefusalNorAnEmptyList(Kind kind) throws Exception {
        startBehind(kind, kind == Kind.NGINX ? "" : "retries 0\n default-server inter 1h");
        List<Hold.Status> statuses = new CopyOnWriteArrayList<>();
        HubClient provider = throughProxy();
        Hold hold = closing(hold(provider)
                .ttl(Duration.ofSeconds(1))
                .onStatus(statuses::add)
                .start());
        View view = follow();

        hub.close();
        await().until(() -> hold.status() == Hold.Status.LOST && view.status() == View.Status.STALE);

        assertThat(front.get("/v1/ready").text()).containsIgnoringCase("<html");
        assertThat(view.endpoints()).containsExactly(A);
        assertThatThrownBy(provider::services).isInstanceOfSatisfying(RegistryException.class, outage -> {
            assertThat(outage.isRefusal()).isFalse();
            assertThat(outage).hasMessageContaining("HTTP 50").hasMessageNotContaining("<");
        });
        startEmpty();
        await().until(() -> hold.status() == Hold.Status.LISTED && view.status() == View.Status.CURRENT);
        assertThat(statuses).doesNotContain(Hold.Status.REFUSED);
    }

    @Tag("long")
    @ParameterizedTest
    @CsvSource({"NGINX, proxy_read_timeout 1s;", "HAPROXY_HTTP, timeout server 1s", "HAPROXY_TCP, timeout server 1s"})
    void aWithdrawalOutlastsTheProxysTimeout(Kind kind, String timeout) throws Exception {
        set("keep_alive_ms", 300);
        startBehind(kind, timeout);
        Hold hold = hold(throughProxy()).start();
        Pick pick = follow().pick();

        Future<Withdrawal> withdrawal = async(hold::withdraw);
        stays(Duration.ofMillis(2500), () -> !withdrawal.isDone());
        pick.close();

        assertThat(withdrawal.get().outcome()).isEqualTo(CONFIRMED);
    }

    @Tag("long")
    @ParameterizedTest
    @EnumSource(names = {"NGINX", "HAPROXY_HTTP"})
    void aCallerWhoseConnectionTheProxyEndsIsNotTakenToHaveExited(Kind kind) throws Exception {
        startBehind(kind, "");
        Hold hold = hold(client()).start();
        View view = follow();

        proxy.stop();
        awaitStatus("watches", "0");
        pass(Duration.ofSeconds(6));
        Withdrawal result = hold.withdraw();

        assertThat(result.outcome()).isEqualTo(UNCONFIRMED);
        assertThat(result.waitingFor()).containsExactly("cart at 127.0.0.1");
        proxy.restart();
        await().until(() -> view.endpoints().isEmpty());
        assertThat(hold(client()).start().withdraw().outcome()).isEqualTo(CONFIRMED);
    }

    @Tag("long")
    @Test
    void aClientThatFollowsAllItMayStaysUnderNginxsLimitOnABody() throws Exception {
        startBehind(Kind.NGINX, "");
        proxy.stop();
        HubClient caller = throughProxy();
        List<View> views = IntStream.range(0, 4096)
                .mapToObj(i -> closing(View.builder(caller, "%0128d".formatted(i))
                        .onError(outage -> {})
                        .follow()))
                .toList();

        proxy.restart();

        await().until(() -> views.stream().allMatch(view -> view.status() == View.Status.CURRENT));
    }
}
