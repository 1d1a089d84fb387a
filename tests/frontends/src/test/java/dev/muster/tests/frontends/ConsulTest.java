package dev.muster.tests.frontends;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Lease;
import dev.muster.discovery.Pick;
import dev.muster.hub.protocol.Selector;
import dev.muster.hub.server.Hub;
import dev.muster.tests.support.Answer;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class ConsulTest extends FrontendFixture {
    private static final String REGISTER = "/v1/agent/service/register";

    ConsulTest() {
        super("consul");
        set("consul_settle_ms", 0);
    }

    private void register(String id, int port, String more) {
        put(consul, REGISTER, consulService("Web", id, port, more)).is(200);
    }

    private List<String> ids(String query) {
        return consul.get("/v1/health/service/web" + query)
                .is(200)
                .json()
                .valueStream()
                .map(entry -> entry.at("/Service/ID").asString())
                .toList();
    }

    private static String index(Answer answer) {
        return answer.headers().firstValue("X-Consul-Index").orElseThrow();
    }

    @Test
    void eachKindOfCallerSeesTheOthersProviders() {
        startEmpty();
        register("web", "10.0.0.1:80", "tags", "blue", "zone", "a");
        register(
                "w",
                81,
                "'tags':['Blue','a,b'],'meta':{'zone':'b'},'Weights':{'Passing':5,'Warning':1},'Check':{},'Address':null");

        assertThat(client().resolve("web").endpoints())
                .contains(Endpoint.parse("127.0.0.1:81")
                        .withId("w@127.0.0.1")
                        .withWeight(5)
                        .withMetadata(Map.of("zone", "b", "tags", "Blue,a\\,b")));
        assertThat(ids("?tag=blue&passing")).containsExactly("10.0.0.1:80", "w");
        assertThat(ids("?tag=blue&tag=a,b")).containsExactly("w");
        JsonNode first = consul.get("/v1/health/service/WEB").json().get(0);
        assertThat(first.get("Service"))
                .isEqualTo(json(
                        "{'ID':'10.0.0.1:80','Service':'web','Tags':['blue'],'Address':'10.0.0.1','Meta':{'zone':'a'},'Port':80,"
                                + "'Weights':{'Passing':100,'Warning':100},'EnableTagOverride':false}"));
        assertThat(first.get("Checks").findValuesAsString("Status")).containsExactly("passing");
        assertThat(consul.get("/v1/catalog/services").json().propertyNames()).containsExactly("web");
    }

    @Test
    void replicasWithOneIdAreApartAndNeitherCanTouchANativeEndpoint() throws Exception {
        startEmpty();
        client().register("web", Endpoint.parse("10.0.0.1:80").withId("same@127.0.0.1"), HOUR);
        register("same", 81, "");
        String body = consulService("web", "same", 82, "").replace('\'', '"');
        try (Socket other = consul.openFrom(
                "127.0.0.2", "PUT " + REGISTER + " HTTP/1.0\r\ncontent-length: " + body.length() + "\r\n\r\n" + body)) {
            assertThat(new String(other.getInputStream().readAllBytes(), UTF_8)).contains(" 200 ");
        }
        put(consul, "/v1/agent/service/deregister/same", null).is(200);
        put(consul, "/v1/agent/service/deregister/same", null).is(404);
        assertThat(client().resolve("web").endpoints())
                .extracting(Endpoint::address)
                .containsExactly("10.0.0.1:80", "127.0.0.2:82");

        put(consul, "/v1/catalog/deregister", "{'Node':'127.0.0.2'}").is(200);
        assertThat(listedIds("web")).containsExactly("same@127.0.0.1");
    }

    @Test
    void aTtlCheckStartsCriticalPassesWithHeartbeatsAndIsReapedInTheEnd() {
        start();
        register("w", 81, "'Check':{'TTL':'10s','DeregisterCriticalServiceAfter':'2m'}");
        assertThat(List.of(listedIds("web"), ids("?passing"), ids("")))
                .containsExactly(List.of(), List.of(), List.of("w"));

        put(consul, "/v1/agent/check/warn/service%3Aw", null).is(200);
        assertThat(List.of(listedIds("web").size(), ids("?passing=1").size())).containsExactly(1, 0);
        for (int i = 0; i < 3; i++) {
            put(consul, "/v1/agent/check/update/service:w", "{'Status':'passing'}")
                    .is(200);
            pass(Duration.ofSeconds(8));
        }
        register("w", 81, "'Check':{'TTL':'10s','DeregisterCriticalServiceAfter':'2m'}");
        stays(() -> ids("?passing").size() == 1);

        pass(Duration.ofSeconds(11));
        await().until(() -> listedIds("web").isEmpty());
        assertThat(consul.get("/v1/agent/checks").json().at("/service:w/Output").asString())
                .isEqualTo("TTL expired");
        await().until(() -> {
            pass(Duration.ofSeconds(10));
            return ids("").isEmpty();
        });
        assertThat(put(consul, "/v1/agent/check/pass/service:w", null).is(404).text())
                .contains("does not have associated TTL");
    }

    @Test
    void theHubRunsHttpAndTcpChecks() throws Exception {
        startEmpty();
        AtomicInteger status = new AtomicInteger(200);
        int port = closing(new TextServer(status::get, "")).port();
        register(
                "w",
                port,
                "'Checks':[{'HTTP':'http://localhost:%d/health','Interval':'1s'},{'TCP':'127.0.0.1:%d','Interval':1000000000}]"
                        .formatted(port, port));
        await().until(() -> listedIds("web").size() == 1);
        status.set(503);
        await().until(() -> listedIds("web").isEmpty());
        assertThat(consul.get("/v1/health/checks/web").json().findValuesAsString("Status"))
                .containsExactly("critical", "passing");

        put(consul, "/v1/agent/check/deregister/service:w:1", null).is(200);
        assertThat(listedIds("web")).hasSize(1);
        put(consul, "/v1/agent/check/register", "{'Name':'later','ServiceID':'w','TTL':'1h'}")
                .is(200);
        register("w", port, "");
        assertThat(listedIds("web")).isEmpty();
        put(consul, REGISTER + "?replace-existing-checks", consulService("web", "w", port, ""))
                .is(200);
        assertThat(listedIds("web")).hasSize(1);
    }

    @Test
    void noTimerOutlivesItsCheck() {
        start();
        register("w", 81, "'Check':{'TTL':'1h'}");
        put(
                        consul,
                        REGISTER,
                        consulService("web", "large", 82, "'Check':{'TTL':'1h','Notes':'" + "x".repeat(70_000) + "'}"))
                .is(400);
        put(
                        consul,
                        REGISTER + "?replace-existing-checks",
                        consulService("web", "w", 81, "'Check':{'CheckID':'other','TTL':'1h'}"))
                .is(200);
        put(consul, "/v1/agent/service/deregister/w", null).is(200);
        assertThat(records().list()).isEmpty();
    }

    @Test
    void aServiceThatCameBackWhileItsDeregistrationWasHeldCanLeaveAgain() throws Exception {
        startEmpty();
        register("w", 81, "");
        try (Pick call = pickOf("web")) {
            for (int port = 82; port < 84; port++) {
                Future<Answer> unused = async(() -> put(consul, "/v1/agent/service/deregister/w", null));
                await().until(() -> listedIds("web").isEmpty());
                register("w", port, "");
            }
        }
    }

    @Test
    void aWatcherOfEveryCheckIsACaller() {
        startEmpty();
        consul.get("/v1/catalog/services?index=1&wait=1ms").is(200);
        assertThat(callers("web")).isEmpty();
        consul.get("/v1/health/state/any?index=1&wait=1ms").is(200);
        assertThat(callers("web")).containsExactly("consul polling");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {'Port':1}                                                             | Missing service name
            {'Name':'a b'}                                                         | service
            {'Name':'a','Port':70000}                                              | Port
            {'Name':'a','Tags':'x'}                                                | an array
            {'Name':'a','Address':'0.0.0.0'}                                       | wildcard
            {'Name':'a','Kind':'connect-proxy'}                                    | no service mesh
            {'Name':'a','Check':{'Args':['true'],'Interval':'1s'}}                 | runs no programs
            {'Name':'a','Check':{'TTL':'soon'}}                                    | not a duration
            {'Name':'a','Check':{'TCP':'localhost:1'}}                             | Interval
            {'Name':'a','Check':{'HTTP':'http://u:p@localhost/','Interval':'1s'}}  | no user or password
            {'Name':'a','Check':{'HTTP':'http://other.invalid/','Interval':'1s'}}  | own address
            [                                                                      | JSON
            """)
    void aBadRegistrationIsRefusedInPlainText(String body, String cause) {
        startEmpty();
        assertThat(put(consul, REGISTER, body).is(400).text()).contains(cause).doesNotStartWith("{");
        assertThat(client().services()).isEmpty();
    }

    @Test
    void whatIsNotServedSaysSo() {
        startEmpty();
        assertThat(consul.get("/v1/kv/config/application?recurse").is(501).text())
                .contains("no key-value store");
        consul.get("/v1/health/service/web?filter=Service.Port==1").is(400);
        consul.get("/v1/health/service/web?index=x").is(400);
        consul.get("/v1/health/service/web?dc=other").is(500);
        consul.get("/v1/health/service/web?dc=dc1&stale&near=_agent&token=")
                .is(200)
                .isJson("[]");
    }

    @ParameterizedTest
    @ValueSource(strings = {"health/service/WEB", "catalog/service/web", "catalog/services", "health/state/any"})
    void aQueryBlocksUntilItsAnswerChanges(String route) throws Exception {
        startEmpty();
        String path = "/v1/" + route + "?index=";
        String empty = index(consul.get(path));
        assertThat(index(consul.get(path + empty + "&wait=10ms"))).isEqualTo(empty);
        Future<Answer> blocked = async(() -> consul.get(path + empty));
        stays(() -> !blocked.isDone());
        Lease lease = register("web", "10.0.0.1:80");
        String listed = index(blocked.get());
        assertThat(blocked.get().text()).contains("web");

        Future<Answer> next = async(() -> consul.get(path + listed));
        client().deregister(lease);
        assertThat(next.get().json()).isEmpty();
        assertThat(List.of(empty, listed, index(next.get())))
                .map(Long::valueOf)
                .isSorted()
                .doesNotHaveDuplicates();
        assertThat(index(consul.get(path + "18446744073709551615")))
                .as("another hub's index")
                .isEqualTo(index(next.get()));
    }

    @ParameterizedTest
    @ValueSource(strings = {"deregister/w", "maintenance/w?enable=true"})
    void aProviderIsHeldUntilItsCallersLetGo(String route) throws Exception {
        startEmpty();
        register("w", 81, "");
        Future<Answer> leaving;
        Future<Answer> repeated;
        try (Pick call = pickOf("web")) {
            leaving = async(() -> put(consul, "/v1/agent/service/" + route, null));
            await().until(() -> listedIds("web").isEmpty());
            repeated = async(() -> put(consul, "/v1/agent/service/" + route, null));
            stays(() -> !leaving.isDone() && !repeated.isDone());
        }
        leaving.get().is(200);
        repeated.get().is(200);
        assertThat(ids("")).isEmpty();
    }

    @Test
    void maintenanceIsACordonThatEndsWithItsRegistrationAndCannotLiftAnOperators() {
        startEmpty();
        register("w", 81, "");
        put(consul, "/v1/agent/service/maintenance/w?enable=true&reason=patching", null)
                .is(200);
        assertThat(client().operator().rules().toJson()).contains("patching");
        assertThat(consul.get("/v1/health/checks/web").json().findValuesAsString("CheckID"))
                .containsExactly("_service_maintenance:w");
        put(consul, "/v1/agent/service/deregister/w", null).is(200);
        register("w", 81, "");
        assertThat(listedIds("web")).hasSize(1);

        client().operator().forced().cordon(Selector.endpoint("web", "w@127.0.0.1"));
        put(consul, "/v1/agent/service/maintenance/w?enable=false", null).is(200);
        assertThat(listedIds("web")).isEmpty();
    }

    @Test
    void aCacheThatOutlastsTheTimeoutIsNamedAndNotWaitedFor() throws Exception {
        start();
        Lease leaving = register("web", "10.0.0.1:80");
        consul.get("/v1/health/service/web", "user-agent", "Prometheus/3.0").is(200);
        consul.get("/v1/health/service/web", "user-agent", "Apache-HttpClient/5.5 (Java/25)")
                .is(200);
        assertThat(callers("web")).containsExactly("consul polling");
        assertThat(withdraw(leaving).get().toString())
                .contains("unconfirmed", "Apache-HttpClient/5.5 at 127.0.0.1", "for 35s", "outlasts the timeout by 1");
    }

    @Test
    void aHubThatMayHaveLostItsStateRefusesReadsAndTakesWrites() {
        set("warm_up_ms", 10_000);
        useMemoryStore();
        start();
        register("w", 81, "");
        Stream.of("health/service/web", "catalog/service/other", "catalog/services")
                .forEach(route -> consul.get("/v1/" + route).is(500));
        pass(Duration.ofSeconds(10));
        assertThat(ids("")).hasSize(1);
    }

    @Test
    void aTokenInAnyOfItsPlacesGivesWhatItsRuleAllows() {
        hub = Hub.builder(config)
                .allowToken("secret", List.of("web"), List.of("staging"))
                .serve();
        String web = consulService("web", "w", 81, "");
        put(consul, "/ns/staging" + REGISTER, web).is(403);
        put(consul, REGISTER, web, "x-consul-token", "secret").is(403);
        put(consul, "/ns/staging" + REGISTER, consulService("db", "w", 81, ""), "x-consul-token", "secret")
                .is(403);
        put(consul, "/ns/staging" + REGISTER, web, "x-consul-token", "secret").is(200);
        put(consul, "/ns/staging/v1/catalog/deregister", "{'Node':'127.0.0.1'}", "x-consul-token", "secret")
                .is(403);

        consul.get("/v1/catalog/services?ns=staging").is(403);
        consul.get("/v1/catalog/services?ns=staging&token=secret").isJson("{'web':[]}");
        consul.get("/v1/catalog/services", "x-consul-namespace", "staging", "authorization", "Bearer secret")
                .isJson("{'web':[]}");
    }
}
