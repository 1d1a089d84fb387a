package dev.muster.tests.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Hold;
import dev.muster.discovery.View;
import dev.muster.hub.client.HubClient;
import dev.muster.hub.protocol.HubHistory;
import dev.muster.tests.support.Answer;
import dev.muster.tests.support.Callers;
import dev.muster.tests.support.Fleet;
import dev.muster.tests.support.HubFixture;
import dev.muster.tests.support.HubProcess;
import dev.muster.tests.support.Owner;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code muster serve} by itself, when it is killed and when its disk takes no more. */
@Tag("long")
class LoneHubTest extends HubFixture {
    private static final Duration TTL = Duration.ofSeconds(3);

    @TempDir
    Path folder;

    private final HubProcess process = closing(new HubProcess());
    private final Map<String, Owner> acknowledged = new ConcurrentHashMap<>();

    private Answer tryRegister(String id) {
        Answer answer = process.control.post(
                "/v1/services/t/endpoints", "{'host':'10.0.0.1','port':1,'ttl_ms':600000,'id':'" + id + "'}");
        if (answer.status() == 200) {
            acknowledged.put(id, new Owner(process.control, answer.field("instance_id"), answer.field("credential")));
        }
        return answer;
    }

    private void killAndFindAllThatWasAcknowledged() throws InterruptedException {
        process.startAgain().awaitReady();
        acknowledged.values().forEach(owner -> owner.heartbeat().is(200));
        assertThat(process.open.get("/v1/services/t/endpoints").json().findValuesAsString("id"))
                .containsAll(acknowledged.keySet());
    }

    @Test
    void killedInTheMiddleOfWritesItLosesNoneAndNobodyRegistersAgain() throws Exception {
        process.start("--data", folder).awaitReady();
        Fleet fleet = closing(new Fleet(HubProcess.uri(process), TTL));
        Callers writers = closing(new Callers(Collections.<Consumer<String>>nCopies(8, this::tryRegister)));
        await().until(() -> acknowledged.size() > 300);
        HubHistory history = fleet.client.operator().history("s", Duration.ofHours(1));

        process.process().signal("KILL");
        writers.finish();
        killAndFindAllThatWasAcknowledged();

        fleet.assertUnharmed();
        assertThat(fleet.client.operator().history("s", Duration.ofHours(1)).events())
                .isNotEmpty()
                .isEqualTo(history.events());
    }

    @Test
    void whileItCannotWriteItRenewsAndAnswersAndThenItRecovers() throws Exception {
        process.start("--data", folder).awaitReady();
        Fleet fleet = closing(new Fleet(HubProcess.uri(process), TTL));
        tryRegister("before").is(200);

        process.limitFileSize("0");
        for (String id : List.of("first", "second")) {
            assertThat(tryRegister(id).is(503).field("message")).contains("cannot write to its disk");
        }
        fleet.assertUnharmed();
        acknowledged.get("before").heartbeat().is(200);

        process.limitFileSize("unlimited");
        await().until(() -> tryRegister("after").status() == 200);
        fleet.add("later");
        fleet.assertUnharmed();
        killAndFindAllThatWasAcknowledged();
    }

    @Test
    void movingFromTheMemoryStoreEmptiesNoView() throws Exception {
        process.start("--store", "memory").awaitReady();
        String uri = HubProcess.uri(process);
        closing(Hold.builder(closing(HubClient.connect(uri)), "s", Endpoint.parse("10.0.0.1:80"))
                .withdrawalDelay(Duration.ZERO)
                .withdrawalTimeout(Duration.ofMillis(1))
                .start());
        List<Integer> sizes = new CopyOnWriteArrayList<>();
        View view = closing(View.builder(closing(HubClient.connect(uri)), "s")
                        .onChange(changed -> sizes.add(changed.endpoints().size()))
                        .follow())
                .awaitLoaded(PATIENCE);

        process.process().signal("TERM").awaitExit();
        process.close();
        process.start("--data", folder).awaitReady();

        await().until(() -> process.open.get("/v1/services/s/endpoints").text().contains("10.0.0.1"));
        await().until(() -> view.status() == View.Status.CURRENT);
        assertThat(sizes).containsOnly(1);
    }
}
