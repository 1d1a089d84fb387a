package dev.muster.tests.hub;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Update;
import dev.muster.hub.server.spi.Continuity;
import dev.muster.node.PeerInfo;
import dev.muster.node.WorkerAddress;
import dev.muster.tests.support.Answer;
import dev.muster.tests.support.Events;
import dev.muster.tests.support.HubFixture;
import dev.muster.tests.support.Owner;
import dev.muster.tests.support.Port;
import java.io.IOException;
import java.time.Duration;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

/** Plain registrants, and the directory's view of endpoints. */
class EndpointsTest extends HubFixture {
    private static final String PATH = "/v1/services/s/endpoints";
    private static final String A = "'host':'10.0.0.1','port':80,'id':'a'";

    @Test
    void aPlainRegistrantPostsRenewsAndDeletes() {
        start();
        Answer answer = control.post(PATH, "{'host':'::1','port':80}").is(200);
        assertThat(answer.json().propertyNames())
                .containsExactly(
                        "instance_id",
                        "hub_instance_id",
                        "credential",
                        "epoch",
                        "hub_id",
                        "id",
                        "ttl_ms",
                        "renew_after_ms");
        assertThat(List.of(answer.field("id"), answer.field("ttl_ms"), answer.field("renew_after_ms")))
                .containsExactly("[::1]:80", "10000", "3333");
        Owner second = plain("s", A + ",'weight':0,'metadata':{'zone':'é'}");
        for (Port port : List.of(open, control)) {
            port.get(PATH)
                    .isJson("{'generation':'" + records().generation() + "','revision':2,'endpoints':["
                            + "{'id':'[::1]:80','host':'::1','port':80,'weight':100,'metadata':{}},"
                            + "{'id':'a','host':'10.0.0.1','port':80,'weight':0,'metadata':{'zone':'é'}}]}");
        }
        assertThat(open.get("/v1/services/s").text()).contains(second.id(), answer.field("instance_id"));
        second.heartbeat().is(200);
        second.unregister().is(204);
        assertThat(listedIds("s")).containsExactly("[::1]:80");
    }

