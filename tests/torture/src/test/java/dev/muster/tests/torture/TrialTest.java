package dev.muster.tests.torture;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.tests.torture.history.Event;
import dev.muster.tests.torture.history.History;
import dev.muster.tests.torture.history.Kind;
import dev.muster.tests.torture.history.Store;
import dev.muster.tests.torture.promise.Promise;
import dev.muster.tests.torture.promise.Verdict;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Whole runs: one of the product, and one for each planted bug, with just the faults that bring it out. */
class TrialTest {
    private static final String CLASS_PATH = System.getProperty("java.class.path");

    @TempDir(cleanup = CleanupMode.ON_SUCCESS)
    Path folder;

    @ParameterizedTest
    @EnumSource
    void aSeedAlwaysGivesTheSameFaults(Store store) {
        Duration duration = Duration.ofMinutes(20);

        assertThat(Schedule.draw(1, duration, store))
                .isEqualTo(Schedule.draw(1, duration, store))
                .isNotEqualTo(Schedule.draw(2, duration, store));
    }

    @Test
    void aLongRunOnAClusterHasEveryFault() {
        assertThat(Schedule.draw(1, Duration.ofMinutes(20), Store.CLUSTER).strikes())
                .extracting(Schedule.Strike::fault)
                .contains(Fault.values());
    }

    @Test
    void everyShortRunOnAClusterKillsTheLeaderAndChangesTheMembers() {
        for (long seed = 0; seed < 100; seed++) {
            assertThat(Schedule.draw(seed, Duration.ofSeconds(15), Store.CLUSTER)
                            .strikes())
                    .anyMatch(kill -> kill.fault() == Fault.KILL && kill.victim() == Victim.ACTIVE_HUB)
                    .extracting(Schedule.Strike::fault)
                    .containsAnyOf(Fault.LOSE_DISK, Fault.REMOVE_MEMBER, Fault.ADD_MEMBER);
        }
    }

    @Test
    void everyShortRunRollsACallerAndStopsAProviderAroundALongCut() {
        for (long seed = 0; seed < 100; seed++) {
            List<Schedule.Strike> strikes =
                    Schedule.draw(seed, Duration.ofSeconds(25), Store.ETCD).strikes();

            assertThat(strikes).anyMatch(roll -> roll.fault() == Fault.TERM && roll.victim() == Victim.MORTAL_CALLER);
            assertThat(strikes)
                    .filteredOn(
                            cut -> cut.victim() == Victim.CALLER && cut.length().toSeconds() >= 7)
                    .anyMatch(cut -> strikes.stream().anyMatch(stop -> stopsAProviderAround(stop, cut)));
        }
    }

    private static boolean stopsAProviderAround(Schedule.Strike stop, Schedule.Strike cut) {
        Duration into = stop.start().minus(cut.start());
        return stop.fault() == Fault.TERM
                && stop.victim() == Victim.MORTAL_PROVIDER
                && into.isPositive()
                && into.compareTo(cut.length().plusSeconds(1)) <= 0;
    }

    @ParameterizedTest
    @CsvSource({"ETCD, 25", "CLUSTER, 15"})
    @Tag("long")
    @Timeout(value = 10, unit = TimeUnit.MINUTES)
    void aShortRunKeepsEveryPromise(Store store, int seconds) throws Exception {
        History history = Trial.run(1, store, Schedule.draw(1, Duration.ofSeconds(seconds), store), CLASS_PATH, folder);

        assertThat(Promise.on(store))
                .allSatisfy(promise -> assertThat(promise.judge(history)).matches(Verdict::holds));
    }

    @Test
    @Tag("long")
    @Timeout(value = 10, unit = TimeUnit.MINUTES)
    void fourPlantedBugsAreEachCaughtByTheirOwnCheck() throws Exception {
        List<PlantedBug> bugs = List.of(
                PlantedBug.FORGETFUL_TAKEOVER,
                PlantedBug.ANY_EPOCH,
                PlantedBug.EAGER_RETRY,
                PlantedBug.FORGOTTEN_CALLER);
        String classPath = CLASS_PATH;
        for (PlantedBug bug : bugs) {
            classPath = bug.plant(classPath, folder.resolve(bug.name()));
        }
        Duration second = Duration.ofSeconds(1);
        List<Schedule.Strike> strikes = List.of(
                new Schedule.Strike(Duration.ZERO, second.multipliedBy(9), Fault.REFUSE, Victim.CALLER, 0),
                new Schedule.Strike(second.multipliedBy(9), second, Fault.KILL, Victim.MORTAL_PROVIDER, 0),
                new Schedule.Strike(second.multipliedBy(10), second, Fault.TERM, Victim.ACTIVE_HUB, 0));

        History history = Trial.run(1, Store.ETCD, new Schedule(second.multipliedBy(12), strikes), classPath, folder);

        assertThat(bugs)
                .allSatisfy(
                        bug -> assertThat(bug.breaks.judge(history).breaches()).isNotEmpty());
    }

    @Test
    @Tag("long")
    @Timeout(value = 10, unit = TimeUnit.MINUTES)
    void aCallerThatExitsWithoutClosingHoldsUpNoLaterWithdrawal() throws Exception {
        Schedule.Strike roll = new Schedule.Strike(Duration.ZERO, Duration.ZERO, Fault.TERM, Victim.MORTAL_CALLER, 0);

        History history =
                Trial.run(1, Store.ETCD, new Schedule(Duration.ofSeconds(12), List.of(roll)), CLASS_PATH, folder);

        Event exit = history.of(Kind.EXIT).getFirst();
        assertThat(exit.by()).isEqualTo("caller1#1");
        assertThat(history.of(Kind.WITHDRAWAL))
                .noneMatch(withdrawal -> withdrawal.get("outcome").equals("UNCONFIRMED")
                        && withdrawal.get("detail").contains(exit.by()))
                // After a slow exit the hub waits out the session's grace, which is longer than these withdrawals'
                // timeout.
                .filteredOn(withdrawal -> withdrawal.from() > exit.at() + TimeUnit.SECONDS.toNanos(5))
                .anyMatch(withdrawal -> withdrawal.get("outcome").equals("CONFIRMED"))
                .noneMatch(withdrawal -> withdrawal.get("detail").contains(exit.by()));
        assertThat(Promise.CONFIRMED_IS_TRUE.judge(history)).matches(Verdict::holds);
    }

    @Test
    void everyBugCanStillBePlanted() throws Exception {
        for (PlantedBug bug : PlantedBug.values()) {
            bug.plant(CLASS_PATH, folder.resolve(bug.name()));

            assertThat(folder.resolve(bug.name())).isDirectoryRecursivelyContaining("glob:**.class");
        }
    }
}
