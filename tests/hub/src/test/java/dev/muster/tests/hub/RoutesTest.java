package dev.muster.tests.hub;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.hub.server.spi.Continuity;
import dev.muster.hub.server.spi.StoreRecord;
import dev.muster.tests.support.Answer;
import dev.muster.tests.support.HubFixture;
import dev.muster.tests.support.Ledger;
import dev.muster.tests.support.Owner;
import dev.muster.tests.support.Port;
import java.io.IOException;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The base protocol's routes, bodies and errors. */
class RoutesTest extends HubFixture {
    private static final String ID = "67e55044-10b1-426f-9247-bb680e5fe0c8";
    private static final String PEER =
            "{'instance_id':'" + ID + "','worker_address':[129,163,116,99,112,146,1,204,200]}";

    private final Ledger ledger = new Ledger(true);

    @BeforeEach
    void startHub() {
        start(ledger);
    }

    @Test
    @Tag("one-store")
    void healthIsOkInAnyStoreStateAndReadyOnlyWhileLive() {
        for (Port port : List.of(open, control)) {
            store.setContinuity(Continuity.LIVE);
            assertThat(port.get("/v1/ready").is(200).text()).isEqualTo("ok");
            store.setContinuity(Continuity.DEGRADED);
            Answer health = port.get("/v1/health").is(200);
            assertThat(health.text()).isEqualTo("ok");
            assertThat(health.headers().firstValue("content-type").orElseThrow())
                    .startsWith("text/plain");
            assertThat(port.get("/v1/ready").isError(503, "unavailable").field("not_ready"))
                    .isEqualTo("true");
        }
    }

    @Test
    void theHubDescribesItself() {
        for (Port port : List.of(open, control)) {
            port.get("/v1/hub")
                    .isJson("{'hub_id':'" + hub.id() + "','velo_instance_id':null,"
                            + "'extensions':[{'name':'ledger','requires':[],'registration_requires':[],'descriptor':{'owners':0}}],"
                            + "'control_port':" + control.number()
                            + ",'features':['attempt_key','endpoints','withdrawals','namespaces','rules','heartbeats'"
                            + (port.equals(control) ? ",'control'" : "") + "],'renew_after_ms':10000}");
        }
        ledger.crashIn("descriptor");
        open.get("/v1/hub").isError(500, "internal");
    }

    @Test
    void aRegistrationAnswersItsCredentialAndIsFoundByBothIds() {
        Answer answer = control.post("/v1/instances", "{'peer':" + PEER + ",'unknown':1}");
        String credential = answer.is(200).field("credential");
        answer.isJson("{'instance_id':'" + ID + "','hub_instance_id':null,'credential':'" + credential + "','epoch':'"
                + answer.field("epoch") + "','hub_id':'" + hub.id() + "'}");
        assertThat(UUID.fromString(credential).version()).isEqualTo(4);
        for (Port port : List.of(open, control)) {
            port.get("/v1/peers/instance/" + ID.toUpperCase(Locale.ROOT)).isJson("{'peer':" + PEER + "}");
            port.get("/v1/peers/worker/15504276320438635411").isJson("{'peer':" + PEER + "}");
        }
        Owner owner = new Owner(control, ID, credential);
        owner.heartbeat().isJson("{'acknowledged':true}");
        assertThat(owner.unregister().is(204).text()).isEmpty();
        open.get("/v1/peers/instance/" + ID).isError(404, "not_found");
        open.get("/v1/peers/worker/15504276320438635411").isError(404, "not_found");
    }

    @Test
    void anAddressIsReturnedUnreadAndUnchanged() {
        String peer = "{'instance_id':'" + ID + "','worker_address':[]}";
        control.post("/v1/instances", "{'peer':" + peer + ",'extensions':{'services':['s']}}")
                .is(200);
        open.get("/v1/peers/instance/" + ID).isJson("{'peer':" + peer + "}");
    }

    @Test
    void theStoreHoldsDigestsAndNoCredential() throws Exception {
        Owner first = newOwner().register();
        Owner second = first.register();
        StoreRecord record = records().get(first.instanceId()).record();
        assertThat(record.acceptedDigest()).hasValue(digest(first.credential()));
        assertThat(record.pendingDigest()).hasValue(digest(second.credential()));
        assertThat(digest("00000000-0000-4000-8000-000000000001"))
                .isEqualTo("86a427757a31f2dacd9e79abf88cb4440d4cd0d708e10763f296b25754db80a5");
    }

    private static String digest(String uuid) throws Exception {
        return HexFormat.of()
                .formatHex(MessageDigest.getInstance("SHA-256")
                        .digest(HexFormat.of().parseHex(uuid.replace("-", ""))));
    }

    @Test
    void theListShowsPayloadNamesAndReservedEntries() {
        Owner owner = newOwner().register("{'services':[],'ledger':{'amount':1}}");
        String expected =
                "{'instances':[{'peer':" + owner.peerJson() + ",'extensions':['ledger','services'],'pinned':false}]}";
        control.get("/v1/instances").isJson(expected);
        restartWithRecords(new Ledger(true));
        control.get("/v1/instances").isJson(expected);
    }

    @Test
    void aHubWithNoNodeCannotProbe() {
        Owner owner = newOwner();
        owner.send("POST", "/v1/instances/" + owner.id() + "/probe").isError(404, "not_found");
        owner.register();
        owner.send("POST", "/v1/instances/" + owner.id() + "/probe").isError(500, "internal");
    }

