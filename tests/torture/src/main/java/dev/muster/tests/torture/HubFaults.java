package dev.muster.tests.torture;

import dev.muster.tests.torture.history.Store;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;

/** Draws the faults of hubs on the disk store, alone or in a cluster. */
final class HubFaults {
    /**
     * Nothing is confirmed for a while after a hub was without a leader, or while a caller is away. So for this long a run has
     * only the kill of the leader, which withdrawals must ride out.
     */
    static final Duration MILD_START = Duration.ofSeconds(6);

    private static final int MAX_GAP_MILLIS = 4000;

    /** A short fault may end before a hub stops being ready. A long one may outlast its retirement, and a provider's TTL. */
    private static final int SHORT_MILLIS = 3000;

    private static final int LONG_MILLIS = 11_000;

    /** Without this much time for a hub to start again, a cluster would have no majority for most of a run. */
    private static final int RESTART_MILLIS = 5000;

    private static final int CHANGE_PERIOD_MILLIS = 12_000;

    private static final List<Fault> OF_A_PROCESS =
            List.of(Fault.KILL, Fault.KILL, Fault.TERM, Fault.PAUSE, Fault.PAUSE, Fault.SLOW_READERS);
    private static final List<Fault> OF_THE_NETWORK = List.of(
            Fault.PARTITION,
            Fault.PARTITION,
            Fault.REFUSE,
            Fault.DELAY_ANSWERS,
            Fault.CUT_LINK,
            Fault.CUT_OUTGOING,
            Fault.CUT_INCOMING);
    private static final List<Fault> CHANGES = List.of(Fault.LOSE_DISK, Fault.REMOVE_MEMBER, Fault.ADD_MEMBER);
    private static final Set<Fault> ALSO_OF_ALL_AT_ONCE = Set.of(Fault.KILL, Fault.PARTITION);

    private final RandomGenerator random;
    private final List<Schedule.Strike> strikes = new ArrayList<>();

    private HubFaults(RandomGenerator random) {
        this.random = random;
    }

    static List<Schedule.Strike> draw(RandomGenerator random, Duration duration, Store store) {
        HubFaults faults = new HubFaults(random);
        faults.add(random.nextInt(1000, 2000), 0, Fault.KILL, Victim.ACTIVE_HUB);
        if (store == Store.CLUSTER) {
            faults.overlapping(
                    Stream.concat(OF_A_PROCESS.stream(), OF_THE_NETWORK.stream())
                            .toList(),
                    duration);
            faults.changes(duration);
        } else {
            faults.overlapping(OF_A_PROCESS, duration);
        }
        return faults.strikes;
    }

    private void overlapping(List<Fault> kinds, Duration duration) {
        for (long at = MILD_START.toMillis(); at < duration.toMillis(); at += random.nextInt(MAX_GAP_MILLIS)) {
            Fault fault = oneOf(kinds);
            int length = random.nextInt(random.nextInt(3) == 0 ? LONG_MILLIS : SHORT_MILLIS);
            add(
                    at,
                    length,
                    fault,
                    ALSO_OF_ALL_AT_ONCE.contains(fault) && random.nextInt(4) == 0 ? Victim.ALL_HUBS : oneHub());
            at += fault == Fault.KILL || fault == Fault.TERM ? RESTART_MILLIS : 0;
        }
    }

    private void changes(Duration duration) {
        for (long at = MILD_START.toMillis(); at < duration.toMillis(); at += CHANGE_PERIOD_MILLIS) {
            add(at + random.nextInt(CHANGE_PERIOD_MILLIS / 2), 0, oneOf(CHANGES), oneHub());
        }
    }

    private Fault oneOf(List<Fault> kinds) {
        return kinds.get(random.nextInt(kinds.size()));
    }

    private Victim oneHub() {
        return random.nextInt(3) == 0 ? Victim.STANDBY_HUB : Victim.ACTIVE_HUB;
    }

    private void add(long start, int length, Fault fault, Victim victim) {
        strikes.add(new Schedule.Strike(
                Duration.ofMillis(start), Duration.ofMillis(length), fault, victim, random.nextInt(Integer.MAX_VALUE)));
    }
}
