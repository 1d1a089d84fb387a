package dev.muster.hub.server.internal.registration;

import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.Attempt;
import dev.muster.hub.server.internal.access.Secrets;
import dev.muster.hub.server.spi.StoreEntry;
import dev.muster.hub.server.spi.StoreRecord;
import java.util.LinkedHashMap;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The last attempt of each key whose record has lately gone. Without it, an attempt that was held up on its way would
 * register an instance that has since retried and left.
 */
final class SpentAttempts {
    private static final int MAX_KEYS = 65_536;

    private final LinkedHashMap<String, Long> lastByDigest = new LinkedHashMap<>();

    synchronized void remember(StoreRecord gone) {
        gone.attemptDigest().ifPresent(digest -> lastByDigest.putLast(digest, gone.attempt()));
        if (lastByDigest.size() > MAX_KEYS) {
            lastByDigest.pollFirstEntry();
        }
    }

    /** Refuses an attempt that is not above every other of its key, the {@code current} record's included. */
    void check(Attempt attempt, @Nullable StoreEntry current) {
        String digest = Secrets.digest(attempt.key());
        long last = last(digest);
        if (current != null && current.record().attemptDigest().equals(Optional.of(digest))) {
            last = Math.max(last, current.record().attempt());
        }
        if (attempt.number() <= last) {
            throw new HubException(ErrorCode.CONFLICT, "attempt " + last + " has already been made");
        }
    }

    private synchronized long last(String digest) {
        return lastByDigest.getOrDefault(digest, -1L);
    }
}
