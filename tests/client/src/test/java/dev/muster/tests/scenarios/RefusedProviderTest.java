package dev.muster.tests.scenarios;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Hold;
import dev.muster.discovery.Withdrawal;
import dev.muster.hub.client.HubClient;
import dev.muster.node.runtime.Node;
import dev.muster.tests.support.HubFixture;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A provider that the hub refuses says so, and loses no more than what was refused. */
class RefusedProviderTest extends HubFixture {
    private static final Endpoint A = Endpoint.parse("10.0.0.1:80").withId("a");
    private static final Map<String, String> LARGE = Map.of("a", "x".repeat(1000), "b", "x".repeat(1000));

    @TempDir
    Path folder;

    private void fillTheHub() {
        for (int size : List.of(1000, 0)) {
            String body = "{'host':'10.0.0.9','ttl_ms':3600000,'metadata':{'k':'" + "x".repeat(size) + "'},'port':";
            int port = 1;
            while (control.post("/v1/services/filler" + size + "/endpoints", body + port + "}")
                            .status()
                    == 200) {
                assertThat(++port).isLessThan(5_000);
            }
        }
    }

    @Test
    void anUpdateThatIsRefusedIsReportedWhileTheOldEntryIsRenewed() {
        set("max_registry_mib", 1);
        start();
        List<Throwable> errors = new CopyOnWriteArrayList<>();
        Hold hold = closing(Hold.builder(client(), "s", A)
                .clock(nanos::get)
                .onError(errors::add)
                .start());
        fillTheHub();

        hold.update(A.withMetadata(LARGE));
        for (int renewal = 1; renewal <= 8; renewal++) {
            int reported = renewal;
            await().until(() -> errors.size() == reported);
            pass(Duration.ofSeconds(4));
        }
        assertThat(errors).allSatisfy(error -> assertThat(error).hasMessageContaining("max_registry_mib"));
        assertThat(hold.refusal().orElseThrow()).contains("max_registry_mib");
        assertThat(hold.status()).isEqualTo(Hold.Status.LISTED);
        assertThat(client().resolve("s").endpoints()).containsExactly(A);

        hold.update(A.withWeight(1));
        await().until(() -> hold.refusal().isEmpty());
        assertThat(client().resolve("s").endpoints()).containsExactly(A.withWeight(1));
        assertThat(hold.withdraw().outcome()).isEqualTo(Withdrawal.Outcome.CONFIRMED);
    }

    @Test
    void soIsANodesWhichThenStillRegistersWithItsOldValues() {
        set("max_registry_mib", 1);
        start();
        HubClient client = client();
        Hold hold =
                closing(Node.builder().tcp("127.0.0.1", 0).join(client).start()).serve("s");
        Endpoint listed = client.resolve("s").endpoints().getFirst();
        fillTheHub();

        hold.update(hold.endpoint().withMetadata(LARGE));
        await().until(() -> hold.refusal().isPresent());
        assertThat(hold.status()).isEqualTo(Hold.Status.LISTED);
        assertThat(client.resolve("s").endpoints()).containsExactly(listed);
    }

    @Test
    void aProviderWhoseTokenIsRefusedSaysSoUntilItIsTaken() throws Exception {
        refuseTheTokenOf(client ->
                closing(Hold.builder(client, "s", A).ttl(Duration.ofSeconds(1)).start()));
    }

    @Test
    @Tag("long")
    void andSoDoesANode() throws Exception {
        refuseTheTokenOf(client ->
                closing(Node.builder().tcp("127.0.0.1", 0).join(client).start()).serve("s"));
    }

    private void refuseTheTokenOf(Function<HubClient, Hold> provider) throws Exception {
        Path accepted = Files.writeString(folder.resolve("token"), "first");
        set("token_file", accepted.toString(), "heartbeat_interval_ms", 100);
        startEmpty();
        HubClient client = closing(HubClient.builder(uri()).token("first").connect());
        Hold hold = provider.apply(client);

        hub.close();
        Files.writeString(accepted, "second");
        startEmpty();
        await().until(() -> hold.status() == Hold.Status.REFUSED);
        assertThat(hold.refusal().orElseThrow()).contains("token").doesNotContain("first");

        hub.close();
        Files.writeString(accepted, "first");
        startEmpty();
        await().until(() ->
                hold.status() == Hold.Status.LISTED && listedIds("s").size() == 1);
        assertThat(hold.refusal()).isEmpty();
    }
}
