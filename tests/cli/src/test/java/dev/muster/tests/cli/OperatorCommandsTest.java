package dev.muster.tests.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Pick;
import dev.muster.discovery.View;
import dev.muster.hub.client.HubClient;
import dev.muster.tests.servers.Child;
import dev.muster.tests.servers.Ports;
import dev.muster.tests.support.Answer;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("long")
class OperatorCommandsTest extends CliFixture {
    private HubClient staging;

    @BeforeEach
    void startWithTwoEndpointsInStaging() {
        startEmpty();
        environment.put("MUSTER_REGISTRY", uri() + "/staging");
        staging = closing(HubClient.connect(uri() + "/staging?name=checkout"));
        staging.register("web", Endpoint.parse("192.0.2.1:80").withMetadata("zone", "a"), Duration.ofDays(1));
        staging.register("web", Endpoint.parse("192.0.2.2:80").withMetadata("zone", "b"), Duration.ofDays(1));
    }

    @Test
    void aCordonShowsWhoHasYetToLetGoAndThenItsOutcomeAndTheRulesAndHistoryHaveIt() throws Exception {
        Pick call = closing(View.follow(staging, "web"))
                .awaitLoaded(PATIENCE)
                .where("zone", "b")
                .pick();

        Child cordon =
                muster("cordon", "--where", "zone=b", "--reason", "power work", "--for", "1d", "--by", "on-call");
        await().until(() -> cordon.err().contains("muster: waiting for \"checkout at 127.0.0.1\""));
        call.close();

        assertThat(cordon.awaitExit()).isZero();
        assertThat(cordon.out()).containsExactly("cordoned web 192.0.2.2:80", "confirmed: every caller has let go");
        assertThat(run("rules"))
                .startsWith(
                        "cordon every service where zone=b",
                        "  now     matches 1 endpoint",
                        "  by      on-call at 127.0.0.1",
                        "  reason  power work")
                .hasSize(6);
        assertThat(run("resolve", "web", "--all"))
                .containsExactly(
                        "192.0.2.1:80 zone=a", "192.0.2.2:80 zone=b  (cordoned by on-call at 127.0.0.1: power work)");
        assertThat(fail(1, "cordon", "web", "192.0.2.1:80")).contains("--force");
        assertThat(run("callers", "web"))
                .containsExactly(
                        "NAME                   PROTOCOL  STATE", "checkout at 127.0.0.1  session   connected");
        assertThat(run("uncordon", "--where", "zone=b")).containsExactly("uncordoned every service where zone=b");
        assertThat(String.join("\n", run("history", "web", "--since", "1h")))
                .containsSubsequence(
                        "registered",
                        "cordoned",
                        "for 24h",
                        "by on-call at 127.0.0.1: power work",
                        "confirmed",
                        "uncordoned");
    }

    @Test
    void aSplitSaysWhatEachSideGetsAndASwitchThatIsNotConfirmedHasAStatusOfItsOwn() throws Exception {
        assertThat(run("split", "web", "zone=b", "2.5%"))
                .containsExactly("2.5% to web where zone=b: 2.5% on 1 endpoint, 97.5% on the other 1");

        closing(closing(View.follow(staging, "web"))
                .awaitLoaded(PATIENCE)
                .where("zone", "a")
                .pick());
        Child flip = muster("split", "web", "zone=b", "100%", "--timeout", "200ms", "--json");
        assertThat(flip.awaitExit()).isEqualTo(3);
        assertThat(Answer.parse(flip.out().getFirst()).get("outcome").asString())
                .isEqualTo("timed_out");

        assertThat(run("split", "web", "--clear")).containsExactly("cleared the split of web");
    }

    @Test
    void addSaysWhyItsEndpointIsNotListed() throws Exception {
        Child add = muster("add", "db", "127.0.0.1:" + Ports.free(), "--id", "main", "--check", "tcp");
        assertThat(add.awaitExit()).isZero();
        assertThat(add.err()).containsExactly("muster: it is not listed: its check fails: connection refused");

        assertThat(run("remove", "db", "main"))
                .containsExactly("removed db main", "confirmed: every caller has let go");
    }

    @Test
    void aBadSelectorShareOrDurationIsNamedAndChangesNothing() throws Exception {
        assertThat(fail(2, "cordon", "web")).contains("SERVICE ID, or --where");
        assertThat(fail(2, "cordon", "--where", "zone")).contains("\"zone\" must be KEY=VALUE");
        assertThat(fail(2, "cordon", "--where", "zone=a", "--for", "60")).contains("--for");
        assertThat(fail(2, "split", "web", "zone=b", "0.05")).contains("\"0.05\"", "percent sign");
        assertThat(fail(2, "split", "web", "zone=b", "101%")).contains("\"101%\"");
        assertThat(fail(2, "rules", "--registry", "memory:")).contains("only a hub");
        assertThat(staging.operator().history(PATIENCE.multipliedBy(100)).events())
                .hasSize(2);
    }
}
