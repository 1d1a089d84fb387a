package dev.muster.tests.cluster;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Hold;
import dev.muster.discovery.Pick;
import dev.muster.discovery.View;
import dev.muster.discovery.Withdrawal;
import dev.muster.hub.client.HubClient;
import dev.muster.hub.client.Operator;
import dev.muster.hub.protocol.Selector;
import dev.muster.tests.support.HubFixture;
import dev.muster.tests.support.HubProcess;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What an operator is promised, on three hubs in processes of their own, with callers that never pause. */
@Tag("long")
class OperatingUnderLoadTest extends HubFixture {
    private static final int SAMPLE = 20_000;

    private final Map<String, LongAdder> calls = new ConcurrentHashMap<>();
    private final List<Throwable> failures = new CopyOnWriteArrayList<>();
    private final AtomicBoolean done = new AtomicBoolean();
    private final List<View> views = new ArrayList<>();
    private HubCluster cluster;

    @BeforeEach
    void startThreeHubsAndACallerOnEach() throws InterruptedException {
        cluster = closing(new HubCluster()).start("warm_up_ms: 0");
        for (HubProcess first : cluster.hubs) {
            String uri = HubProcess.uri(Stream.concat(Stream.of(first), cluster.allBut(first).stream())
                    .toArray(HubProcess[]::new));
            views.add(closing(View.builder(closing(HubClient.connect(uri + "/production")), "web")
                            .onError(expected -> {})
                            .follow())
                    .awaitLoaded(PATIENCE));
        }
        closing((AutoCloseable) () -> done.set(true));
    }

    /** A call counts at its end, so one that was under way at a confirmation would show as a later call. */
    private void startCalling() {
        await().until(() -> views.stream().noneMatch(view -> view.endpoints().isEmpty()));
        for (int i = 0; i < 12; i++) {
            View view = views.get(i % views.size());
            Thread.startVirtualThread(() -> {
                for (int n = 0; n < 1_000_000 && !done.get(); n++) {
                    try (Pick pick = view.pick()) {
                        LockSupport.parkNanos(MILLISECONDS.toNanos(2));
                        calls.computeIfAbsent(pick.endpoint().id(), id -> new LongAdder())
                                .increment();
                    } catch (RuntimeException e) {
                        failures.add(e);
                        return;
                    }
                }
            });
        }
    }

    private long callsTo(String prefix) {
        return calls.entrySet().stream()
                .filter(each -> each.getKey().startsWith(prefix))
                .mapToLong(each -> each.getValue().sum())
                .sum();
    }

    private void awaitCalls(int more) {
        long goal = callsTo("") + more;
        await().atMost(Duration.ofMinutes(2))
                .failFast(() -> assertThat(failures).isEmpty())
                .until(() -> callsTo("") >= goal);
    }

    private Hold hold(HubClient client, String id, String version) {
        return closing(Hold.builder(
                        client, "web", Endpoint.parse("192.0.2.1:80").withId(id).withMetadata("version", version))
                .withdrawalDelay(Duration.ZERO)
                .onError(expected -> {})
                .start());
    }

    private void assertTheCanariesGetAboutFivePercent(int endpoints) {
        await().until(() -> views.stream().allMatch(view -> view.endpoints().size() == endpoints));
        long canaries = callsTo("canary");
        long all = callsTo("");
        awaitCalls(SAMPLE);
        assertThat(100.0 * (callsTo("canary") - canaries) / (callsTo("") - all)).isBetween(4.0, 6.0);
    }

    @Test
    void aCordonHoldsThroughRestartsAndASplitThroughScaling() throws Exception {
        HubClient providers = closing(HubClient.connect(cluster.uri() + "/production"));
        Operator operator = closing(HubClient.connect(cluster.uri() + "/production"))
                .operator()
                .because("a test");
        Hold bad = hold(providers, "bad", "1");
        Stream.of("old-0", "old-1").forEach(id -> hold(providers, id, "1"));
        startCalling();
        await().until(() -> callsTo("bad") > 100);

        assertThat(operator.cordon(Selector.endpoint("web", "bad")).withdrawal().outcome())
                .isEqualTo(Withdrawal.Outcome.CONFIRMED);
        long atConfirmation = callsTo("bad");
        bad.close();
        assertThat(hold(providers, "bad", "1").status()).isEqualTo(Hold.Status.CORDONED);
        HubProcess leader = cluster.leader();
        leader.startAgain().awaitReady();
        await().until(() -> views.stream().allMatch(view -> view.status() == View.Status.CURRENT));
        awaitCalls(2000);

        operator.split("web", "version", "2", 5);
        hold(providers, "canary-0", "2");
        assertTheCanariesGetAboutFivePercent(3);
        IntStream.range(2, 27).forEach(i -> hold(providers, "old-" + i, "1"));
        Stream.of("canary-1", "canary-2").forEach(id -> hold(providers, id, "2"));
        assertTheCanariesGetAboutFivePercent(30);

        assertThat(callsTo("bad")).isEqualTo(atConfirmation);
        assertThat(failures).isEmpty();
        String history =
                leader.open.get("/v1/history?namespace=production").is(200).text();
        assertThat(history).contains("\"cordoned\"", "\"confirmed\"", "\"split\"", "a test");
        assertThat(cluster.hubs)
                .allMatch(each ->
                        each.open.get("/v1/history?namespace=production").text().equals(history));
        done.set(true);
    }
}
