package dev.muster.tests.scenarios;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.View;
import dev.muster.hub.client.HubClient;
import dev.muster.tests.support.Events;
import dev.muster.tests.support.HubFixture;
import dev.muster.tests.support.Owner;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** A large service rolled under many watchers, and one process that follows many services. */
class ScaleTest extends HubFixture {
    @Test
    void trafficFollowsTheChangesAndNotTheList() throws Exception {
        roll(400, 100, 50);
    }

    @Test
    @Tag("long")
    @Timeout(value = 15, unit = TimeUnit.MINUTES)
    void alsoAtFullSize() throws Exception {
        roll(2000, 500, 1000);
    }

    private void roll(int instances, int rolled, int watchers) throws Exception {
        startEmpty();
        IntFunction<Owner> register = i -> plain("s", "'host':'10.0.0.1','port':80,'ttl_ms':600000,'id':'e" + i + "'");
        List<Owner> owners = IntStream.range(0, instances).mapToObj(register).toList();
        Events stopped = closing(open.events("/v1/services/s/endpoints/watch"));
        List<Future<Long>> readers = new ArrayList<>();
        for (int i = 1; i < watchers; i++) {
            Events events = closing(open.events("/v1/services/s/endpoints/watch"));
            events.frame();
            readers.add(async(() -> {
                long snapshotBytes = events.bytesRead();
                while (!events.frame().contains("\"revision\":" + (instances + 2 * rolled) + ",")) {}
                return events.bytesRead() - snapshotBytes;
            }));
        }

        for (int i = 0; i < rolled; i++) {
            register.apply(instances + i).heartbeat().is(200);
            owners.get(i).unregister().is(204);
        }

        for (Future<Long> reader : readers) {
            assertThat(reader.get()).isLessThan(2L * rolled * 150);
        }
        assertThat(stopped.next("snapshot").get("endpoints")).hasSize(instances);
    }

    @Test
    void theViewsOfOneClientShareOneStream() throws Exception {
        startEmpty();
        Proxies proxies = proxies();
        HubClient caller = client(proxies);
        List<View> views = IntStream.range(0, 3000)
                .mapToObj(i -> closing(View.follow(caller, "s" + i % 300)))
                .toList();
        for (View view : views) {
            view.awaitLoaded(PATIENCE);
        }
        long loadingBytes = proxies.open().answerBytes();
        IntStream.range(0, 300).forEach(i -> plain("s" + i, "'host':'10.0.0.1','port':80,'ttl_ms':600000"));

        await().until(() -> views.stream().allMatch(view -> view.endpoints().size() == 1));
        assertThat(open.get("/v1/status").field("watches")).isEqualTo("1");
        assertThat(proxies.open().answerBytes() - loadingBytes)
                .as("each change is sent once")
                .isLessThan(300 * 250);
    }
}
