package dev.muster.tests.hub;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.hub.testkit.FaultStore.Call;
import dev.muster.hub.testkit.FaultStore.Fault;
import dev.muster.tests.support.Answer;
import dev.muster.tests.support.HubFixture;
import dev.muster.tests.support.Ledger;
import dev.muster.tests.support.Owner;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.Tag;

/** Random changes and faults, from several threads, leave the hub consistent. A failure prints its seed. */
@Tag("long")
class RandomOperationsTest {
    private static final int OWNERS = 3;
    private static final int THREADS = 3;

    @Property(tries = 30, seed = "20261225", shrinking = ShrinkingMode.OFF)
    void nothingIsLeftBusyDoubledOrOrphaned(@ForAll long seed, @ForAll boolean perOwner) throws Exception {
        new Run(perOwner).check(new Random(seed));
    }

    @Property(tries = 50, shrinking = ShrinkingMode.OFF)
    void norWithFreshSeeds(@ForAll long seed, @ForAll boolean perOwner) throws Exception {
        new Run(perOwner).check(new Random(seed));
    }

    private static final class Run extends HubFixture {
        private final Ledger ledger;
        private final List<Owner> owners =
                Stream.generate(this::newOwner).limit(OWNERS).toList();
        private final Map<String, List<Owner>> issued = new ConcurrentHashMap<>();

        Run(boolean perOwner) {
            ledger = new Ledger(perOwner);
            owners.forEach(owner -> issued.put(owner.id(), new CopyOnWriteArrayList<>(List.of(owner))));
        }

        void check(Random random) throws Exception {
            start(ledger);
            try {
                for (int round = 0; round < 6; round++) {
                    List<Future<Boolean>> threads = new ArrayList<>();
                    for (int i = 0; i < (round % 2 == 0 ? 1 : THREADS); i++) {
                        Random own = new Random(random.nextLong());
                        threads.add(async(() -> IntStream.range(0, 12).allMatch(step -> step(own))));
                    }
                    for (Future<Boolean> thread : threads) {
                        assertThat(thread.get()).isTrue();
                    }
                    store.clearFaults();
                    ledger.clearScripts();
                    owners.forEach(this::assertConsistent);
                    assertThat(ledger.staged).hasValue(0);
                }
                owners.forEach(owner -> store.expire(owner.instanceId()));
                owners.forEach(this::assertConsistent);
                owners.forEach(Owner::register);
            } finally {
                closeEverything();
            }
        }

        private boolean step(Random random) {
            List<Owner> history = issued.get(pick(random, owners).id());
            Owner owner = random.nextInt(4) == 0 ? pick(random, history) : history.getLast();
            switch (random.nextInt(10)) {
                case 0, 1 ->
                    store.failNext(pick(random, List.of(Call.values())), pick(random, List.of(Fault.values())));
                case 2 ->
                    ledger.crashIn(
                            pick(random, List.of("admit", "prepare", "commit", "onRegistered", "onRemoved", "undo")));
                case 3 ->
                    ledger.once(
                            pick(random, List.of("prepare", "commit", "onRegistered")),
                            () -> store.expire(owner.instanceId()));
                default -> {}
            }
            switch (random.nextInt(8)) {
                case 0 -> store.expire(owner.instanceId());
                case 1 -> owner.unregister();
                case 2 -> owner.membership(random.nextBoolean() ? "PUT" : "DELETE", "extra");
                default -> {
                    Answer answer = (random.nextBoolean() ? owner : owner.with(null))
                            .tryRegister("{'services':['s'],'ledger':{'amount':1}}");
                    if (answer.status() == 200) {
                        history.add(owner.with(answer.field("credential")));
                    }
                }
            }
            return true;
        }

        private void assertConsistent(Owner owner) {
            await().alias("no owner stays busy")
                    .until(() -> !owner.heartbeat().outcome().equals("409 busy"));
            long live = issued.get(owner.id()).stream()
                    .filter(holder -> holder.heartbeat().status() == 200)
                    .count();
            boolean stored = store.get(owner.instanceId()) != null;
            assertThat(live).as("live credentials").isLessThanOrEqualTo(stored ? 1 : 0);
            if (!stored || live == 1) {
                assertThat(ledger.state.get(owner.instanceId()).isPresent())
                        .as("extension state")
                        .isEqualTo(stored);
                assertThat(listedIds("s").contains(owner.id())).as("membership").isEqualTo(stored);
            }
            if (!stored) {
                assertThat(listedIds("extra")).doesNotContain(owner.id());
            }
        }

        private static <T> T pick(Random random, List<T> choices) {
            return choices.get(random.nextInt(choices.size()));
        }
    }
}
