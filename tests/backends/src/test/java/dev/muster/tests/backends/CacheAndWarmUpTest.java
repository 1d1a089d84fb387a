package dev.muster.tests.backends;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Hold;
import dev.muster.discovery.Registry;
import dev.muster.discovery.View;
import dev.muster.tests.support.Backends;
import dev.muster.tests.support.HubFixture;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What is written once above the backends, tried on each. */
@Tag("long")
class CacheAndWarmUpTest extends HubFixture {
    @ParameterizedTest
    @ValueSource(strings = {"hub", "etcd", "consul", "redis"})
    void aWarmedUpWeightIsCachedForACallerThatStartsWithoutTheRegistry(String scheme, @TempDir Path folder)
            throws Exception {
        List<AutoCloseable> servers = new ArrayList<>();
        if (scheme.equals("hub")) {
            startEmpty();
            servers.add(hub);
        }
        String plain = scheme.equals("hub") ? uri() : Backends.start(scheme, server -> servers.add(closing(server)));
        String uri = plain + (plain.contains("?") ? "&" : "?") + "cache_dir=" + folder;
        Endpoint endpoint = Endpoint.parse("10.0.0.1:1");
        Registry registry = closing(Registry.open(uri));
        Hold hold = Hold.builder(registry, "s", endpoint)
                .ttl(Duration.ofHours(1))
                .clock(nanos::get)
                .warmUp(Duration.ofSeconds(30))
                .start();
        try (View view = View.follow(registry, "s").awaitLoaded(PATIENCE)) {
            await().until(() -> view.endpoints().equals(List.of(endpoint.withWeight(10))));
            nanos.addAndGet(SECONDS.toNanos(30));
            await().until(() -> view.endpoints().equals(List.of(endpoint)));
        }
        hold.withdraw(Duration.ZERO);
        for (AutoCloseable server : servers) {
            server.close();
        }

        View later = closing(View.follow(closing(Registry.open(uri)), "s")).awaitLoaded(PATIENCE);
        assertThat(later.status()).isEqualTo(View.Status.STALE);
        assertThat(later.endpoints()).containsExactly(endpoint);
    }
}
