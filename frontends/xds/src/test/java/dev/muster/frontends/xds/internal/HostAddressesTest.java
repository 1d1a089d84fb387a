package dev.muster.frontends.xds.internal;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.internal.net.ServerAddress;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class HostAddressesTest {
    private final AtomicLong nanos = new AtomicLong();
    private final LinkedBlockingQueue<List<String>> answers = new LinkedBlockingQueue<>();
    private final HostAddresses addresses = new HostAddresses(nanos::get, server -> {
        try {
            return answers.take().stream()
                    .map(ip -> new ServerAddress(server, ip))
                    .toList();
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    });

    /** Has the name looked up again, which waits for an earlier lookup to end. */
    private void refreshWith(String... found) {
        answers.add(List.of(found));
        await().until(() -> {
            addresses.lookUp(List.of("web.example"));
            nanos.addAndGet(SECONDS.toNanos(30));
            addresses.refresh();
            return answers.isEmpty();
        });
    }

    @Test
    void aNameIsAwaitedOnceAndThenKeepsItsAddressUntilItHasAnother() {
        assertThat(addresses.lookUp(List.of("web.example"))).isFalse();
        answers.add(List.of("10.0.0.1", "10.0.0.2"));
        await().until(() -> addresses.lookUp(List.of("web.example")));

        refreshWith("10.0.0.2", "10.0.0.1");
        refreshWith();
        refreshWith();
        assertThat(addresses.of("web.example")).hasValue("10.0.0.1");
        refreshWith("10.0.0.3");
        await().until(() -> addresses.of("web.example").equals(Optional.of("10.0.0.3")));
    }
}
