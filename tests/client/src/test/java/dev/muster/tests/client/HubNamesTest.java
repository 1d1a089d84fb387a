package dev.muster.tests.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpServer;
import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Hold;
import dev.muster.discovery.Lease;
import dev.muster.discovery.RegistryException;
import dev.muster.discovery.View;
import dev.muster.discovery.Withdrawal;
import dev.muster.discovery.internal.security.Tls;
import dev.muster.hub.client.HubClient;
import dev.muster.tests.servers.Certificates;
import dev.muster.tests.servers.FaultProxy;
import dev.muster.tests.servers.Names;
import dev.muster.tests.support.HubFixture;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.net.http.HttpClient;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The hub is on 127.0.0.1, and proxies at its ports stand for it at the other loopback addresses. */
class HubNamesTest extends HubFixture {
    private static final Endpoint A = Endpoint.parse("192.0.2.1:80");
    private static final Endpoint B = Endpoint.parse("192.0.2.2:80");

    private Certificates authority;

    /** Returns the parameters that a URI needs. */
    private String startNamed(boolean tls, String... names) {
        set("insecure", true);
        if (tls) {
            authority = closing(new Certificates());
            Certificates.Issued issued = authority.issue(names);
            set(
                    "tls_cert_file",
                    issued.cert().toString(),
                    "tls_key_file",
                    issued.key().toString());
        }
        startEmpty();
        return tls ? "?ca_file=" + authority.ca() : "";
    }

    private Proxies proxiesAt(String address) {
        return new Proxies(
                closing(new FaultProxy(Names.loopback(address), open.number(), open.number())),
                closing(new FaultProxy(Names.loopback(address), control.number(), control.number())));
    }

    private HubClient.Builder at(String host, String parameters) {
        return HubClient.builder("hub://" + host + ":" + open.number() + parameters);
    }

    private void followsRegistersAndWithdraws(HubClient client) {
        View view = closing(View.follow(client, "api"));
        Hold hold = closing(Hold.builder(client, "api", A).start());
        await().until(() -> view.endpoints().equals(List.of(A)));
        assertThat(hold.withdraw().outcome()).isEqualTo(Withdrawal.Outcome.CONFIRMED);
    }

