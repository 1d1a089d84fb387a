package dev.muster.tests.torture;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.tests.torture.history.Store;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;

/** The faults of one run, in the order of their starts. They overlap. */
record Schedule(Duration duration, List<Strike> strikes) {
    private static final int MAX_GAP_MILLIS = 4000;
    private static final int SHORT_MILLIS = 3000;

    /** Past the hub's lock and the providers' TTL. */
    private static final int LONG_MILLIS = 11_000;

    private static final long ROUND_MILLIS = 60_000;

    private static final Set<Victim> CLIENTS =
            Set.of(Victim.PROVIDER, Victim.MORTAL_PROVIDER, Victim.CALLER, Victim.MORTAL_CALLER, Victim.CLERKS);

    /** @param choice says which one, where the victim is one of several */
    record Strike(Duration start, Duration length, Fault fault, Victim victim, int choice) {
        Strike after(Duration delay) {
            return new Strike(start.plus(delay), length, fault, victim, choice);
        }
    }

    /** Every fault ends with the run. */
    static Schedule draw(long seed, Duration duration, Store store) {
        RandomGenerator random = new SplittableRandom(seed);
        Stream<Strike> drawn =
                Stream.concat(anyFaults(random, duration).stream(), CallerFaults.draw(random, duration).stream());
        if (store != Store.ETCD) {
            drawn = Stream.concat(
                    drawn.filter(strike -> CLIENTS.contains(strike.victim()))
                            .map(strike -> strike.after(HubFaults.MILD_START)),
                    HubFaults.draw(random, duration, store).stream());
        }
        List<Strike> strikes = drawn.filter(strike -> strike.start().compareTo(duration) < 0)
                .map(strike -> new Strike(
                        strike.start(),
                        Deadline.shorter(strike.length(), duration.minus(strike.start())),
                        strike.fault(),
                        strike.victim(),
                        strike.choice()))
                .sorted(Comparator.comparing(Strike::start))
                .toList();
        return new Schedule(duration, strikes);
    }

    /**
     * Nothing is confirmed while the hub or its store is in trouble, for a while after a takeover, or after a caller is
     * killed. So the first part of each minute, or of a shorter run, has no fault that brings those about, and
     * leaves the stopping of providers to {@link CallerFaults}.
     */
    private static List<Strike> anyFaults(RandomGenerator random, Duration duration) {
        List<Fault> faults = Stream.of(Fault.values())
                .flatMap(fault -> Collections.nCopies(fault.victims.size(), fault).stream())
                .toList();
        long spared = Math.max(CallerFaults.FIRST_CUT_HEALED_MILLIS, Math.min(ROUND_MILLIS, duration.toMillis()) / 3);
        List<Strike> strikes = new ArrayList<>();
        long at = 0;
        while (at < duration.toMillis()) {
            Fault fault = faults.get(random.nextInt(faults.size()));
            Victim victim = fault.victims.get(random.nextInt(fault.victims.size()));
            if (at % ROUND_MILLIS < spared && isHeldBack(fault, victim)) {
                continue;
            }
            long length = random.nextInt(random.nextInt(3) == 0 ? LONG_MILLIS : SHORT_MILLIS);
            strikes.add(new Strike(
                    Duration.ofMillis(at),
                    Duration.ofMillis(length),
                    fault,
                    victim,
                    random.nextInt(Integer.MAX_VALUE)));
            at += random.nextInt(MAX_GAP_MILLIS);
        }
        return strikes;
    }

    private static boolean isHeldBack(Fault fault, Victim victim) {
        return switch (victim) {
            case ACTIVE_HUB -> fault != Fault.SLOW_READERS;
            case CALLER -> fault != Fault.CUT_NODE;
            case ALL_HUBS, ETCD_MEMBER, ALL_OF_ETCD, MORTAL_CALLER, MORTAL_PROVIDER -> true;
            case STANDBY_HUB, PROVIDER, CLERKS -> false;
        };
    }
}
