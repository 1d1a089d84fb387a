package dev.muster.hub.server.internal.callers;

import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.limits.Quota;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The withdrawals under way, and the callers that each is about. One ends as soon as it waits for nobody. */
final class PendingWithdrawals {
    private final Quota notices;
    private final Map<Long, PendingWithdrawal> byTicket = new LinkedHashMap<>();
    private final Map<ServiceKey, Set<PendingWithdrawal>> byService = new HashMap<>();
    long lastTicket;

    /** @param notices limits the pairs of a withdrawal and a caller */
    PendingWithdrawals(Quota notices) {
        this.notices = notices;
    }

    PendingWithdrawal begin(WithdrawalRequest request, long nowNanos) {
        PendingWithdrawal withdrawal = new PendingWithdrawal(++lastTicket, request, nowNanos);
        byTicket.put(withdrawal.ticket(), withdrawal);
        byService
                .computeIfAbsent(request.service(), unused -> new LinkedHashSet<>())
                .add(withdrawal);
        return withdrawal;
    }

    @Nullable
    PendingWithdrawal find(long ticket) {
        return byTicket.get(ticket);
    }

    /** Oldest first. */
    List<PendingWithdrawal> all() {
        return List.copyOf(byTicket.values());
    }

    Set<PendingWithdrawal> in(ServiceKey service) {
        return byService.getOrDefault(service, Set.of());
    }

    /** Counts a caller against a withdrawal, as away until it is asked. Returns whether there was room. */
    boolean involve(CallerState caller, PendingWithdrawal withdrawal) {
        if (!notices.tryAcquire(caller.client, 1)) {
            withdrawal.doubt("too many withdrawals were under way to ask every caller (raise max_follows)");
            return false;
        }
        caller.open.add(withdrawal);
        withdrawal.set(caller, caller.whyAway());
        return true;
    }

    void release(CallerState caller, PendingWithdrawal withdrawal) {
        notices.release(caller.client, 1);
        caller.open.remove(withdrawal);
        withdrawal.clear(caller);
        concludeIfSettled(withdrawal);
    }

    void stopWaiting(CallerState caller, PendingWithdrawal withdrawal, Obstacle why) {
        withdrawal.set(caller, why);
        concludeIfSettled(withdrawal);
    }

    void concludeIfSettled(PendingWithdrawal withdrawal) {
        if (withdrawal.awaitedCount() == 0) {
            conclude(withdrawal);
        }
    }

    void conclude(PendingWithdrawal withdrawal) {
        byTicket.remove(withdrawal.ticket());
        byService.computeIfPresent(
                withdrawal.request().service(), (service, set) -> set.remove(withdrawal) && set.isEmpty() ? null : set);
        withdrawal.callers().forEach(caller -> notices.release(caller.client, 1));
        withdrawal.callers().forEach(caller -> caller.open.remove(withdrawal));
        withdrawal.conclude();
    }
}
