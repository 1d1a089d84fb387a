package dev.muster.tests.hub;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.tests.support.Answer;
import dev.muster.tests.support.HubFixture;
import dev.muster.tests.support.Owner;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A request that succeeds has been applied whole. */
class NothingIgnoredTest extends HubFixture {
    private static final String ENDPOINTS = "/v1/services/s/endpoints";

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
            POST /v1/services/s/endpoints?ttl_ms=1 | {'host':'b','port':1} | "ttl_ms" is unknown
            POST /v1/instances | {'peer':PEER,'ttl_ms':60000} | "ttl_ms" would have no effect
            POST /v1/instances | {'peer':PEER,'if_absent':true} | "if_absent" would have no effect
            POST /v1/instances | {'peer':PEER,'extension':{}} | did you mean "extensions"
            POST /v1/instances | {'peer':{'instance_id':'OWNER','worker_address':[128],'weight':1}} | "weight"
            POST /v1/instances | {'peer':PEER,'listings':{'s':{'weight':1}}} | "s", which is not in
            POST /v1/instances | {'peer':PEER,'extensions':{'services':['s']},'listings':{'t':{}}} | "t", which is not in
            POST /v1/instances | {'peer':PEER,'extensions':{'services':['s']},'listings':{'s':{'port':1}}} | "port"
            PUT /v1/services/s/instances/OWNER | {'weight':1,'host':'b'} | "host" would have no effect
            PUT /v1/services/s/instances/OWNER | {'metadata':{'muster.peer':'AA=='}} | from its worker address
            PUT /v1/services/s/instances/OWNER?weight=1 | | "weight" is unknown
            POST /v1/instances/OWNER/heartbeat | {'ttl_ms':60000} | takes no body
            POST /v1/instances/OWNER/heartbeat | weight=1 | not valid JSON
            DELETE /v1/instances/OWNER | {'services':['t']} | takes no body
            POST /v1/services/s/instances/OWNER/withdraw | {'timeout_ms':1} | takes no body
            POST /v1/services/s/instances/OWNER/withdraw?timeout=1 | | [timeout_ms, remaining_ms]
            POST /v1/services/s/instances/OWNER/withdraw?timeout_ms=1&timeout_ms=2 | | repeated
            POST /v1/services/s/withdrawals | {'host':'b','port':1,'timeout_ms':1} | "timeout_ms" would have no effect
            GET /v1/services/s/endpoints?zone=a | | "zone" is unknown
            GET /v1/services/s/endpoints | {'metadata':{'zone':'a'}} | takes no body
            GET /v1/services/s/endpoints/watch?since=1 | | "since" is unknown
            GET /v1/watch | {'follow':['s']} | no body
            POST /v1/watch | {'seq':1,'follows':['s']} | did you mean "follow"
            POST /v1/watch | {'seq':1,'since':{'s':0}} | not in "follow"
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

        for (String change : List.of("{'weight':5}", "{'weight':100}", "{'metadata':{'k':'v'}}")) {
            ask(plain, "PUT", membership, change).isError(409, "conflict").says("POST");
        }
        ask(plain, "PUT", membership, "").is(204);
        assertThat(open.get(ENDPOINTS).text()).contains("\"weight\":7");

        ask(plain, "POST", ENDPOINTS, "{'id':'a','host':'a','port':1,'weight':5}")
                .is(200);
        assertThat(open.get(ENDPOINTS).text()).contains("\"weight\":5");
    }

    @Test
    void aFieldOfALaterClientANullAndAnEmptyBodyAskForNothing() {
        plain("s", "'host':'a','port':1,'priority':1,'tags':[],'listings':null,'cost':1");
        for (String body : List.of("{}", "null", "{'seq':1}", "{'instance_id':'OWNER'}")) {
            ask(peer, "POST", "/v1/instances/OWNER/heartbeat", body).is(200);
        }
        ask(peer, "POST", "/v1/instances", "{'peer':PEER,'version':2}").is(200);
    }
}
