package dev.muster.tests.torture;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.random.RandomGenerator;

/**
 * Draws the faults that test what a withdrawal says. One caller at a time is cut from the hubs, frozen or rolled, and a
 * provider is stopped in order late in each cut, or just after it.
 */
final class CallerFaults {
    private static final List<Fault> CUTS = List.of(Fault.REFUSE, Fault.PARTITION, Fault.PAUSE);

    /** By then the first long cut has ended, and its caller has had time to come back. */
    static final int FIRST_CUT_HEALED_MILLIS = 13_000;

    private final RandomGenerator random;
    private final List<Schedule.Strike> strikes = new ArrayList<>();
    private long at = 500;

    private CallerFaults(RandomGenerator random) {
        this.random = random;
    }

    /** A long cut, then a short one and a roll in either order, and so on. The last few may start after the run's end. */
    static List<Schedule.Strike> draw(RandomGenerator random, Duration duration) {
        CallerFaults faults = new CallerFaults(random);
        while (faults.at < duration.toMillis()) {
            faults.longCut();
            if (random.nextBoolean()) {
                faults.shortCut();
                faults.roll();
            } else {
                faults.roll();
                faults.shortCut();
            }
        }
        return faults.strikes;
    }

    /** It outlasts a session's grace of 5 s. It strikes the first caller, which never restarts and so has lists to go on with. */
    private void longCut() {
        cut(random.nextInt(7000, 10_000), 0);
        at += 1500;
    }

    private void shortCut() {
        cut(random.nextInt(500, 4000), random.nextInt(Fleet.CALLERS));
    }

    private void cut(int length, int caller) {
        add(
                at + random.nextInt(Math.max(length / 2, length - 2000), length + 700),
                0,
                Fault.TERM,
                Victim.MORTAL_PROVIDER,
                0);
        add(at, length, CUTS.get(random.nextInt(CUTS.size())), Victim.CALLER, caller);
        leaveGapAfter(length);
    }

    private void roll() {
        add(at, 0, Fault.TERM, Victim.MORTAL_CALLER, 0);
        leaveGapAfter(0);
    }

    /** In the gap every caller can come back, so that withdrawals are confirmed. */
    private void leaveGapAfter(int length) {
        at += length + random.nextInt(1000, 2500);
    }

    private void add(long start, int length, Fault fault, Victim victim, int choice) {
        strikes.add(new Schedule.Strike(Duration.ofMillis(start), Duration.ofMillis(length), fault, victim, choice));
    }
}