    @ParameterizedTest
    @CsvSource({
        "hub, '', false",
        "hub, '', true",
        "hub, ., false",
        "hub, ., true",
        "my_hub, '', false",
        "my_hub, ., true"
    })
    void aNameWorksInEachSpellingWhicheverOfItsAddressesIsUp(String label, String dot, boolean tls) {
        String only = Names.create(label, "127.0.0.1");
        String last = Names.create(label, "127.0.0.2", "::1", "127.0.0.1");
        String parameters = startNamed(tls, only, last);
        for (String name : List.of(only, last)) {
            try (HubClient client =
                    at(name.toUpperCase(Locale.ROOT) + dot, parameters).connect()) {
                followsRegistersAndWithdraws(client);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anIpv6AddressWorksInItsLongForm(boolean tls) {
        String parameters = startNamed(tls, "::1");
        proxiesAt("::1");
        followsRegistersAndWithdraws(closing(at("[0:0:0:0:0:0:0:1]", parameters).connect()));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aViewAndAHoldMoveOnWhenTheirAddressGoesDownOrIsReplaced(boolean tls) {
        String name = Names.create("hub", "127.0.0.2", "127.0.0.3");
        String parameters = startNamed(tls, name);
        Proxies first = proxiesAt("127.0.0.2");
        Proxies second = proxiesAt("127.0.0.3");
        HubClient client = closing(at(name, parameters).connect());
        View view = closing(View.follow(client, "api"));
        Hold hold = closing(Hold.builder(client, "api", A).start());
        await().until(() -> view.endpoints().equals(List.of(A)));
        assertThat(second.open().answerBytes()).isZero();

        first.refuse(true);
        await().ignoreExceptions().until(() -> client.register("api", B, Duration.ofMinutes(1)) != null);
        await().until(() -> view.endpoints().equals(List.of(A, B)));

        Names.set(name, "127.0.0.2", "127.0.0.1");
        second.refuse(true);
        hold.update(A.withWeight(7));
        await().until(() -> view.endpoints().equals(List.of(A.withWeight(7), B)));
    }

    @Tag("long")
    @Test
    void aFirstAddressThatSwallowsEverythingIsPassedOver() {
        String name = Names.create("hub", "127.0.0.2", "127.0.0.1");
        startNamed(false);
        proxiesAt("127.0.0.2").open().blackHole(true);
        HubClient.Builder impatient = at(name, "").timeout(Duration.ofSeconds(2));
        assertThat(closing(impatient.connect()).resolve("api").endpoints()).isEmpty();
        followsRegistersAndWithdraws(closing(impatient.connect()));
    }

    @Tag("long")
    @Test
    void aHoldWithNoViewLeavesAnAddressThatFallsSilent() {
        String name = Names.create("hub", "127.0.0.2", "127.0.0.3");
        startNamed(false);
        Proxies first = proxiesAt("127.0.0.2");
        Proxies second = proxiesAt("127.0.0.3");
        List<Hold.Status> statuses = new CopyOnWriteArrayList<>();
        closing(Hold.builder(closing(at(name, "").connect()), "api", A)
                .onStatus(statuses::add)
                .start());

        first.open().blackHole(true);
        first.control().blackHole(true);
        stays(Lease.DEFAULT_TTL.plusSeconds(1), () -> listedIds("api").equals(List.of(A.id())));
        assertThat(second.control().answerBytes()).isPositive();
        assertThat(statuses).containsExactly(Hold.Status.LISTED);
    }

    @Tag("long")
    @Test
    void aViewThatMetSilenceOpensNoStreamAtAnAddressThatIsSilentToo() throws Exception {
        String name = Names.create("hub", "127.0.0.2", "127.0.0.3");
        startNamed(false);
        Proxies live = proxiesAt("127.0.0.2");
        FaultProxy dead = proxiesAt("127.0.0.3").open();
        dead.trap("/v1/hub", FaultProxy.Fault.BLACK_HOLE);
        View view = closing(View.follow(closing(at(name, "").connect()), "api")).awaitLoaded(PATIENCE);

        live.open().blackHoleOpenConnections();
        plain("api", "\"host\":\"192.0.2.1\",\"port\":80,\"ttl_ms\":60000");
        await().until(() -> view.endpoints().equals(List.of(A)));
        assertThat(dead.swallowedRequests()).isOne();
        assertThat(dead.answerBytes()).isZero();
    }

    @Tag("long")
    @Test
    void aClientKeepsToItsAddressWhileDnsReordersOrFailsAndLeavesItWhenDnsDropsIt() throws Exception {
        String name = Names.create("hub", "127.0.0.2", "127.0.0.3");
        startNamed(false);
        proxiesAt("127.0.0.2");
        FaultProxy second = proxiesAt("127.0.0.3").open();
        HubClient client = closing(at(name, "").connect());
        client.services();

        Names.set(name, "127.0.0.3", "127.0.0.2");
        await().until(() ->
                client.services().isEmpty() && InetAddress.getAllByName(name)[0].equals(Names.loopback("127.0.0.3")));
        client.services();
        Names.set(name);
        await().untilAsserted(() ->
                assertThatThrownBy(() -> InetAddress.getAllByName(name)).isInstanceOf(UnknownHostException.class));
        client.services();
        assertThat(second.answerBytes()).isZero();

        Names.set(name, "127.0.0.3");
        await().until(() -> client.services().isEmpty() && second.answerBytes() > 0);
    }

    @Test
    void anApplicationsOwnClientOrContextReachesEveryAddress() {
        String name = Names.create("hub", "127.0.0.2", "127.0.0.1");
        startNamed(true, name);
        Tls trust = Tls.fromFiles(authority.ca(), null, null);
        HttpClient shared = HttpClient.newBuilder().sslContext(trust.context()).build();
        closing(shared::shutdownNow);
        followsRegistersAndWithdraws(
                closing(at(name, "?tls=true").httpClient(shared).connect()));
        followsRegistersAndWithdraws(closing(at(name, "").tls(trust.context()).connect()));
    }

    @ParameterizedTest
    @CsvSource({"hub, ''", "hub, .", "my_hub, ''"})
    void aCertificateForAnotherNameIsRefusedAtEveryAddress(String label, String dot) {
        String name = Names.create(label, "127.0.0.2", "127.0.0.1");
        String parameters = startNamed(true, Names.create(label), "*.test");
        proxiesAt("127.0.0.2");
        assertThatThrownBy(closing(at(name + dot, parameters).connect())::services)
                .isInstanceOf(RegistryException.class)
                .hasMessageContaining("TLS with");
    }

    @Test
    void aCertificateForTheAddressDoesNotStandForTheName() {
        String name = Names.create("hub", "127.0.0.2", "127.0.0.1");
        String parameters = startNamed(true, "127.0.0.1");
        assertThatThrownBy(closing(at(name, parameters).connect())::services).isInstanceOf(RegistryException.class);
        assertThat(closing(at("127.0.0.1", parameters).connect()).services()).isEmpty();
    }

    @Test
    void aNameWithAnUnderscoreNeedsTheAuthorityLikeAnyOther() {
        String name = Names.create("my_hub", "127.0.0.1");
        String parameters = startNamed(true, "*.muster.test");
        assertThat(closing(at(name, parameters).connect()).services()).isEmpty();
        String stranger = "?ca_file=" + closing(new Certificates()).ca();
        assertThatThrownBy(closing(at(name, stranger).connect())::services).hasMessageContaining("TLS with");
    }

    @Test
    void aProxyThatRoutesByNameIsToldTheNameAtItsSecondAddress() throws Exception {
        List<String> asked = new CopyOnWriteArrayList<>();
        HttpServer proxy = HttpServer.create(new InetSocketAddress(Names.loopback("127.0.0.1"), open.number()), 0);
        proxy.createContext("/", exchange -> {
            asked.add(exchange.getRequestHeaders().getFirst("Host"));
            exchange.sendResponseHeaders(200, 0);
            exchange.getResponseBody().write("{\"services\":[]}".getBytes(UTF_8));
            exchange.close();
        });
        proxy.start();
        closing(() -> proxy.stop(0));
        String name = Names.create("hub", "127.0.0.2", "127.0.0.1");
        assertThat(closing(at(name, "").connect()).services()).isEmpty();
        // The first request asks whether the hub is in a cluster.
        assertThat(asked).containsExactly(name + ":" + open.number(), name + ":" + open.number());
    }

    @Test
    void aNameThatDoesNotResolveIsSaidToBeTheCause() {
        assertThatThrownBy(closing(at(Names.create("hub"), "").connect())::services)
                .hasMessageContaining("its name does not resolve");
    }

    @Test
    void theHubListsEverySpellingOfAnAddressAsOneEndpoint() {
        startEmpty();
        plain("api", "\"host\":\"::1\",\"port\":80");
        plain("api", "\"host\":\"0:0:0:0:0:0:0:1\",\"port\":80");
        plain("api", "\"host\":\"db.example\",\"port\":80");
        plain("api", "\"host\":\"DB.Example.\",\"port\":80");
        control.post("/v1/services/api/endpoints", "{\"host\":\"a..b\",\"port\":80}")
                .is(400);
        assertThat(listedIds("api")).containsExactly("[::1]:80", "db.example:80");
    }
}
