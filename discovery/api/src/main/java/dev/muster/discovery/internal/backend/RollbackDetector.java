package dev.muster.discovery.internal.backend;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Update;
import java.util.Collection;

/**
 * Notices that a server's counter has gone back, as after a restore or a failover that lost writes. Updates then get a
 * new generation, so that Views keep their lists, and revisions that go on rising.
 */
public final class RollbackDetector {

    private int falls;
    private long highest;
    private long offset;

    /** What was known when a read began. Reads overlap, so an answer is compared only with those that came before that. */
    public record Mark(int falls, long highest, long offset) {}

    /** Makes updates of what one read, and the watch that follows it, find. */
    public record Stamp(String generation, long offset) {
        public Update on(long counter, Collection<Endpoint> endpoints) {
            return Update.of(generation, revision(counter), endpoints);
        }

        public long revision(long counter) {
            return counter + offset;
        }
    }

    public synchronized Mark mark() {
        return new Mark(falls, highest, offset);
    }

    /** {@code identity} is whatever the server has that changes when it starts afresh. */
    public synchronized Stamp saw(Mark before, String identity, long counter) {
        if (before.falls() != falls && counter >= before.highest()) {
            // It may be from before the fall, and must not pass for the state since.
            return new Stamp(name(identity, before.falls()), before.offset());
        }
        if (before.falls() == falls && counter < before.highest()) {
            falls++;
            offset += highest - counter + 1;
            highest = counter;
        }
        advanced(counter);
        return new Stamp(name(identity, falls), offset);
    }

    private static String name(String identity, int falls) {
        return falls == 0 ? identity : identity + "+" + falls;
    }

    /** The server may have lost entries, though its counter does not show it. */
    public synchronized void doubt() {
        falls++;
    }

    /** A watch has seen this counter. */
    public synchronized void advanced(long counter) {
        highest = Math.max(highest, counter);
    }
}
