package dev.muster.hub.server.internal.directory;

import dev.muster.discovery.Withdrawal;
import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The withdrawals under way, and how the earlier ones ended. */
public final class Withdrawals {
    private final Set<PendingWithdrawal> pending = new LinkedHashSet<>();
    private final Map<Withdrawal.Outcome, Long> counts = new EnumMap<>(Withdrawal.Outcome.class);

    synchronized void began(PendingWithdrawal withdrawal) {
        pending.add(withdrawal);
    }

    synchronized void ended(PendingWithdrawal withdrawal) {
        pending.remove(withdrawal);
    }

    synchronized Withdrawal answered(Withdrawal result) {
        counts.merge(result.outcome(), 1L, Long::sum);
        return result;
    }

    synchronized List<PendingWithdrawal> oldest(int limit) {
        return pending.stream().limit(limit).toList();
    }

    public synchronized int pending() {
        return pending.size();
    }

    public synchronized long count(Withdrawal.Outcome outcome) {
        return counts.getOrDefault(outcome, 0L);
    }
}
