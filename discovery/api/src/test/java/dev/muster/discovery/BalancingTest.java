package dev.muster.discovery;

import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class BalancingTest {
    private static final Duration LONG = Duration.ofMinutes(1);

    private final AtomicLong nanos = new AtomicLong();
    private final Map<String, Lease> leases = new HashMap<>();

    @AutoClose
    private final MemoryRegistry registry = MemoryRegistry.withoutExpiry();

    @AutoClose
    private final View view = View.builder(registry, "s").clock(nanos::get).follow();

    /** The first letter of an id is its zone. */
    private void list(int weight, String... ids) {
        for (String id : ids) {
            Endpoint endpoint =
                    Endpoint.parse("10.0.0.1:1").withId(id).withWeight(weight).withMetadata("zone", id.substring(0, 1));
            leases.put(id, registry.register("s", endpoint, LONG));
        }
        awaitView();
    }

    private void unlist(String... ids) {
        Stream.of(ids).forEach(id -> registry.deregister(leases.remove(id)));
        awaitView();
    }

    private void awaitView() {
        await().pollInterval(Duration.ofMillis(1))
                .until(() -> view.endpoints().equals(registry.resolve("s").endpoints()));
    }

    private Pick pickOf(String id) {
        return view.where(endpoint -> endpoint.id().equals(id)).pick();
    }

    private void report(Consumer<Pick> failure, String... ids) {
        for (String id : ids) {
            try (Pick pick = pickOf(id)) {
                failure.accept(pick);
            }
        }
    }

    private List<String> usable() {
        return view.all().endpoints().stream().map(Endpoint::id).toList();
    }

    private static List<String> picks(int count, IntFunction<Pick> picker) {
        return IntStream.range(0, count)
                .mapToObj(i -> {
                    try (Pick pick = picker.apply(i)) {
                        return pick.endpoint().id();
                    }
                })
                .toList();
    }

    private static double share(Selection selection, String prefix) {
        return share(picks(20_000, i -> selection.pick()), prefix);
    }

    private static double share(List<String> picked, String prefix) {
        return (double) picked.stream().filter(id -> id.startsWith(prefix)).count() / picked.size();
    }

    @Test
    void roundRobinTakesTurnsUntilTheWeightsDiffer() {
        list(100, "a", "b", "c");
        Selection turns = view.using(BalancingPolicy.ROUND_ROBIN);
        List<String> round = picks(3, i -> turns.pick());
        assertThat(round).containsExactlyInAnyOrder("a", "b", "c");
        assertThat(picks(3, i -> turns.pick())).isEqualTo(round);
        list(200, "c");
        assertThat(share(turns, "c")).isCloseTo(0.5, within(0.03));
    }

    @Test
    void leastLoadedGoesByWeightWhenIdleAndAvoidsABusyEndpoint() {
        list(100, "a", "b", "c");
        list(200, "d");
        Selection least = view.using(BalancingPolicy.parse("Least-Loaded"));
        assertThat(share(least, "d")).isCloseTo(0.4, within(0.03));
        try (Pick busy = pickOf("a")) {
            assertThat(share(least, "a")).isLessThan(0.01);
        }
    }

    @Test
    void keysFollowTheWeightsAndMoveOnlyToOrFromWhatChanged() {
        list(100, "a", "b", "c");
        list(200, "d");
        List<String> before = picks(20_000, i -> view.pick("user-" + i));
        assertThat(share(before, "d")).isCloseTo(0.4, within(0.02));
        assertThat(share(before, "a")).isCloseTo(0.2, within(0.02));

        list(100, "e");
        unlist("b");
        List<String> after = picks(20_000, i -> view.pick("user-" + i));
        assertThat(IntStream.range(0, 20_000).filter(i -> !before.get(i).equals(after.get(i))))
                .isNotEmpty()
                .allMatch(i -> before.get(i).equals("b") || after.get(i).equals("e"));
    }

    /** Callers of different releases must agree. */
    @Test
    void theOwnersOfKeysNeverChange() {
        list(100, "a", "b", "c", "d");
        assertThat(String.join("", picks(24, i -> view.pick("user-" + i)))).isEqualTo("bbcadbbbadbacdbddcacacac");
    }

    @Test
    void aKeyComesBackWhenItsOwnerIsNoLongerSidelined() {
        list(100, "a", "b", "c");
        String owner = picks(1, i -> view.pick("key")).get(0);
        report(Pick::reportUnreachable, owner);
        assertThat(picks(20, i -> view.pick("key"))).doesNotContain(owner);
        nanos.addAndGet(SECONDS.toNanos(5));
        assertThat(picks(20, i -> view.pick("key"))).containsOnly(owner);
    }

    @Test
    void aPreferenceSpillsOverBelowHalfAndForgetsAnOldLoss() {
        list(100, "a1", "a2", "a3", "a4", "b1", "b2", "b3", "b4");
        assertThat(share(view.prefer("zone", "a"), "a")).isOne();
        unlist("a1", "a2");
        assertThat(share(view.prefer("zone", "a"), "a")).isOne();
        unlist("a3");
        Selection near = view.prefer("zone", "a");
        assertThat(share(near, "a")).isCloseTo(0.5, within(0.03));
        nanos.addAndGet(MINUTES.toNanos(10));
        assertThat(share(near, "a")).isOne();
    }

    @Test
    void sidelinedAndExcludedEndpointsAreLostCapacityButUnwantedOnesAreNot() {
        list(100, "a1", "a2", "a3", "a4", "b1", "b2", "b3", "b4");
        Selection near = view.prefer("zone", "a");
        Predicate<Endpoint> three = endpoint -> endpoint.id().matches("a[123]");
        assertThat(share(near.where(three.negate()), "a")).isOne();
        assertThat(share(near.excluding(three), "a")).isCloseTo(0.5, within(0.03));
        report(Pick::reportUnreachable, "a1", "a2", "a3");
        assertThat(share(near, "a")).isCloseTo(0.5, within(0.03));
    }

    @Test
    void onlyTheLossesOfWhatASelectionWantsCount() {
        list(100, "a1", "a2", "a3", "a4", "a5", "aw", "ax", "ay", "az", "bw", "bx", "by", "bz");
        Selection near = view.where(endpoint -> endpoint.id().matches(".[w-z]")).prefer("zone", "a");
        unlist("a1", "a2", "a3", "a4", "a5", "aw");
        assertThat(share(near, "a")).isOne();
        list(100, "a1", "a2", "a3", "a4", "a5");
        unlist("ax", "ay");
        assertThat(share(near, "a")).isCloseTo(0.5, within(0.03));
    }

    @Test
    void aServiceThatShrinksEverywhereSpillsNothing() {
        list(100, "a1", "a2", "a3", "a4", "b1", "b2", "b3", "b4");
        Selection near = view.prefer("zone", "a");
        unlist("a1", "a2", "a3", "b1", "b2", "b3");
        assertThat(share(near, "a")).isOne();
    }

    @Test
    void eachSideliningInARowIsTwiceAsLongUpToALimitAndASuccessStartsAfresh() {
        list(100, "a", "b");
        for (int seconds : new int[] {5, 10, 20, 40, 80, 80}) {
            assertSidelinedFor(seconds);
        }
        pickOf("a").close();
        assertSidelinedFor(5);
    }

    private void assertSidelinedFor(int seconds) {
        report(Pick::reportUnreachable, "a");
        nanos.addAndGet(SECONDS.toNanos(seconds) - 1);
        assertThat(usable()).containsExactly("b");
        nanos.incrementAndGet();
        assertThat(usable()).containsExactly("a", "b");
    }

    @Test
    void callsThatFailTogetherCountOnce() {
        list(100, "a", "b");
        List<Pick> together = Stream.generate(() -> pickOf("a")).limit(3).toList();
        together.get(0).reportUnreachable();
        together.get(1).reportUnreachable();
        nanos.addAndGet(SECONDS.toNanos(5));
        together.get(2).reportUnreachable();
        assertThat(usable()).containsExactly("a", "b");
    }

    @Test
    void failedCallsSidelineOnlyWhenFiveComeInARow() {
        list(100, "a", "b");
        report(Pick::reportFailure, "a", "a", "a", "a");
        pickOf("a").close();
        report(Pick::reportFailure, "a", "a", "a", "a");
        assertThat(usable()).containsExactly("a", "b");
        report(Pick::reportFailure, "a");
        assertThat(usable()).containsExactly("b");
    }

    @Test
    void mostOfAServiceIsNeverSidelined() {
        list(100, "a", "b", "c", "d", "e");
        report(Pick::reportUnreachable, "a", "b", "c", "d");
        assertThat(Set.copyOf(picks(500, i -> view.pick()))).hasSize(3).contains("e");
    }

    @Test
    void aWithdrawalWaitsForThePinsThatListItsEndpoint() {
        list(100, "a", "b");
        Pin both = view.pin();
        assertThat(registry.withdraw(leases.get("a"), Duration.ofMillis(100)).outcome())
                .isEqualTo(Withdrawal.Outcome.TIMED_OUT);
        awaitView();
        try (Pin onlyB = view.pin()) {
            assertThat(registry.withdraw(leases.get("b"), Duration.ofMillis(100))
                            .outcome())
                    .isEqualTo(Withdrawal.Outcome.TIMED_OUT);
            CompletableFuture<Withdrawal> again =
                    CompletableFuture.supplyAsync(() -> registry.withdraw(leases.get("b"), LONG));
            both.close();
            await().during(Duration.ofMillis(100)).until(() -> !again.isDone());
            onlyB.close();
            assertThat(again.join().outcome()).isEqualTo(Withdrawal.Outcome.CONFIRMED);
        }
    }
}
