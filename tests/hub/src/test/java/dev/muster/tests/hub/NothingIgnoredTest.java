package dev.muster.tests.hub;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.tests.support.Answer;
import dev.muster.tests.support.HubFixture;
import dev.muster.tests.support.Owner;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A request is refused if its success would mislead, and only then. */
class NothingIgnoredTest extends HubFixture {
    private static final String ENDPOINTS = "/v1/services/s/endpoints";

    private static final String HEARTBEAT = "/v1/instances/OWNER/heartbeat";

    /** Each line is a request, its body and the complaint. */
    private static final String REFUSED = """
            POST /v1/services/s/endpoints | {'host':'b','port':1,'ttl':60} | did you mean "ttl_ms"
            POST /v1/services/s/endpoints | {'host':'b','port':1,'ttlMs':60000} | did you mean "ttl_ms"
            POST /v1/services/s/endpoints | {'host':'b','port':1,'ttl_seconds':60} | did you mean "ttl_ms"
            POST /v1/services/s/endpoints | {'host':'b','port':1,'wieght':1} | did you mean "weight"
            POST /v1/services/s/endpoints | {'host':'b','port':1,'ID':'b'} | did you mean "id"
            POST /v1/services/s/endpoints | {'host':'b','port':1,'meta':{}} | did you mean "metadata"
            POST /v1/services/s/endpoints | {'host':'b','port':1,'services':['t']} | "services" would have no effect
            POST /v1/services/s/endpoints | {'host':'b','port':1,'attempt':1} | "attempt_key" is missing
            POST /v1/services/s/endpoints | {'host':'b','port':1,'ttl_ms':0} | from 1 ms to 24 hours
            POST /v1/services/s/endpoints | {'host':'b','port':1,'ttl_ms':9223372036854775807} | from 1 ms to 24 hours
            POST /v1/services/s/endpoints?ttl_ms=1 | {'host':'b','port':1} | "ttl_ms" belongs in the body
            POST /v1/instances | {'peer':PEER,'ttl_ms':60000} | "ttl_ms" would have no effect
            POST /v1/instances | {'peer':PEER,'if_absent':true} | "if_absent" would have no effect
            POST /v1/instances | {'peer':PEER,'extension':{}} | did you mean "extensions"
            POST /v1/instances | {'peer':{'instance_id':'OWNER','worker_address':[128],'weight':1}} | "weight"
            POST /v1/instances | {'peer':PEER,'listings':{'s':{'weight':1}}} | "s", which is not in
            POST /v1/instances | {'peer':PEER,'extensions':{'services':['s']},'listings':{'t':{}}} | "t", which is not in
            PUT /v1/services/s/instances/OWNER | {'metadata':{'muster.peer':'AA=='}} | from its worker address
            PUT /v1/services/s/instances/OWNER?weight=1 | | "weight" belongs in the body
            POST /v1/services/s/instances/OWNER/withdraw | {'timeout_ms':1} | "timeout_ms" would have no effect
            POST /v1/services/s/instances/OWNER/withdraw?timeout=1 | | did you mean "timeout_ms"
            POST /v1/services/s/withdrawals | {'host':'b','port':1,'timeout_ms':1} | "timeout_ms" would have no effect
            POST /v1/services/s/withdrawals | {'host':'API.example','port':80} | "id" is missing
            POST /v1/watch | {'seq':1,'follows':['s']} | did you mean "follow"
            """;

    private Owner peer;

    @BeforeEach
    void registerAPeer() {
        start();
        peer = newOwner().register("{'services':['s']}");
    }

    private Answer ask(Owner sender, String method, String path, String body) {
        return control.send(
                method,
                path.replace("OWNER", sender.id()),
                body.isEmpty() ? null : body.replace("PEER", sender.peerJson()).replace("OWNER", sender.id()),
                "content-type",
                "application/json",
                Owner.HEADER,
                sender.credential(),
                "x-muster-session",
                UUID.randomUUID().toString());
    }

