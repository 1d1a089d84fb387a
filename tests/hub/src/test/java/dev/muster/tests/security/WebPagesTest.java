package dev.muster.tests.security;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.tests.support.Answer;
import dev.muster.tests.support.HubFixture;
import dev.muster.tests.support.Line;
import dev.muster.tests.support.Port;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What a page in a browser on the hub's machine can send. Every name here is only a header's text: none is dialled. */
class WebPagesTest extends HubFixture {
    private static final String ENDPOINTS = "/v1/services/s/endpoints";
    private static final String OWN_HOST = "Host: 127.0.0.1";

    private static Answer ask(Port port, String request, String body, String... headers) throws IOException {
        try (Line line = new Line(port)) {
            return line.send(request + " HTTP/1.1\r\n" + String.join("\r\n", headers) + "\r\nContent-Length: "
                            + body.length() + "\r\n\r\n" + body)
                    .answer();
        }
    }

    private Answer register(String... headers) throws IOException {
        return ask(
                control,
                "POST " + ENDPOINTS,
                "{\"id\":\"a\",\"host\":\"192.0.2.6\",\"port\":6}",
                "Content-Type: application/json",
                String.join("\r\n", headers));
    }

    @Test
    void aPageWhoseNameWasReboundNeitherReplacesNorReadsAnEndpoint() throws IOException {
        start();
        plain("s", "'id':'a','host':'192.0.2.1','port':1");

        register("Host: other.example:8337", "Origin: http://other.example:8337")
                .isError(400, "bad_request")
                .says("allowed_hosts")
                .says("other.example");

        assertThat(open.get(ENDPOINTS).text()).contains("192.0.2.1").doesNotContain("192.0.2.6");
        for (Port port : List.of(open, control)) {
            for (String path : List.of(ENDPOINTS, ENDPOINTS + "/watch", "/v1/health", "/metrics", "/ui", "/absent")) {
                ask(port, "GET " + path, "", "Host: other.example").is(400).says("allowed_hosts");
            }
        }
    }

    @Test
    void onlyAddressesLocalhostAndTheAllowedNamesAreAnswered() throws IOException {
        set("allowed_hosts", List.of("Hub.Example.", "hub_1", "Bücher.example"));
        start();

        String answered = """
                127.0.0.1 127.0.0.1:1337 192.0.2.1:80 [::1] [::1]:1337 [2001:DB8::1]:80 [::ffff:127.0.0.1]
                localhost LocalHost:1337 localhost. localhost.:1337 localhost: hub.example HUB.example.:443 hub_1:80
                xn--bcher-kva.example""";
        for (String host : answered.split("\\s", -1)) {
            assertThat(ask(open, "GET /v1/health", "", "Host: " + host).status())
                    .as(host)
                    .isEqualTo(200);
        }
        String refused = """
                hub example a.hub.example hub.example.other.example localhost.other.example 127.0.0.1.other.example
                localhost.. localhost:80@other.example other.example:80:80 [localhost] [::1 [::1]x ::1 :80 . 1337""";
        for (String host : refused.split("\\s", -1)) {
            assertThat(ask(open, "GET /v1/health", "", "Host: " + host).text())
                    .as(host)
                    .contains("allowed_hosts");
        }
    }

    @Test
    void aHealthCheckThatNamesNoHostIsAnswered() throws IOException {
        start();

        closing(new Line(open)).send("GET /v1/health HTTP/1.0\r\n\r\n").answer().is(200);
    }

    @Test
    void soIsNginxsNameForItsUpstreamButNoSitesNameThatItPassesOn() throws IOException {
        start();
        String request = "GET /v1/status HTTP/1.0\r\nHost: %s\r\n\r\n";

        closing(new Line(open)).send(request.formatted("muster_hub")).answer().is(200);
        for (String site : List.of("other.example", "other.", "other:1337")) {
            closing(new Line(open)).send(request.formatted(site)).answer().says("allowed_hosts");
        }
    }

    @Test
    void http2WhichHasNoHostHeaderIsNotServed() throws IOException {
        start();

        int status = closing(new Line(open))
                .send("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")
                .answer()
                .status();

        assertThat(status).isGreaterThanOrEqualTo(400);
    }

    @Test
    void aPageOfAnotherSiteCanSendNoFormNotEvenOneWithNoBody() throws IOException {
        start();
        String probe = "POST /v1/instances/" + newOwner().id() + "/probe";
        ask(control, probe, "", OWN_HOST).is(404);

        for (String origin : List.of("https://other.example", "http://192.0.2.6", "http://[2001:db8::6]:80", "null")) {
            ask(control, probe, "", OWN_HOST, "Origin: " + origin, "Content-Type: text/plain")
                    .is(400)
                    .says("allowed_hosts");
            register(OWN_HOST, "Origin: " + origin).is(400);
        }

        assertThat(listedIds("s")).isEmpty();
    }

    @Test
    void itCanLinkToTheHubButHoldsNoWatchInAnImageOrAFrame() throws IOException {
        start();
        String crossSite = "Sec-Fetch-Site: cross-site";

        ask(open, "GET /v1/status", "", OWN_HOST, crossSite, "Sec-Fetch-Dest: document")
                .is(200);
        for (String destination : List.of("image", "iframe", "empty")) {
            ask(open, "GET " + ENDPOINTS + "/watch", "", OWN_HOST, crossSite, "Sec-Fetch-Dest: " + destination)
                    .is(400)
                    .says("another site");
        }
    }

    @Test
    void theHubsOwnPagesAndThoseOfThisMachineOrAnAllowedNameAreAnswered() throws IOException {
        set("allowed_hosts", "hub.example, other.example");
        start();

        for (String origin : List.of("http://localhost:3000", "http://[::1]:3000", "https://hub.example")) {
            register(OWN_HOST, "Origin: " + origin, "Sec-Fetch-Site: cross-site")
                    .is(200);
        }
        register("Host: 192.0.2.1:8080", "Origin: http://192.0.2.1:8080").is(200);
    }

    @Test
    void anInsecureHubAnswersToAnyName() throws IOException {
        set("insecure", true);
        start();

        register("Host: other.example", "Origin: http://another.example").is(200);
    }
}
