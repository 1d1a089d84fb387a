package dev.muster.tests.frontends;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Lease;
import dev.muster.discovery.Pick;
import dev.muster.discovery.Withdrawal;
import dev.muster.hub.server.Hub;
import dev.muster.hub.server.HubConfig;
import dev.muster.tests.support.Answer;
import dev.muster.tests.support.Port;
import java.io.ByteArrayInputStream;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.w3c.dom.Document;
import tools.jackson.databind.JsonNode;

class EurekaTest extends FrontendFixture {
    private static final String INSTANCE = "/eureka/apps/WEB/h:web:1";

    EurekaTest() {
        super("eureka");
    }

    private Answer post(String status, String more) {
        return eureka.post("/eureka/apps/WEB", eurekaInstance("WEB", "h:web:1", status, more));
    }

    private String status() {
        return fetch(eureka, "apps/web/h%3Aweb%3A1")
                .is(200)
                .json()
                .at("/instance/status")
                .asString();
    }

    private Document xml(String path) throws Exception {
        return DocumentBuilderFactory.newDefaultInstance()
                .newDocumentBuilder()
                .parse(new ByteArrayInputStream(eureka.get(path).is(200).text().getBytes(UTF_8)));
    }

    @Test
    void eachKindOfCallerSeesTheOthersProviders() {
        startEmpty();
        register("web", "web.example:443", "secure", "true", "weight", "7");
        post("UP", "'metadata':{'@class':'java.util.Collections$EmptyMap','zone':'a','weight':'5'},'unheardOf':1")
                .is(204);

        assertThat(client().resolve("web").endpoints())
                .contains(Endpoint.parse("10.0.0.7:8080")
                        .withId("h:web:1")
                        .withWeight(5)
                        .withMetadata("zone", "a"));
        for (String path : List.of("apps", "v2/apps/", "vips/web")) {
            JsonNode all = fetch(eureka, path).is(200).json().get("applications");
            assertThat(all.get("apps__hashcode").asString()).isEqualTo("UP_2_");
            assertThat(all.at("/application/0/instance/0/metadata")).isEqualTo(json("{'weight':'5','zone':'a'}"));
            assertThat(all.at("/application/0/instance/1/securePort")).isEqualTo(json("{'$':443,'@enabled':'true'}"));
            assertThat(all.toString()).doesNotContain("unheardOf");
        }
        assertThat(fetch(eureka, "instances/web.example:443")
                        .json()
                        .at("/instance/vipAddress")
                        .asString())
                .isEqualTo("web");
        fetch(eureka, "apps/other").is(404);
    }