    @Test
    void whatWouldHaveNoEffectIsRefusedByNameAndChangesNothing() {
        String before = open.get(ENDPOINTS).text();

        assertThat(REFUSED.lines()).allSatisfy(line -> {
            String[] parts = line.split(" *\\| *", 3);
            String[] request = parts[0].split(" ", 2);
            ask(peer, request[0], request[1], parts[1])
                    .isError(400, "bad_request")
                    .says(parts[2]);
        });

        assertThat(open.get(ENDPOINTS).text()).isEqualTo(before);
        peer.heartbeat().is(200);
    }

    @Test
    void aPlainEndpointIsChangedByPostAndAPutThatTriesIsRefused() {
        Owner plain = plain("s", "'id':'a','host':'a','port':1,'weight':7");
        String membership = "/v1/services/s/instances/OWNER";

        for (String change : List.of(
                "{'weight':5}",
                "{'weight':100}",
                "{'metadata':{'k':'v'}}",
                "{'host':'b'}",
                "{'port':2}",
                "{'ttl_ms':5000}")) {
            ask(plain, "POST", HEARTBEAT, change).isError(409, "conflict").says("POST");
            ask(plain, "PUT", membership, change).isError(409, "conflict").says("POST");
        }
        ask(plain, "PUT", membership, "").is(204);
        assertThat(open.get(ENDPOINTS).text()).contains("\"weight\":7");

        ask(plain, "POST", ENDPOINTS, "{'id':'a','host':'a','port':1,'weight':5}")
                .is(200);
        assertThat(open.get(ENDPOINTS).text()).contains("\"weight\":5");
    }

    @Test
    void whatTheHubSaidOrWasToldMayBeSentAgain() {
        String listed = open.get(ENDPOINTS).json().at("/endpoints/0").toString();
        ask(peer, "PUT", "/v1/services/s/instances/OWNER", listed.replace("\"weight\":100", "\"weight\":3"))
                .is(204);
        assertThat(open.get(ENDPOINTS).text()).contains("\"weight\":3");
        ask(peer, "PUT", "/v1/services/s/instances/OWNER", "{'port':9}").isError(409, "conflict");

        String body = "{'host':'A.example','port':1,'weight':7,'metadata':{'k':'v'},'ttl_ms':600000}";
        Answer answer = control.post(ENDPOINTS, body).is(200);
        Owner plain = new Owner(control, answer.field("instance_id"), answer.field("credential"));
        for (String again : List.of(body, answer.text())) {
            ask(plain, "POST", HEARTBEAT, again).is(200);
            ask(plain, "PUT", "/v1/services/s/instances/OWNER", again).is(204);
        }
        ask(plain, "DELETE", "/v1/instances/OWNER", body).is(204);
    }

    @Test
    void unknownFieldsParametersAndBodiesAreIgnored() {
        plain("s", "'host':'a','port':1,'priority':1,'services':null,'height':1,'ttl_jitter_ms':1,'_id':1");
        for (String body : List.of("{}", "null", "[]", "ping", "{'seq':1}", "{'instance_id':'OWNER'}")) {
            ask(peer, "POST", HEARTBEAT, body).is(200);
        }
        String query = "?_=1&namespace=a&utm_source=b&token=c";
        ask(peer, "GET", ENDPOINTS + query, "").is(200);
        ask(peer, "POST", "/v1/services/s/instances/OWNER/withdraw" + query + "&timeout_ms=0", "")
                .is(200);
        ask(peer, "POST", "/v1/instances" + query, "{'peer':PEER,'version':2,'host':'a'}")
                .is(200);
    }

    @Test
    void anEndpointWhoseIdIsItsAddressInAnotherSpellingKeepsThatId() {
        Owner stored = plain("t", "'id':'API.example:80','host':'API.example','port':80");

        Answer again = ask(stored, "POST", "/v1/services/t/endpoints", "{'host':'API.example','port':80}");

        assertThat(again.is(200).field("instance_id")).isEqualTo(stored.id());
        assertThat(listedIds("t")).containsExactly("API.example:80");
    }
}
