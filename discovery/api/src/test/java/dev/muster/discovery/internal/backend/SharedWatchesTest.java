package dev.muster.discovery.internal.backend;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.RegistryException;
import dev.muster.discovery.Update;
import dev.muster.discovery.Watcher;
import dev.muster.discovery.internal.concurrent.Deadline;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class SharedWatchesTest {
    private static final Duration LONG = Duration.ofSeconds(20);

    private final CompletableFuture<Boolean> over = new CompletableFuture<>();
    private final AtomicInteger hung = new AtomicInteger();
    private final Set<String> failedOnce = ConcurrentHashMap.newKeySet();
    private final Map<String, Runnable> wakes = new ConcurrentHashMap<>();
    private volatile Update stored = Update.of("g", 1, List.of());

    private final SharedWatches watches = new SharedWatches((Backend) Proxy.newProxyInstance(
            getClass().getClassLoader(), new Class<?>[] {Backend.class}, (proxy, follow, arguments) -> {
                wakes.put((String) arguments[0], (Runnable) arguments[2]);
                return new NamedWatch((String) arguments[0], (Backend.Sink) arguments[1]);
            }));

    /** Reads in its first step only. A "failing" service hangs when it is retried, and a "slow" one once it has loaded. */
    private final class NamedWatch implements Backend.Watch {
        private final String service;
        private final Backend.Sink sink;
        private boolean loaded;

        NamedWatch(String service, Backend.Sink sink) {
            this.service = service;
            this.sink = sink;
        }

        @Override
        public Duration step() {
            if (service.startsWith("failing") && failedOnce.add(service)) {
                throw new RegistryException("it is down");
            }
            if (service.startsWith("failing") || (service.startsWith("slow") && loaded)) {
                hung.incrementAndGet();
                over.join();
            }
            if (loaded) {
                return Deadline.FOREVER;
            }
            loaded = true;
            sink.accept(stored);
            return service.startsWith("slow") ? Duration.ZERO : Deadline.FOREVER;
        }

        @Override
        public void close() {}
    }

    @AfterEach
    void close() {
        over.complete(true);
        watches.close();
    }

    private void hang(String kind, int count) {
        for (int i = 0; i < count; i++) {
            watches.watch(kind + i);
        }
        await().atMost(LONG).until(() -> hung.get() == count);
    }

    @Test
    void aFirstLoadDoesNotWaitForTheRetriesOfOtherServices() throws Exception {
        hang("failing", 16);

        assertThat(watches.watch("new").next(LONG)).contains(stored);
    }

    @Test
    @Tag("long")
    void aServiceThatFellBehindIsStaleUntilItHasBeenReadAgain() throws Exception {
        Watcher watcher = watches.watch("behind");
        assertThat(watcher.next(LONG)).contains(stored);
        hang("slow", 32);
        wakes.get("behind").run();
        assertThat(watcher.next(LONG)).isEmpty();
        assertThat(watcher.staleness()).isPresent();

        stored = Update.of("g", 2, List.of(Endpoint.of("192.0.2.1", 1)));
        over.complete(true);

        assertThat(watcher.next(LONG)).contains(stored);
        assertThat(watcher.staleness()).isEmpty();
    }
}
