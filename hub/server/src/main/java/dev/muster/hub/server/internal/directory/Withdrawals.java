package dev.muster.hub.server.internal.directory;

import dev.muster.discovery.Withdrawal;
import dev.muster.discovery.internal.text.Text;
import java.util.EnumMap;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Counts the withdrawals that were answered, and logs why each was not confirmed. Thread-safe. */
public final class Withdrawals {
    /** A name of its own, so that it can be routed or silenced whatever this class is called. */
    private static final Logger LOG = LoggerFactory.getLogger("dev.muster.hub.Withdrawals");

    private final Map<Withdrawal.Outcome, Long> counts = new EnumMap<>(Withdrawal.Outcome.class);
    private int pending;

    synchronized void began() {
        pending++;
    }

    synchronized void ended() {
        pending--;
    }

    public Withdrawal answered(String service, String id, Withdrawal result) {
        synchronized (this) {
            counts.merge(result.outcome(), 1L, Long::sum);
        }
        if (result.outcome() != Withdrawal.Outcome.CONFIRMED) {
            LOG.warn("The withdrawal of {} from {} ended {}", Text.quote(id), service, result);
        }
        return result;
    }

    public synchronized int pending() {
        return pending;
    }

    public synchronized long count(Withdrawal.Outcome outcome) {
        return counts.getOrDefault(outcome, 0L);
    }
}
