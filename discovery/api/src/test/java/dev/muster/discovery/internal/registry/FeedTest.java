package dev.muster.discovery.internal.registry;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Update;
import dev.muster.discovery.Watcher;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FeedTest {
    @ParameterizedTest
    @ValueSource(ints = {1, 7, 3000})
    void changesAddUpToTheListAtARevisionThatRisesWhateverTheBackendsDoes(int readEvery) throws Exception {
        Random random = new Random(readEvery);
        Map<String, Endpoint> model = new TreeMap<>();
        Feed feed = new Feed(() -> {});
        feed.publish(Update.of("g", 0, List.of()));
        Watcher watcher = feed.open();
        long last = 0;

        for (int step = 1; step <= readEvery * (readEvery < 10 ? 300 : 3); step++) {
            Endpoint endpoint =
                    Endpoint.of("192.0.2.1", 1 + random.nextInt(readEvery * 5)).withWeight(step);
            long revision = random.nextInt(step);
            if (random.nextInt(3) == 0) {
                model.remove(endpoint.id());
                feed.publishChange(revision, List.of(), List.of(endpoint.id()));
            } else if (random.nextInt(readEvery * 10) == 0) {
                model.put(endpoint.id(), endpoint);
                feed.publish(Update.of("g", revision, model.values()));
            } else {
                model.put(endpoint.id(), endpoint);
                feed.publishChange(revision, List.of(endpoint), List.of());
            }
            if (step % readEvery == 0) {
                Update update = watcher.next(Duration.ZERO).orElseThrow();
                assertThat(update.endpoints()).isEqualTo(List.copyOf(model.values()));
                assertThat(update.revision()).isGreaterThan(last).isEqualTo(feed.revision());
                last = update.revision();
            }
        }
    }
}