    @Test
    void textStaysTextInXmlAndXmlRegisters() throws Exception {
        startEmpty();
        post("UP", "'metadata':{'note':'</note><x>&\\u0000','not a name':'v','a><b':'v'}")
                .is(204);
        Document all = xml("/eureka/apps");
        assertThat(all.getElementsByTagName("note").item(0).getTextContent()).isEqualTo("</note><x>&\uFFFD");
        assertThat(all.getElementsByTagName("metadata").item(0).getChildNodes().getLength())
                .isEqualTo(2);

        String copy = eureka.get(INSTANCE).text().replace("h:web:1", "copy");
        eureka.send("POST", "/eureka/apps/web", copy, "content-type", "application/xml")
                .is(204);
        assertThat(eureka.get("/eureka/apps/WEB/copy").text()).isEqualTo(copy);
        eureka.send(
                        "POST",
                        "/eureka/apps/web",
                        "<!DOCTYPE a [<!ENTITY b 'c'>]>" + copy,
                        "content-type",
                        "application/xml")
                .is(400);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            'hostName':'10.0.0.7', |                       | Missing hostname
            'ipAddr':'10.0.0.7',   |                       | Missing ip address
            'app':'WEB'            | 'app':'DB'            | Mismatched appName
            'name':'MyOwn'         | 'name':null           | Missing dataCenterInfo Name
            8080                   | 'eighty'              | whole number
            'hostName':'10.0.0.7'  | 'hostName':'a b'      | host
            """)
    void aBadRegistrationIsRefused(String right, String wrong, String cause) {
        startEmpty();
        assertThat(eureka.post(
                                "/eureka/apps/WEB",
                                eurekaInstance("WEB", "a", "UP", "").replace(right, requireNonNullElse(wrong, "")))
                        .is(400)
                        .text())
                .contains(cause);
    }

    @Test
    void aLeaseLastsWithHeartbeatsAndTimestampsDecideWhichRecordStays() {
        start();
        post("UP", "'leaseInfo':{'durationInSecs':'10'},'lastDirtyTimestamp':'5','metadata':{'v':'new'}")
                .is(204);
        post("UP", "'lastDirtyTimestamp':4,'metadata':{'v':'old'}").is(204);
        put(eureka, INSTANCE + "?lastDirtyTimestamp=6", null).is(404);
        put(eureka, INSTANCE + "/metadata?namespace=x", null).is(200);
        for (int i = 0; i < 3; i++) {
            put(eureka, INSTANCE + "?status=UP&lastDirtyTimestamp=5", "{}").is(200);
            pass(Duration.ofSeconds(8));
        }
        assertThat(client().resolve("web").endpoints())
                .singleElement()
                .extracting(Endpoint::metadata)
                .isEqualTo(Map.of("v", "new", "namespace", "x"));
        pass(Duration.ofSeconds(3));
        await().until(() -> listedIds("web").isEmpty());
        put(eureka, INSTANCE, null).is(404);
    }

    @Test
    void outOfServiceIsACordonThatSurvivesRegistrationButNotCancelling() {
        startEmpty();
        post("STARTING", "").is(204);
        assertThat(List.of(status(), listedIds("web").size())).containsExactly("STARTING", 0);
        post("UP", "").is(204);
        put(eureka, INSTANCE + "/status?value=OUT_OF_SERVICE", null).is(200);
        post("UP", "").is(204);
        assertThat(List.of(status(), listedIds("web").size())).containsExactly("OUT_OF_SERVICE", 0);
        assertThat(client().operator().rules().toJson()).contains("OUT_OF_SERVICE");

        eureka.send("DELETE", INSTANCE + "/status", null).is(200);
        put(eureka, INSTANCE, null).is(404);
        post("UP", "").is(204);
        assertThat(listedIds("web")).hasSize(1);

        eureka.send("DELETE", INSTANCE, null).is(200);
        post("OUT_OF_SERVICE", "").is(204);
        assertThat(listedIds("web")).isEmpty();
        eureka.send("DELETE", INSTANCE, null).is(200);
        post("UP", "").is(204);
        assertThat(status()).isEqualTo("UP");
        put(eureka, INSTANCE + "/status?value=SIDEWAYS", null).is(400);
    }

    @Test
    void aProviderIsHeldUntilItsCallersLetGoAndItsHeartbeatsDoNotBringItBack() throws Exception {
        start();
        post("UP", "").is(204);
        Future<Answer> leaving;
        try (Pick call = pickOf("web")) {
            leaving = async(() -> eureka.send("DELETE", INSTANCE, null));
            await().until(() -> listedIds("web").isEmpty());
            put(eureka, INSTANCE, null).is(200);
            stays(() -> !leaving.isDone());
        }
        leaving.get().is(200);
        eureka.send("DELETE", INSTANCE, null).is(404);
    }

    @Test
    void itCannotTouchANativeEndpoint() {
        startEmpty();
        client().register("web", Endpoint.parse("10.0.0.1:80").withId("h:web:1"), HOUR);
        eureka.send("DELETE", INSTANCE, null).is(404);
        put(eureka, INSTANCE + "/status?value=OUT_OF_SERVICE", null).is(404);
        post("OUT_OF_SERVICE", "").is(204);
        assertThat(listedIds("web")).hasSize(1);
        try (Pick call = pickOf("web")) {
            eureka.send("DELETE", INSTANCE, null).is(200);
        }
        assertThat(client().resolve("web").endpoints())
                .extracting(Endpoint::address)
                .containsExactly("10.0.0.1:80");
    }

    @Test
    void itJoinsANativeServiceThatHasCapitals() {
        startEmpty();
        Lease first = register("Web", "10.0.0.1:80");
        post("UP", "").is(204);
        assertThat(listedIds("Web")).hasSize(2);
        client().deregister(first);
        register("web", "10.0.0.2:80");
        put(eureka, INSTANCE, null).is(200);
    }

    @Test
    void aNewHubConfirmsNothingWhileACallerOfAnEarlierOneMayHaveAList() throws Exception {
        config = HubConfig.defaults()
                .withPorts(open.number(), control.number())
                .with("node_port", "off")
                .with("eureka_port", eureka.number());
        start();
        pass(Duration.ofSeconds(64));
        assertThat(withdraw(register("web", "10.0.0.1:80")).get().outcome()).isEqualTo(Withdrawal.Outcome.UNCONFIRMED);
        pass(Duration.ofSeconds(2));
        assertThat(withdraw(register("web", "10.0.0.1:80")).get().outcome()).isEqualTo(Withdrawal.Outcome.CONFIRMED);
    }

    /** Its hash, and then each instance with its action. */
    private List<String> delta(String caller) {
        JsonNode all =
                fetch(eureka, "apps/delta", "user-agent", caller).is(200).json().get("applications");
        return Stream.concat(
                        Stream.of(all.get("apps__hashcode").asString()),
                        all.findParents("actionType").stream()
                                .map(each -> each.get("actionType").asString() + " "
                                        + each.get("instanceId").asString()))
                .toList();
    }

    @Test
    void aDeltaHasTheChangesAndForACallerThatMayHaveMissedOneEverything() {
        start();
        register("db", "10.0.0.1:80");
        Lease replaced = register("web", "10.0.0.2:80");
        pass(Duration.ofMinutes(4));
        fetch(eureka, "apps", "user-agent", "regular").is(200);
        assertThat(delta("regular")).containsExactly("UP_2_");

        client().deregister(replaced);
        post("DOWN", "'leaseInfo':{'durationInSecs':3600}").is(204);
        assertThat(delta("regular")).containsExactly("DOWN_1_UP_1_", "ADDED h:web:1", "DELETED 10.0.0.2:80");
        assertThat(fetch(eureka, "apps/delta", "user-agent", "regular", "cookie", "muster-fetched=1")
                        .text())
                .contains("10.0.0.1:80");
        assertThat(delta("stranger"))
                .containsExactly("DOWN_1_UP_1_", "ADDED 10.0.0.1:80", "ADDED h:web:1", "DELETED 10.0.0.2:80");
        pass(Duration.ofMinutes(4));
        assertThat(delta("regular")).containsExactly("DOWN_1_UP_1_", "ADDED 10.0.0.1:80", "ADDED h:web:1");
    }

    @Test
    void aLongListIsWholeWithAndWithoutGzip() throws Exception {
        startEmpty();
        IntStream.range(0, 1100).forEach(i -> plain("s" + i % 2, "'host':'10.0.0.1','port':" + (i + 1)));
        String plain = eureka.get("/eureka/apps").text();
        HttpRequest request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + eureka.number() + "/eureka/apps"))
                .header("accept-encoding", "gzip")
                .build();
        assertThat(new GZIPInputStream(Port.HTTP
                        .send(request, HttpResponse.BodyHandlers.ofInputStream())
                        .body()))
                .hasContent(plain);
        assertThat(xml("/eureka/apps").getElementsByTagName("instance").getLength())
                .isEqualTo(1100);
    }

    @Test
    void aNewHubRefusesToShowNothingAndOnceAClientOfAnEarlierOneAppearsToShowAnything() {
        set("warm_up_ms", 10_000);
        start();
        fetch(eureka, "apps").is(403);
        register("db", "10.0.0.1:80");
        fetch(eureka, "apps").is(200);
        assertThat(callers("db")).containsExactly("eureka polling");
        put(eureka, INSTANCE, null).is(404);
        fetch(eureka, "apps").is(403);
        pass(Duration.ofSeconds(10));
        fetch(eureka, "apps").is(200);
    }

    @Test
    void thePasswordIsTheToken() {
        hub = Hub.builder(config)
                .allowToken("secret", List.of("web"), List.of("staging"))
                .serve();
        String login = "Basic " + Base64.getEncoder().encodeToString("anyone:secret".getBytes(UTF_8));
        String web = eurekaInstance("WEB", "a", "UP", "");
        assertThat(eureka.post("/ns/staging/eureka/apps/WEB", web)
                        .is(401)
                        .headers()
                        .firstValue("www-authenticate")
                        .orElseThrow())
                .startsWith("Basic");
        eureka.post("/eureka/apps/WEB", web, "authorization", login).is(403);
        eureka.post("/ns/staging/eureka/apps/DB", eurekaInstance("DB", "a", "UP", ""), "authorization", login)
                .is(403);
        eureka.post("/ns/staging/eureka/apps/WEB", web, "authorization", login).is(204);
        eureka.get("/ns/staging/eureka/apps").is(401);
        assertThat(eureka.get("/ns/staging/eureka/v2/apps/", "authorization", login)
                        .text())
                .contains("UP_1_");
    }
}
