package dev.muster.discovery;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.assertj.core.api.Assertions.within;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.internal.concurrent.Deadline;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ViewTest {
    private static final Duration LONG = Duration.ofMinutes(1);

    private final AtomicLong nanos = new AtomicLong();
    private final MemoryRegistry registry = MemoryRegistry.withoutExpiry();
    private View view;

    @AfterEach
    void close() {
        view.close();
        registry.close();
    }

    @Test
    void picksInProportionToWeightAndNeverAtZero() throws Exception {
        follow(
                endpoint("a").withWeight(100),
                endpoint("b").withWeight(300),
                endpoint("c").withWeight(0));
        Map<String, Long> counts = Stream.generate(() -> picked(view::pick))
                .limit(40_000)
                .collect(Collectors.groupingBy(id -> id, Collectors.counting()));
        assertThat(counts).containsOnlyKeys("a", "b");
        assertThat(counts.get("a")).isCloseTo(10_000, within(1000L));
    }

    @Test
    void whereRequiresAndPreferFallsBack() throws Exception {
        follow(
                endpoint("old").withMetadata(Map.of("version", "1", "zone", "a")),
                endpoint("near").withMetadata(Map.of("version", "2", "zone", "a")),
                endpoint("far").withMetadata(Map.of("version", "2", "zone", "b")));
        assertThat(picks(view.where("version", "2").prefer("zone", "a")::pick)).containsOnly("near");
        assertThat(picks(view.where("version", "2").prefer("zone", "c")::pick)).containsOnly("near", "far");
        assertThat(picks(view.prefer("zone", "b").prefer("version", "1")::pick)).containsOnly("far");
        assertThatThrownBy(view.where("version", "3")::pick)
                .isInstanceOf(NoEndpointException.class)
                .hasMessageContaining("none of 3");
    }

    @Test
    void anUnreachableEndpointIsSidelinedForAWhileUnlessAllAre() throws Exception {
        follow(endpoint("near").withMetadata("zone", "a"), endpoint("far"));
        Selection nearFirst = view.prefer("zone", "a");
        try (Pick pick = nearFirst.pick()) {
            pick.reportUnreachable();
        }
        assertThat(picks(nearFirst::pick)).containsOnly("far");
        assertThat(picks(view::pick)).containsOnly("far");
        try (Pick pick = nearFirst.pick()) {
            pick.reportUnreachable();
        }
        assertThat(picks(nearFirst::pick)).containsOnly("near", "far");
        nanos.addAndGet(SECONDS.toNanos(5));
        assertThat(picks(nearFirst::pick)).containsOnly("near");
    }

    @Test
    void aWithdrawalWaitsForItsOwnPicksOnly() throws Exception {
        Lease busy = registry.register("s", endpoint("busy"), LONG);
        follow();
        Pick pick = view.pick();
        Lease idle = registry.register("s", endpoint("idle"), LONG);

        assertThat(registry.withdraw(busy, Duration.ofMillis(100)).outcome()).isEqualTo(Withdrawal.Outcome.TIMED_OUT);
        assertThat(registry.withdraw(idle, LONG).outcome()).isEqualTo(Withdrawal.Outcome.CONFIRMED);
        pick.close();
        pick.close();
        assertThat(registry.withdraw(busy, LONG).outcome()).isEqualTo(Withdrawal.Outcome.CONFIRMED);
    }

    @Test
    void noPickIsOpenOrMadeOnceAWithdrawalIsConfirmed() throws Exception {
        follow(endpoint("stays"));
        Set<String> gone = ConcurrentHashMap.newKeySet();
        AtomicBoolean done = new AtomicBoolean();
        CompletableFuture<Set<String>> usedWhenGone = CompletableFuture.supplyAsync(() -> {
            Set<String> late = new HashSet<>();
            while (!done.get()) {
                try (Pick pick = view.pick()) {
                    if (gone.contains(pick.endpoint().id())) {
                        late.add(pick.endpoint().id());
                    }
                }
            }
            return late;
        });
        try {
            for (int i = 0; i < 2000; i++) {
                Lease lease = registry.register("s", endpoint("e" + i).withWeight(60_000), LONG);
                Deadline listed = Deadline.after(LONG);
                while (view.endpoints().size() < 2 && !listed.hasPassed()) {
                    LockSupport.parkNanos(1000);
                }
                assertThat(registry.withdraw(lease, LONG).outcome()).isEqualTo(Withdrawal.Outcome.CONFIRMED);
                gone.add("e" + i);
            }
        } finally {
            done.set(true);
        }
        assertThat(usedWhenGone.get()).isEmpty();
    }

    @Test
    void keepsItsListAndWatchesAgainWhenTheWatcherFails() {
        registry.register("s", endpoint("a"), LONG);
        AtomicBoolean down = new AtomicBoolean(true);
        AtomicReference<Watcher> opened = new AtomicReference<>();
        List<Throwable> errors = new CopyOnWriteArrayList<>();
        Discovery flaky = new Discovery() {
            @Override
            public Update resolve(String service) {
                return registry.resolve(service);
            }

            @Override
            public Watcher watch(String service) {
                if (down.get()) {
                    throw new RegistryException("it is down");
                }
                opened.set(registry.watch(service));
                return opened.get();
            }
        };
        view = View.builder(flaky, "s")
                .maxRetryDelay(Duration.ofMillis(10))
                .onError(errors::add)
                .follow();
        await().until(() -> !errors.isEmpty());
        assertThatThrownBy(() -> view.awaitLoaded(Duration.ZERO)).hasMessageContaining("it is down");
        assertThat(catchThrowableOfType(NoEndpointException.class, view::pick).status())
                .isEqualTo(View.Status.LOADING);
        assertThat(view.revision()).isZero();

        down.set(false);
        await().until(() -> view.status() == View.Status.CURRENT);
        down.set(true);
        opened.get().close();
        await().until(() -> view.status() == View.Status.STALE);
        assertThat(picks(view::pick)).containsOnly("a");

        registry.register("s", endpoint("b"), LONG);
        down.set(false);
        await().until(() ->
                view.status() == View.Status.CURRENT && view.endpoints().size() == 2);
        view.close();
        assertThatThrownBy(view::pick).hasMessageContaining("closed");
    }

    @Test
    void aViewStopsTryingOnceItsRegistryIsClosed() throws Exception {
        registry.register("s", endpoint("a"), LONG);
        List<Throwable> errors = new CopyOnWriteArrayList<>();
        view = View.builder(registry, "s")
                .maxRetryDelay(Duration.ofMillis(1))
                .onError(errors::add)
                .follow()
                .awaitLoaded(LONG);

        registry.close();

        // One failure is the watcher's, and one is of the only try to open another.
        await().during(Duration.ofMillis(100)).until(() -> errors.size() == 2);
        assertThat(view.status()).isEqualTo(View.Status.STALE);
        assertThat(picks(view::pick)).containsOnly("a");
    }

    @Test
    void aServerStaysSidelinedThroughAnUpdateButItsSuccessorDoesNot() throws Exception {
        follow(endpoint("a"), endpoint("b"), endpoint("c"));
        try (Pick pick = view.where(endpoint("b")::equals).pick()) {
            pick.reportUnreachable();
        }

        registry.register("s", endpoint("aa"), LONG);
        registry.register("s", endpoint("b").withWeight(101), LONG);
        await().until(() -> view.endpoints().contains(endpoint("b").withWeight(101)));
        assertThat(picks(view::pick)).containsOnly("a", "aa", "c");

        Endpoint successor = Endpoint.parse("10.0.0.2:1").withId("b");
        registry.register("s", successor, LONG);
        await().until(() -> view.endpoints().contains(successor));
        assertThat(picks(view::pick)).containsOnly("a", "aa", "b", "c");
    }

    private static Endpoint endpoint(String id) {
        return Endpoint.parse("10.0.0.1:1").withId(id);
    }

    private void follow(Endpoint... endpoints) throws InterruptedException {
        Stream.of(endpoints).forEach(endpoint -> registry.register("s", endpoint, LONG));
        view = View.builder(registry, "s").clock(nanos::get).follow().awaitLoaded(LONG);
    }

    private static String picked(Supplier<Pick> picker) {
        try (Pick pick = picker.get()) {
            return pick.endpoint().id();
        }
    }

    private static List<String> picks(Supplier<Pick> picker) {
        return Stream.generate(() -> picked(picker)).limit(200).toList();
    }
}
