package dev.muster.tests.operators;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Pick;
import dev.muster.discovery.View;
import dev.muster.hub.client.HubClient;
import dev.muster.hub.server.Hub;
import dev.muster.tests.servers.Certificates;
import dev.muster.tests.servers.Ports;
import dev.muster.tests.support.Events;
import dev.muster.tests.support.Port;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;

/** An operator's work, done on the dashboard alone. */
@Tag("long")
class DashboardActionsTest extends DashboardFixture {
    private void registerAFleet(HubClient client) {
        for (int i = 1; i <= 6; i++) {
            Endpoint endpoint = Endpoint.of("10.0.1." + i, 8080)
                    .withMetadata(Map.of("zone", i % 2 == 0 ? "b" : "a", "version", i == 6 ? "2.5" : "2.4"));
            client.register("billing", endpoint, Duration.ofHours(1));
        }
        Stream.of("checkout", "inventory", "search")
                .forEach(service -> client.register(service, Endpoint.parse("10.0.2.1:8080"), Duration.ofHours(1)));
    }

    private static void confirm(String... outcome) {
        browser.click("#confirm");
        browser.awaitText("#progress", outcome);
    }

    private static void confirmAndClose(String... outcome) {
        confirm(outcome);
        browser.click("#close");
    }

    @Test
    void everyActionAsksFirstAndShowsItsProgressAndItsOutcome() throws Exception {
        startEmpty();
        HubClient client = client();
        registerAFleet(client);
        View view = closing(View.follow(
                        closing(HubClient.builder(uri()).name("checkout-7").connect()), "billing"))
                .awaitLoaded(PATIENCE);
        Pick call = view.where(endpoint -> endpoint.host().equals("10.0.1.1")).pick();
        visit("ready");
        browser.click("#services [data-key=billing] a");
        browser.awaitText("#callers", "checkout-7", "connected");
        browser.awaitText("#shares", "16.7%", "10.0.1.6:8080");

        browser.click("#traffic [data-action=split]");
        browser.fill("where", "version=2.5", "percent", "5", "by", "on-call", "reason", "canary of 2.5");
        confirmAndClose("Done");
        browser.awaitText("#shares", "5%", "version=2.5 (1 endpoint)", "95%");

        browser.click("#endpoints [data-action=cordon]");
        browser.awaitText("#question", "Cordon 10.0.1.1:8080 in billing?");
        browser.type(Keys.ESCAPE);
        assertThat(client.operator().rules().cordons()).isEmpty();
        browser.click("#endpoints [data-action=cordon]");
        browser.fill("reason", "bad disk");
        confirm("Waiting for checkout-7");
        browser.awaitText("#endpoints", "cordoned", "by on-call at 127.0.0.1: bad disk");
        browser.screenshot("waiting");
        browser.run("document.querySelector('dialog').close()");
        browser.resize(1400, 1330);
        browser.awaitText("#history", "bad disk");
        browser.screenshot("service");
        browser.prefer("dark");
        browser.screenshot("service-dark");
        browser.run("document.querySelector('dialog').showModal()");
        call.close();
        browser.awaitText("#progress", "Confirmed: every caller has let go of 1 endpoint");
        browser.click("#close");

        browser.click("[data-action=add]");
        browser.fill("address", "127.0.0.1:" + Ports.free(), "id", "legacy", "check", "http://192.0.2.1/");
        confirm("only to its endpoint's own host");
        browser.fill("check", "tcp");
        confirmAndClose("Done");
        browser.awaitText("#endpoints", "legacy", "its check fails: connection refused");
        for (String action : List.of("remove", "uncordon", "clearSplit")) {
            browser.click("[data-action=" + action + "]");
            confirmAndClose(action.equals("remove") ? "Confirmed" : "Done");
        }
        browser.awaitText("#rules", "No cordon and no split");
        browser.awaitText(
                "#history",
                "split",
                "canary of 2.5",
                "cordoned",
                "confirmed",
                "check failed",
                "removed",
                "uncordoned",
                "split cleared");
        assertThat(view.endpoints()).hasSize(6).extracting(Endpoint::weight).containsOnly(100);
    }

