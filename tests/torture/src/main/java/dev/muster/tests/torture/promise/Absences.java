package dev.muster.tests.torture.promise;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.muster.tests.torture.history.Event;
import dev.muster.tests.torture.history.History;
import dev.muster.tests.torture.history.Kind;
import dev.muster.tests.torture.history.Store;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * Says which live callers a confirmation does not cover: one that has been away for longer than a hub remembers, and one
 * that has been away since before a hub on etcd began, and all through its warm-up. A caller counts as away only if recorded
 * faults kept it so, and its own picks do not show that it heard from a hub meanwhile.
 */
final class Absences {
    /** The faults that can keep a caller from the hub. */
    private static final Set<String> CUTS = Set.of("PARTITION", "REFUSE", "PAUSE", "DROP_ANSWERS", "DELAY_ANSWERS");

    /** The warm-up is also the time that a caller is given to come back, once nothing hinders it. */
    private static final long WARM_UP_NANOS = Withdrawals.WARM_UP.toNanos();

    /** A hub records that it serves a moment after it does, and a fault is recorded a moment before it strikes. */
    private static final long LAG_NANOS = SECONDS.toNanos(1);

    private final List<Event> faults;
    private final List<Long> hubStarts;

    /** By caller and time, when the newest listing that it had picked by then was made. */
    private final Map<String, NavigableMap<Long, Long>> newestPicked = new HashMap<>();

    private final Map<String, Long> callerStarts = new HashMap<>();

    Absences(History history) {
        faults = history.of(Kind.FAULT).stream()
                .sorted(Comparator.comparingLong(Event::from))
                .toList();
        boolean startsAfresh = history.store() == Store.ETCD;
        hubStarts = history.of(Kind.SERVING).stream()
                .filter(serving -> startsAfresh && serving.role().equals("hub"))
                .map(Event::at)
                .toList();
        history.of(Kind.SERVING, Kind.VIEW).forEach(event -> callerStarts.putIfAbsent(event.by(), event.at()));
        Map<String, Long> listed =
                history.of(Kind.LISTING).stream().collect(Collectors.toMap(listing -> listing.get("label"), Event::at));
        for (Event pick : history.of(Kind.PICK)) {
            long made = listed.getOrDefault(pick.get("label"), Long.MIN_VALUE);
            if (made > lastHeard(pick.by(), pick.at())) {
                newestPicked.computeIfAbsent(pick.by(), by -> new TreeMap<>()).put(pick.at(), made);
            }
        }
    }

    /** The hub decided at some time between the withdrawal's start and its end, and any such time will do. */
    boolean excuse(String caller, Event withdrawal) {
        return outlastedMemory(caller, withdrawal) || missedWarmUp(caller, withdrawal);
    }

    private boolean outlastedMemory(String caller, Event withdrawal) {
        return faults.stream().filter(fault -> cuts(fault, caller)).anyMatch(cut -> {
            long forgotten = Math.max(withdrawal.from(), cut.from() + Withdrawals.CALLER_MEMORY.toNanos());
            return forgotten <= withdrawal.at() && wasAway(caller, cut.from() + LAG_NANOS, forgotten);
        });
    }

    private boolean missedWarmUp(String caller, Event withdrawal) {
        for (int i = 0; i < hubStarts.size(); i++) {
            long start = hubStarts.get(i);
            long replaced = i + 1 < hubStarts.size() ? hubStarts.get(i + 1) : Long.MAX_VALUE;
            long warm = Math.max(withdrawal.from(), start + WARM_UP_NANOS - LAG_NANOS);
            if (warm <= Math.min(withdrawal.at(), replaced)
                    && callerStarts.getOrDefault(caller, Long.MAX_VALUE) < start
                    && wasAway(caller, start, warm)) {
                return true;
            }
        }
        return false;
    }

    /** Trouble at the hubs can prolong an absence, but it takes a fault of the caller's own to make one. */
    private boolean wasAway(String caller, long since, long until) {
        if (lastHeard(caller, until) > since) {
            return false;
        }
        boolean wasCut = false;
        long dueBack = since + WARM_UP_NANOS;
        for (Event fault : faults) {
            boolean hinders = cuts(fault, caller) || fault.get("target").matches("(hub|etcd).*");
            if (hinders && since <= fault.at() && fault.from() <= Math.min(dueBack, until)) {
                wasCut |= cuts(fault, caller);
                dueBack = Math.max(dueBack, fault.at() + WARM_UP_NANOS);
            }
        }
        return wasCut && until <= dueBack;
    }

    /** A time after which the caller is known to have heard from a hub, going by its picks up to {@code by}. */
    private long lastHeard(String caller, long by) {
        NavigableMap<Long, Long> picked = newestPicked.get(caller);
        Map.Entry<Long, Long> newest = picked == null ? null : picked.floorEntry(by);
        return newest == null ? Long.MIN_VALUE : newest.getValue();
    }

    /** The processes of one caller share their way to the hubs, so a fault of that way outlasts the one that it names. */
    private static boolean cuts(Event fault, String caller) {
        String kind = fault.get("fault");
        String target = fault.get("target");
        return CUTS.contains(kind)
                && (kind.equals("PAUSE")
                        ? target.equals(caller)
                        : member(target).equals(member(caller)));
    }

    private static String member(String process) {
        return process.replaceFirst("#.*", "");
    }
}
