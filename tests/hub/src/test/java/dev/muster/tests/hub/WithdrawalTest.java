package dev.muster.tests.hub;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.hub.server.HubConfig;
import dev.muster.tests.support.Answer;
import dev.muster.tests.support.Events;
import dev.muster.tests.support.HubFixture;
import dev.muster.tests.support.Owner;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** Watch sessions and acknowledged withdrawal, over plain HTTP. */
class WithdrawalTest extends HubFixture {
    private static final String A = "'host':'10.0.0.1','port':80,'id':'a','ttl_ms':600000";
    private static final String CONFIRMED = "{'outcome':'confirmed','waiting_for':[]}";
    private static final String CART = "cart at 127.0.0.1";

    private final String secret = UUID.randomUUID().toString();
    private int seq;
    private boolean withdrawn;

    private Events follow() throws IOException {
        Events events = closing(open.events("/v1/watch?caller=cart", "x-muster-session: " + secret));
        assertThat(events.next("session").get("keep_alive_ms").asInt()).isEqualTo(2_000);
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

    private static void ends(Future<Answer> withdrawal, String outcome, String reason, String... callers)
            throws Exception {
        Answer answer = withdrawal.get().is(200);
        assertThat(answer.field("outcome")).as(answer.text()).isEqualTo(outcome);
        assertThat(answer.field("reason")).contains(reason);
        assertThat(answer.json().get("waiting_for").valueStream().map(JsonNode::asString))
                .containsExactly(callers);
    }

    private void cutTheStream(Events events) throws IOException {
        events.close();
        await().until(() -> tell("'follow':[]").status() == 404);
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
        if (answer.equals("released")) {
            withdrawal.get().isJson(CONFIRMED);
        } else {
            ends(withdrawal, "unconfirmed", "cannot say when calls end", CART);
        }
    }

    @Test
    void atTheDeadlineItNamesWhoHasNotLetGo() throws Exception {
        start();
        Owner owner = plain("s", A);
        follow();
        ends(withdraw(owner, 100), "timed_out", "did not answer", CART);
        tell("'unfollow':['s']").is(204);
        withdraw(owner, 30_000).get().isJson(CONFIRMED);
    }

    @Test
    void aDisconnectedSessionIsAwaitedForItsGraceAndThenNamedWhileItIsRemembered() throws Exception {
        start();
        Owner owner = plain("s", A);
        cutTheStream(follow());
        Future<Answer> withdrawal = withdraw(owner, 30_000);
        await().until(() -> listedIds("s").isEmpty());
        pass(Duration.ofMillis(4999));
        stays(() -> !withdrawal.isDone());
        pass(Duration.ofMillis(1));
        ends(withdrawal, "unconfirmed", "lost the hub with no goodbye", CART);

        pass(Duration.ofSeconds(294));
        stays(() -> withdraw(owner, 30_000).get().field("outcome").equals("unconfirmed"));
        pass(Duration.ofSeconds(1));
        await().untilAsserted(() -> withdraw(owner, 30_000).get().isJson(CONFIRMED));
    }

    @Test
    void aSessionThatNeverAnswersIsCutOffAndSlowsOnlyOneWithdrawal() throws Exception {
        start();
        Events events = follow();
        Owner owner = plain("s", A);
        events.next("change");
        Future<Answer> first = withdraw(owner, 30_000);
        ticket(events);
        pass(Duration.ofSeconds(30));
        ends(first, "timed_out", "did not answer", CART);
        assertThat(events.frame()).isNull();
        ends(withdraw(plain("s", A), 30_000), "unconfirmed", "stopped answering", CART);
    }

    @Test
    void aSessionThatSaysItIsBusyKeepsItsStream() throws Exception {
        start();
        Owner owner = plain("s", A);
        Events events = follow();
        Future<Answer> withdrawal = withdraw(owner, 30_000);
        tell("'in_use':[" + ticket(events) + "]").is(204);
        pass(Duration.ofSeconds(30));
        ends(withdrawal, "timed_out", "still had a call open", CART);
        tell("'follow':[]").is(204);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aGoodbyeNeedsNoOpenStream(boolean byDelete) throws Exception {
        start();
        cutTheStream(follow());
        seq = -1;
        (byDelete ? open.send("DELETE", "/v1/watch", null, "x-muster-session", secret) : tell("'leaving':true"))
                .is(204);
        withdraw(plain("s", A), 30_000).get().isJson(CONFIRMED);
    }

    @Test
    void aReturningSessionIsToldOnlyOfThoseThatLeftOnPurposeSinceItsList() throws Exception {
        start();
        plain("s", "'host':'10.0.0.1','port':80,'id':'earlier'").unregister().is(204);
        Owner deleted = plain("s", "'host':'10.0.0.1','port':80,'id':'deleted'");
        plain("s", "'host':'10.0.0.1','port':80,'id':'expired','ttl_ms':1000");
        plain("s", A).unregister().is(204);
        plain("s", A);
        String revision = open.get("/v1/services/s/endpoints").field("revision");
        deleted.unregister().is(204);
        pass(Duration.ofMinutes(9));
        await().until(() -> listedIds("s").equals(List.of("a")));

        Events events = closing(open.events("/v1/watch", "x-muster-session: " + secret));
        events.next("session");
        tell("'follow':['s'],'since':{'s':" + revision + "}").is(204);
        assertThat(events.next("departed").get("ids").toString()).isEqualTo("[\"deleted\"]");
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
        ends(withdraw(plain("s", A), 30_000), "unconfirmed", "use a watch session", "a watcher at 127.0.0.1");
    }

    @ParameterizedTest
    @CsvSource({"keep_alive_ms, 2000, 8000", "keep_alive_ms, 10000, 25500", "warm_up_ms, 5000, 5000"})
    void aHubThatHasJustStartedCannotConfirm(String key, int value, int warmUpMillis) throws Exception {
        config = HubConfig.defaults()
                .withPorts(open.number(), control.number())
                .with("node_port", "off")
                .with(key, value);
        start();
        pass(Duration.ofMillis(warmUpMillis - 1));
        ends(withdraw(plain("s", A), 30_000), "unconfirmed", "warm_up_ms");
        pass(Duration.ofMillis(1));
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
        ends(withdrawal, "unconfirmed", "the hub is stopping", CART);
    }
}