    @Test
    void aCordonThatEmptiesAServiceAsksAgainAndACallerThatHasEndedCanBeForgotten() throws Exception {
        start();
        plain("web", endpoint("10.0.0.1", 80) + ",'ttl_ms':3600000,'metadata':{'zone':'a'}");
        String secret = UUID.randomUUID().toString();
        try (Events session = open.events("/v1/watch?caller=crashed", "x-muster-session: " + secret)) {
            session.next("session");
            open.post("/v1/watch", "{'seq':1,'follow':['web']}", "x-muster-session", secret)
                    .is(204);
        }
        visit("http://127.0.0.1:" + control.number() + "/ui#service=web", "ready");
        browser.awaitText("#callers", "reconnecting");
        pass(Duration.ofSeconds(6));
        browser.awaitText("#callers", "away");

        browser.click("[data-action=cordonWhere]");
        browser.fill("where", "zone=a");
        confirm("would leave no endpoint to call in web");
        browser.click("[name=force]");
        confirmAndClose("The change stands. Unconfirmed", "crashed");
        browser.click("[data-action=forget]");
        confirmAndClose("Done");

        browser.awaitText("#callers", "Nobody follows");
        browser.awaitText("#shares", "No endpoint here can take a call");
    }

    @Test
    void overTlsAndOnAPhoneAnOperatorsTokenIsAskedForAndWorksInItsNamespace() throws Exception {
        Certificates.Issued issued = closing(new Certificates()).issue("127.0.0.1");
        set(
                "tls_cert_file",
                issued.cert().toString(),
                "tls_key_file",
                issued.key().toString(),
                "protect_reads",
                false);
        hub = builder()
                .token("provider")
                .allowOperator("operator", List.of("staging"))
                .serve();
        HubClient staging = closing(HubClient.builder(uri() + "/staging?ca_file=" + issued.ca())
                .token("provider")
                .connect());
        registerAFleet(staging);
        visit("https://127.0.0.1:" + control.number() + "/ui#namespace=staging&service=billing", "ready");
        browser.resize(390, 844);

        browser.click("#endpoints [data-action=cordon]");
        browser.awaitText("#effect", "This is in staging");
        confirm("needs an operator's token");
        browser.screenshot("phone-dialog");
        browser.fill("token", "provider");
        confirm("may not operate");
        browser.fill("token", "operator");
        confirmAndClose("Confirmed");

        assertThat(staging.resolve("billing").endpoints()).hasSize(5);
        browser.awaitText("#rules", "with a token");
    }

    @Test
    void thePublicPortOnlyReadsAndLeadsToTheControlPort() {
        start();
        plain("web", endpoint("10.0.0.1", 80));
        visit("http://127.0.0.1:" + open.number() + "/ui#service=web", "ready");
        browser.awaitText("#endpoints", "10.0.0.1:80");
        assertThat(browser.text("#page")).doesNotContain("Cordon…", "Split…");

        browser.click("#read-only a");

        browser.awaitText("#page", "10.0.0.1:80", "Cordon…", "Split…");
    }

    @Test
    void itShowsTheHubsOfAClusterAndWorksOnThroughAnElection() throws Exception {
        List<Hub> members = startCluster();
        int leader = "abc".indexOf(client().cluster().leader().orElseThrow());
        Hub shown = members.get((leader + 1) % 3);
        HubClient client = closing(HubClient.connect(shown.uri()));
        registerAFleet(client);
        visit(shown.controlUrl() + "/ui", "ready");
        browser.awaitText("#members", "(this one)", "leader", "follower");

        members.get(leader).close();
        browser.awaitText("#members", "leader", "follower", "unreachable");
        browser.screenshot("cluster");
        assertThat(new Port(shown.publicAddress().getPort()).get("/metrics").text())
                .contains("muster_hub_members{role=\"unreachable\"} 1.0");
        browser.click("[data-action=cordonWhere]");
        browser.fill("where", "zone=b");
        confirmAndClose("Confirmed", "3 endpoints");
        assertThat(browser.complaints()).isEmpty();

        members.get((leader + 2) % 3).close();
        browser.awaitText("#state", "not ready");
        browser.awaitText("#problem", "may be behind");
    }
}
