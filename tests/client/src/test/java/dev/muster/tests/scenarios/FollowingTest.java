package dev.muster.tests.scenarios;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Lease;
import dev.muster.discovery.View;
import dev.muster.hub.client.HubClient;
import dev.muster.tests.support.HubFixture;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** How the hub's client tells a silent stream from a healthy one. */
class FollowingTest extends HubFixture {
    private static final Endpoint A = Endpoint.parse("10.0.0.1:80");
    private static final Duration TTL = Duration.ofMinutes(5);

    @Test
    @Tag("long")
    void aBlackHoledWatchIsGivenUpWithinThreeKeepAlives() throws Exception {
        set("keep_alive_ms", 500);
        start();
        HubClient provider = client();
        Lease removed = provider.register("s", A, TTL);
        Proxies proxies = proxies();
        List<View.Status> statuses = new CopyOnWriteArrayList<>();
        List<Throwable> errors = new CopyOnWriteArrayList<>();
        View view = closing(View.builder(client(proxies), "s")
                .onChange(changed -> statuses.add(changed.status()))
                .onError(errors::add)
                .follow());
        view.awaitLoaded(PATIENCE);

        proxies.open().blackHoleOpenConnections();
        provider.deregister(removed);

        await().until(() -> statuses.size() == 3);
        assertThat(statuses).containsExactly(View.Status.CURRENT, View.Status.STALE, View.Status.CURRENT);
        assertThat(view.endpoints()).isEmpty();
        assertThat(errors)
                .singleElement()
                .extracting(Throwable::getMessage)
                .asString()
                .endsWith("silent for 1125ms");
    }

    @Test
    @Tag("long")
    void noTimeoutCutsAHealthyStream() throws Exception {
        set("keep_alive_ms", 500);
        start();
        HubClient impatient =
                closing(HubClient.builder(uri()).timeout(Duration.ofSeconds(2)).connect());
        AtomicInteger changes = new AtomicInteger();
        closing(View.builder(impatient, "s")
                .onChange(view -> changes.incrementAndGet())
                .follow());
        await().until(() -> changes.get() == 1);
        stays(Duration.ofSeconds(6), () -> changes.get() == 1);
    }
}