    @Test
    void theInstanceIdOfAPlainEndpointNeverChanges() {
        start();
        assertThat(plain("greeter", "'host':'127.0.0.1','port':12000").id())
                .isEqualTo("4cc24f89-0a69-88bb-8589-218917dd88bf");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            'port':80                                        | host
            'host':'a','port':'80'                           | port
            'host':'a','port':0                              | port 0
            'host':'0.0.0.0','port':80                       | wildcard
            'host':'http://a','port':80                      | no scheme
            'host':'a','port':80,'weight':70000              | weight
            'host':'a','port':80,'ttl_ms':0                  | ttl
            'host':'a','port':80,'id':''                     | printable
            'host':'a','port':80,'metadata':{'muster.x':''}  | reserved
            'host':'a','port':80,'extensions':{'services':[]}| services
            """)
    void theOneRuleIsEnforcedAndNamed(String fields, String complaint) {
        start();
        control.post(PATH, "{" + fields + "}").isError(400, "bad_request").says(complaint);
    }

    @Test
    void eachLivesByItsOwnTtlAndIsToldThatItExpired() {
        start();
        Owner brief = plain("s", A + ",'ttl_ms':2000");
        plain("s", "'host':'b','port':1,'ttl_ms':60000");
        pass(Duration.ofMillis(1999));
        stays(() -> listedIds("s").size() == 2);
        pass(Duration.ofMillis(1));
        await().until(() -> listedIds("s").size() == 1);
        await().until(() -> brief.heartbeat().status() == 404);
        brief.heartbeat().hasReason("expired");
        assertThat(listedIds("s")).containsExactly("b:1");
    }

    @Test
    @Tag("one-store")
    void timeInWhichTheStoreIsDegradedCountsAgainstNobody() {
        start();
        Owner owner = plain("s", A);
        store.setContinuity(Continuity.DEGRADED);
        stays(() -> listedIds("s").size() == 1);
        pass(Duration.ofHours(1));
        store.setContinuity(Continuity.LIVE);
        stays(() -> listedIds("s").size() == 1);
        owner.heartbeat().is(200);
    }

    @Test
    void postingAnIdAgainReplacesItInOneChange() throws IOException {
        start();
        Events events = closing(open.events(PATH + "/watch"));
        assertThat(events.frame())
                .isEqualTo("event: snapshot\ndata: " + open.get(PATH).text() + "\n\n");
        Owner old = plain("s", A);
        Owner same = plain("s", A);
        Owner moved = plain("s", "'host':'b','port':1,'id':'a'");
        for (Owner earlier : List.of(old, same)) {
            earlier.heartbeat().isError(401, "unauthorized").hasReason("replaced");
            earlier.unregister().is(401);
            control.post(PATH, "{" + A + "}", Owner.HEADER, earlier.credential())
                    .is(401);
        }
        control.post(PATH, "{" + A + ",'if_absent':true}")
                .isError(409, "conflict")
                .hasReason("present");
        moved.unregister().is(204);

        assertThat(events.next("change").get("revision").asInt()).isOne();
        assertThat(events.frame().replace('"', '\''))
                .isEqualTo(
                        "event: change\ndata: {'revision':2,'put':[{'id':'a','host':'b','port':1,'weight':100,'metadata':{}}],'removed':[]}\n\n");
        assertThat(events.frame().replace('"', '\''))
                .isEqualTo("event: change\ndata: {'revision':3,'put':[],'removed':['a']}\n\n");
        events.close();
        await().until(() -> open.get("/v1/status").field("watches").equals("0"));
        assertThat(open.get(PATH).field("revision")).isEqualTo("3");
    }

    @Test
    void onlyThePlainRouteReplacesWithoutACredentialAndNeverAPeer() {
        start();
        Owner plain = plain("s", A);
        plain.with(null).tryRegister().is(401);
        plain.membership("PUT", "other").isError(409, "conflict");
        plain.unregister().is(204);

        Owner squatter = plain.with(null).register();
        control.post(PATH, "{" + A + "}").isError(409, "conflict");
        squatter.membership("PUT", "s").is(204);
        control.post(PATH, "{'host':'b','port':1,'id':'" + squatter.id() + "'}").isError(409, "conflict");
        squatter.heartbeat().is(200);
    }

    @Test
    void aPeerHasTheEndpointOfItsAddressAndHidesAPlainOneWithItsId() {
        start();
        Owner peer = newOwner();
        plain("s", "'host':'b','port':1,'id':'" + peer.id() + "'");
        WorkerAddress address = WorkerAddress.of(Map.of("tcp", "tcp://192.0.2.1:5000".getBytes(UTF_8)));
        String body =
                "{'peer':" + PeerInfo.of(peer.instanceId(), address).toJson() + ",'extensions':{'services':['s']}}";
        peer = peer.with(control.post("/v1/instances", body).is(200).field("credential"));

        assertThat(Update.fromJson(open.get(PATH).text()).endpoints())
                .containsExactly(Endpoint.parse("192.0.2.1:5000")
                        .withId(peer.id())
                        .withMetadata("muster.peer", Base64.getEncoder().encodeToString(address.toBytes())));
        peer.unregister().is(204);
        assertThat(Update.fromJson(open.get(PATH).text()).endpoints())
                .extracting(Endpoint::address)
                .containsExactly("b:1");
    }

    @Test
    void aPlainEndpointIsThereAfterARestartOnItsRecordsAndPostsAgain() {
        start();
        Owner owner = plain("s", A);
        restartWithRecords();
        assertThat(listedIds("s")).containsExactly("a");
        owner.heartbeat().isError(409, "recovered");
        plain("s", A).heartbeat().is(200);
    }

    @Test
    @Tag("one-store")
    void aSlowReaderGetsMergedChangesAndDelaysNobody() throws IOException {
        startEmpty();
        Events slow = closing(open.events(PATH + "/watch"));
        Events quick = closing(open.quickEvents(PATH + "/watch"));
        slow.next("snapshot");
        quick.next("snapshot");
        Owner removed = plain("s", "'host':'b','port':1,'ttl_ms':600000");
        quick.next("change");
        int writes = 1500;
        for (int i = 0; i < writes; i++) {
            plain("s", A + ",'ttl_ms':60000,'metadata':{'n':'" + i + "','pad':'" + "x".repeat(8000) + "'}");
            assertThat(quick.next("change").at("/put/0/metadata/n").asInt()).isEqualTo(i);
        }
        plain("s", "'host':'passing','port':1").unregister().is(204);
        removed.unregister();
        Update expected = Update.fromJson(open.get(PATH).text());

        Map<String, Endpoint> seen = new HashMap<>();
        int frames = 0;
        for (long revision = 0; revision < expected.revision(); frames++) {
            JsonNode change = slow.next("change");
            revision = change.get("revision").asLong();
            change.get("put").forEach(put -> seen.put(put.get("id").asString(), Endpoint.fromJson(put.toString())));
            change.get("removed")
                    .forEach(id -> assertThat(seen.remove(id.asString())).isNotNull());
        }
        assertThat(seen.values()).containsExactlyElementsOf(expected.endpoints());
        assertThat(frames).isLessThan(writes * 2 / 3);
    }
}
