package dev.muster.hub.server.internal.history;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class HistoryTest {
    private final History history = new History();

    private void add(long timeMillis, String namespace, String service, String id) {
        history.add(timeMillis, Event.of(namespace, "registered", service, id));
    }

    private List<String> ids(String namespace, String service) {
        return history.find(namespace, entry -> service.equals(entry.event().service()), Long.MAX_VALUE).stream()
                .map(entry -> entry.event().id())
                .toList();
    }

    private long bytes() {
        return history.save().stream().mapToLong(entry -> entry.event().bytes()).sum();
    }

    @Test
    void aServiceThatChurnsLosesItsOwnOldestEventsAndNoOthers() {
        add(0, "default", "quiet", "why");
        IntStream.range(0, 100_000).forEach(i -> add(i, "default", "busy", "10.0.0.1:" + i));

        assertThat(ids("default", "quiet")).containsExactly("why");
        assertThat(ids("default", "busy"))
                .startsWith("10.0.0.1:99999", "10.0.0.1:99998")
                .hasSizeBetween(15_000, 20_000);
        assertThat(bytes()).isLessThan(History.MAX_BYTES);
    }

    @Test
    void soDoesANamespaceThatChurnsThroughServices() {
        IntStream.range(0, 100).forEach(i -> add(0, "production", "web", "e" + i));
        IntStream.range(0, 100_000).forEach(i -> add(i, "staging", "preview-" + i, "a"));

        assertThat(ids("production", "web")).hasSize(100);
        assertThat(ids("staging", "preview-99999")).hasSize(1);
        assertThat(ids("staging", "preview-0")).isEmpty();
        assertThat(bytes()).isLessThan(History.MAX_BYTES);
    }

    @Test
    void anEventGoesAfterAWeek() {
        add(0, "old", "web", "a");
        add(1, "default", "web", "b");
        add(History.MAX_AGE.toMillis() + 1, "default", "web", "c");

        assertThat(history.save()).extracting(entry -> entry.event().id()).containsExactly("b", "c");
    }

    @Test
    void aRestoredOneGoesOnAsTheOriginalDoes() {
        Random random = new Random(1);
        Supplier<Event> next = () -> Event.of(
                "n" + random.nextInt(3), "joined", "s" + random.nextInt(50), "x".repeat(1 + random.nextInt(200)));
        IntStream.range(0, 20_000).forEach(i -> history.add(i, next.get()));
        History restored = new History();
        restored.restore(history.save());

        Stream.generate(next)
                .limit(20_000)
                .forEachOrdered(event -> Stream.of(history, restored).forEach(each -> each.add(20_000, event)));

        assertThat(restored.save()).isEqualTo(history.save());
    }
}
