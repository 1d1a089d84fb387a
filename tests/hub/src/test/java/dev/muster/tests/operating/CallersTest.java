package dev.muster.tests.operating;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Lease;
import dev.muster.discovery.Withdrawal;
import dev.muster.tests.support.Answer;
import dev.muster.tests.support.Events;
import dev.muster.tests.support.Owner;
import java.io.IOException;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

class CallersTest extends OperatingFixture {
    private Events session(String name) throws IOException {
        String secret = UUID.randomUUID().toString();
        Events stream = closing(open.events("/v1/watch?caller=" + name, "x-muster-session: " + secret));
        stream.next("session");
        open.post("/v1/watch", "{'seq':1,'follow':['web']}", "x-muster-session", secret)
                .is(204);
        return stream;
    }

    private void awaitCallers(String... expected) {
        await().untilAsserted(() -> assertThat(operator.callers("web").callers())
                .extracting(caller ->
                        caller.name().replace(" at 127.0.0.1", "") + ": " + caller.protocol() + ", " + caller.state())
                .containsExactly(expected));
    }

    @Test
    void itShowsWhoFollowsAndAnOperatorCanForgetOneThatHasEnded() throws Exception {
        start();
        Lease first = register("web", "a");
        Lease second = register("web", "b");
        follow("web", "checkout");
        follow("other", "elsewhere");
        Events watch = closing(open.events("/v1/services/web/watch"));
        session("crashed").close();
        awaitCallers("crashed: session, reconnecting", "a watcher: watch, connected", "checkout: session, connected");

        watch.close();
        pass(Duration.ofSeconds(6));
        awaitCallers("crashed: session, away", "checkout: session, connected");
        assertThat(operator.callers("web").callers().getFirst().forgottenIn()).hasValue(Duration.ofSeconds(294));
        assertThat(client.withdraw(first, PATIENCE).waitingFor()).containsExactly("crashed at 127.0.0.1");

        assertThatThrownBy(() -> operator.forget("web", "checkout")).hasMessageContaining("is connected");
        assertThatThrownBy(() -> operator.forget("web", "nobody")).hasMessageContaining("no caller named");
        operator.because("its machine is gone").forget("web", "crashed");

        assertThat(client.withdraw(second, PATIENCE).outcome()).isEqualTo(Withdrawal.Outcome.CONFIRMED);
        await().untilAsserted(() -> assertThat(kinds("web"))
                .endsWith("withdrew", "unconfirmed", "caller_forgotten", "withdrew", "confirmed"));
    }

    @Test
    void oneThatNeverAnswersIsSilent() throws Exception {
        start();
        Owner owner = plain("web", "'host':'192.0.2.1','port':80,'ttl_ms':3600000");
        session("frozen");
        Future<Answer> withdrawal =
                async(() -> owner.send("POST", "/v1/services/web/instances/" + owner.id() + "/withdraw"));
        awaitWaitingFor("frozen");
        assertThat(client.status().withdrawals().getFirst().remaining().orElseThrow())
                .isBetween(Duration.ofSeconds(1), Duration.ofSeconds(10));

        pass(Duration.ofSeconds(10));

        assertThat(withdrawal.get().field("outcome")).isEqualTo("timed_out");
        awaitCallers("frozen: session, silent");
    }
}
