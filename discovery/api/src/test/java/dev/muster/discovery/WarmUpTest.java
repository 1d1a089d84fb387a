package dev.muster.discovery;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WarmUpTest {
    private final AtomicLong nanos = new AtomicLong();
    private final AtomicBoolean ready = new AtomicBoolean(true);

    @AutoClose
    private final MemoryRegistry registry = MemoryRegistry.withoutExpiry();

    private Hold.Builder hold(int weight) {
        return Hold.builder(registry, "s", Endpoint.parse("10.0.0.1:1").withWeight(weight))
                .ttl(Duration.ofSeconds(1))
                .clock(nanos::get)
                .warmUp(Duration.ofSeconds(90));
    }

    private void after(int seconds, Integer... weights) {
        nanos.addAndGet(SECONDS.toNanos(seconds));
        await().pollInterval(Duration.ofMillis(5)).untilAsserted(() -> {
            nanos.addAndGet(MILLISECONDS.toNanos(10));
            assertThat(registry.resolve("s").endpoints())
                    .extracting(Endpoint::weight)
                    .containsExactly(weights);
        });
    }

    @Test
    void theWeightRisesInStepsBetweenRenewalsAndFollowsAnUpdate() {
        try (Hold hold = hold(100).ttl(Duration.ofHours(1)).start()) {
            assertThat(registry.resolve("s").endpoints().get(0).weight()).isEqualTo(10);
            assertThat(hold.endpoint().weight()).isEqualTo(100);
            after(40, 50);
            hold.update(hold.endpoint().withWeight(200));
            after(0, 100);
            after(50, 200);
        }
    }

    @Test
    void theRampBeginsWhenFirstListedAndRegisteringAgainDoesNotRestartIt() {
        ready.set(false);
        try (Hold hold = hold(100).readyWhen(ready::get).start()) {
            after(1000);
            ready.set(true);
            after(0, 10);
            await().until(() -> hold.status() == Hold.Status.LISTED);
            ready.set(false);
            after(40);
            ready.set(true);
            after(0, 50);
        }
    }

    @ParameterizedTest
    @CsvSource({"0, 0, 0", "1, 0, 1", "100, 45, 50", "100, 900, 100"})
    void theFirstWeightAllowsForEarlierHoldsAndStaysAboveZero(int weight, int elapsedSeconds, int first) {
        try (Hold hold = hold(weight)
                .warmUp(Duration.ofSeconds(90), Duration.ofSeconds(elapsedSeconds))
                .start()) {
            assertThat(registry.resolve("s").endpoints().get(0).weight()).isEqualTo(first);
        }
    }
}
