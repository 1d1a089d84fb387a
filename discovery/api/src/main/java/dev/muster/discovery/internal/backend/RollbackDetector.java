package dev.muster.discovery.internal.backend;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Update;
import java.util.Collection;

/**
 * Notices that a server's counter has gone back, as after a restore or a failover that lost writes. Updates then get a
 * new generation, so that Views keep their lists, and revisions that go on rising.
 */
public final class RollbackDetector {
    private int rollbacks;
    private long highest;
    private long offset;

    /** What was known when a read began. Reads overlap, so an answer is compared only with those that came before that. */
    public record Mark(int rollbacks, long highest, long offset) {}

    /** The generation and the revision offset for one read, and for the watch that follows it. */
    public record Stamp(String generation, long offset) {
        public Update on(long counter, Collection<Endpoint> endpoints) {
            return Update.of(generation, revision(counter), endpoints);
        }

        public long revision(long counter) {
            return counter + offset;
        }
    }

    public synchronized Mark mark() {
        return new Mark(rollbacks, highest, offset);
    }

    /** {@code identity} is whatever the server has that changes when it starts afresh. */
    public synchronized Stamp saw(Mark before, String identity, long counter) {
        if (before.rollbacks() != rollbacks && counter >= before.highest()) {
            // The answer may be from before the rollback, and must not pass for the state since.
            return new Stamp(name(identity, before.rollbacks()), before.offset());
        }
        if (before.rollbacks() == rollbacks && counter < before.highest()) {
            rollbacks++;
            offset += highest - counter + 1;
            highest = counter;
        }
        advanced(counter);
        return new Stamp(name(identity, rollbacks), offset);
    }

    private static String name(String identity, int rollbacks) {
        return rollbacks == 0 ? identity : identity + "+" + rollbacks;
    }

    /** The server may have lost entries, though its counter does not show it. */
    public synchronized void doubt() {
        rollbacks++;
    }

    /** A watch has seen this counter. */
    public synchronized void advanced(long counter) {
        highest = Math.max(highest, counter);
    }
}