    @ParameterizedTest
    @CsvSource({
        "POST, /v1/instances",
        "GET, /v1/instances",
        "DELETE, /v1/instances/" + ID,
        "POST, /v1/instances/" + ID + "/heartbeat",
        "POST, /v1/instances/" + ID + "/probe",
        "PUT, /v1/services/s/instances/" + ID,
        "DELETE, /v1/services/s/instances/" + ID,
        "POST, /v1/services/s/endpoints",
        "POST, /v1/ext/ledger/entries/" + ID
    })
    void aControlRouteOnThePublicPortNamesTheRightOne(String method, String path) {
        open.send(method, path, null).isError(404, "not_found").says("the control port, " + control.number());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "/v1",
                "/v1/nothing",
                "/v1/health/",
                "/v1/services/",
                "/v1//health",
                "/v1/ext/other/x",
                "/v1/ext/ledger/x",
                "/v1/x/../health"
            })
    void anUnknownRouteIsNotFound(String path) {
        open.get(path).isError(404, "not_found");
        control.get(path).isError(404, "not_found");
    }

    @Test
    void aKnownPathWithAnotherMethodIsNotAllowed() {
        Answer answer = control.send("PATCH", "/v1/instances", null).isError(405, "method_not_allowed");
        assertThat(answer.headers().firstValue("allow")).hasValue("POST, GET, HEAD");
        open.send("POST", "/v1/health", null).isError(405, "method_not_allowed");
    }

    @ParameterizedTest
    @ValueSource(strings = {"/v1/health", "/v1/hub", "/v1/services/s", "/v1/services/s/watch"})
    void headWorksOnGetRoutes(String path) {
        assertThat(open.send("HEAD", path, null).is(200).text()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "/v1/peers/instance/1-2-3-4-5",
                "/v1/peers/worker/-1",
                "/v1/peers/worker/18446744073709551616",
                "/v1/services/a%2Fb",
                "/v1/services/%2e%2e/endpoints",
                "/v1/services/a%20b/watch"
            })
    void anUnreadablePathValueIsABadRequest(String path) {
        open.get(path).isError(400, "bad_request");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "{",
                "[]",
                "{}",
                "{'peer':{'instance_id':'x','worker_address':[]}}",
                "{'peer':{'instance_id':'" + ID + "','worker_address':'gA=='}}",
                "{'peer':" + PEER + ",'extensions':null}"
            })
    void anUnreadableBodyIsABadRequest(String body) {
        control.post("/v1/instances", body).isError(400, "bad_request");
    }

    @Test
    void aMissingContentTypeNamesTheFix() {
        String body = "{'peer':" + PEER + "}";
        control.send("POST", "/v1/instances", body).isError(400, "bad_request").says("Content-Type: application/json");
        control.send("POST", "/v1/instances", body, "content-type", "application/x-www-form-urlencoded")
                .is(400);
        control.send("POST", "/v1/instances", body, "content-type", "Application/JSON; charset=utf-8")
                .is(200);
    }

    @Test
    void aBodyMayHaveTwoMebibytesAndSixtyFourLevels() {
        String body = "{'peer':" + PEER + ",'deep':" + "[".repeat(63) + "]".repeat(63) + "}";
        String full = body + " ".repeat(2 * 1024 * 1024 - body.length());
        control.post("/v1/instances", full + " ").isError(400, "bad_request").says("max_body_bytes");
        control.post("/v1/instances", body.replace("[]", "[[]]"))
                .isError(400, "bad_request")
                .says("max_json_depth");
        control.post("/v1/instances", full).is(200);
    }

    @Test
    void whatIsNotHttpGetsAnErrorBodyToo() throws IOException {
        for (String request : List.of(
                "GET /" + "x".repeat(9000) + " HTTP/1.1\r\n\r\n",
                "GET /v1/services/%zz HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n")) {
            try (Socket socket = open.open(request)) {
                assertThat(new String(socket.getInputStream().readAllBytes(), UTF_8))
                        .contains(" 400 ", "\"code\":\"bad_request\"");
            }
        }
    }

    @Test
    void anOfferOfHttp2IsDeclined() throws Exception {
        try (HttpClient eager = HttpClient.newHttpClient()) {
            HttpRequest request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + open.number() + "/v1/health"))
                    .build();
            assertThat(eager.send(request, HttpResponse.BodyHandlers.discarding())
                            .version())
                    .isEqualTo(HttpClient.Version.HTTP_1_1);
        }
    }

    @Test
    void anExtensionsRoutesAnswerAsTheCoreOnesDo() {
        open.post("/v1/ext/ledger/echo", "{'amount':3,'later':true}").isJson("{'amount':3}");
        open.post("/v1/ext/ledger/echo", "{'amount':'3'}")
                .isError(400, "bad_request")
                .says("amount");
        open.get("/v1/ext/ledger/entries/nonsense").isError(400, "bad_request");
        open.get("/v1/ext/ledger/entries/" + ID).isError(404, "not_found");
        control.send("DELETE", "/v1/ext/ledger", null).is(204);
        ledger.crashIn("get");
        open.get("/v1/ext/ledger/entries/" + ID).isError(500, "internal");
    }
}
