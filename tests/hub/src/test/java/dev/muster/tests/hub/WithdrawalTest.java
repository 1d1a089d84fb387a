package dev.muster.tests.hub;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.tests.support.Answer;
import dev.muster.tests.support.Events;
import dev.muster.tests.support.HubFixture;
import dev.muster.tests.support.Owner;
import java.io.IOException;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Watch sessions and acknowledged withdrawal, over plain HTTP. */
class WithdrawalTest extends HubFixture {
    private static final String A = "'host':'10.0.0.1','port':80,'id':'a','ttl_ms':600000";
    private static final String CONFIRMED = "{'outcome':'confirmed','waiting_for':[]}";
    private static final String UNCONFIRMED = "{'outcome':'unconfirmed','waiting_for':[]}";

    private final String secret = UUID.randomUUID().toString();
    private int seq;
    private boolean withdrawn;

    private Events follow() throws IOException {
        Events events = closing(open.events("/v1/watch?caller=cart", "x-muster-session: " + secret));
        assertThat(events.next("session").get("keep_alive_ms").asInt()).isEqualTo(10_000);
        tell("'follow':['s']").is(204);
        if (withdrawn) {
            assertThat(events.next("departed").get("ids").toString()).isEqualTo("[\"a\"]");
        }
        assertThat(events.next("snapshot").get("service").asString()).isEqualTo("s");
        return events;
    }

    private Answer tell(String fields) {
        return open.post("/v1/watch", "{'seq':" + ++seq + "," + fields + "}", "x-muster-session", secret);
    }

    private Future<Answer> withdraw(Owner owner, int timeoutMillis) {
        withdrawn = true;
        return async(() ->
                owner.send("POST", "/v1/services/s/instances/" + owner.id() + "/withdraw?timeout_ms=" + timeoutMillis));
    }

    private static String ticket(Events events) throws IOException {
        assertThat(events.next("change").get("removed").toString()).isEqualTo("[\"a\"]");
        return events.next("withdrawal").get("ticket").asString();
    }

    @ParameterizedTest
    @ValueSource(strings = {"released", "untracked"})
    void aWithdrawalEndsWhenEachSessionHasAnswered(String answer) throws Exception {
        start();
        Owner owner = plain("s", A);
        Events events = follow();
        Future<Answer> withdrawal = withdraw(owner, 30_000);
        String ticket = ticket(events);
        open.post(
                        "/v1/watch",
                        "{'seq':9,'released':[" + ticket + "]}",
                        "x-muster-session",
                        UUID.randomUUID().toString())
                .is(404);
        stays(() -> !withdrawal.isDone());
        assertThat(listedIds("s")).isEmpty();
        owner.lookUp().is(200);

        tell("'" + answer + "':[" + ticket + "]").is(204);
        withdrawal.get().isJson(answer.equals("released") ? CONFIRMED : UNCONFIRMED);
    }

    @Test
    void atTheDeadlineItNamesWhoHasNotLetGo() throws Exception {
        start();
        Owner owner = plain("s", A);
        follow();
        withdraw(owner, 100).get().isJson("{'outcome':'timed_out','waiting_for':['cart at 127.0.0.1']}");
        tell("'unfollow':['s']").is(204);
        withdraw(owner, 30_000).get().isJson(CONFIRMED);
    }

    @Test
    void aDisconnectedSessionCountsUntilItsGraceEnds() throws Exception {
        start();
        Owner owner = plain("s", A);
        follow().close();
        await().until(() -> tell("'follow':[]").status() == 404);
        Future<Answer> withdrawal = withdraw(owner, 30_000);
        pass(Duration.ofMillis(4999));
        stays(() -> !withdrawal.isDone());
        pass(Duration.ofMillis(1));
        withdrawal.get().isJson(UNCONFIRMED);
        withdraw(owner, 30_000).get().isJson(CONFIRMED);
    }

    @Test
    void aSessionThatComesBackIsAskedAgain() throws Exception {
        start();
        Owner owner = plain("s", A);
        Events first = follow();
        Future<Answer> withdrawal = withdraw(owner, 30_000);
        String ticket = ticket(first);
        Events second = follow();
        assertThat(first.frame()).isNull();
        assertThat(second.next("withdrawal").get("ticket").asString()).isEqualTo(ticket);
        open.send("DELETE", "/v1/watch", null, "x-muster-session", secret).is(204);
        withdrawal.get().isJson(CONFIRMED);
    }

    @Test
    void aDelayedMessageChangesNothing() throws Exception {
        start();
        Owner owner = plain("s", A);
        follow();
        seq = 0;
        tell("'unfollow':['s']").isError(409, "conflict");
        assertThat(withdraw(owner, 50).get().field("outcome")).isEqualTo("timed_out");
    }

    @ParameterizedTest
    @ValueSource(strings = {"/v1/services/s/watch", "/v1/services/s/endpoints/watch"})
    void aWatcherThatCannotAcknowledgeMakesItUnconfirmed(String path) throws Exception {
        start();
        closing(open.events(path)).frame();
        withdraw(plain("s", A), 30_000).get().isJson(UNCONFIRMED);
    }

    @Test
    void aHubThatHasJustStartedCannotConfirm() throws Exception {
        set("warm_up_ms", 5000);
        start();
        withdraw(plain("s", A), 30_000).get().isJson(UNCONFIRMED);
        pass(Duration.ofSeconds(5));
        withdraw(plain("s", A), 30_000).get().isJson(CONFIRMED);
    }

    @Test
    void aStoppingHubEndsItUnconfirmed() throws Exception {
        start();
        Owner owner = plain("s", A);
        Events events = follow();
        Future<Answer> withdrawal = withdraw(owner, 50_000);
        ticket(events);
        hub.close();
        withdrawal.get().isJson(UNCONFIRMED);
    }
}
