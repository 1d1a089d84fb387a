package dev.muster.node.runtime.internal.peer;

import java.util.Collection;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Stops this node's sends to one peer that drains. A connection asks {@link #letsPass} in the order of its queue, just before
 * each send leaves. So a frame that is queued after {@link #closeExcept} arrives behind every send that was let pass.
 */
public final class SendFence {
    /** The handlers that still take sends; null while all do. */
    private volatile @Nullable Set<String> open;

    private volatile boolean used;

    /** A send marks the fence as used and then checks it. A drain does the reverse, so neither misses the other. */
    boolean letsPass(String handler) {
        if (!used) {
            used = true;
        }
        return isOpenTo(handler);
    }

    boolean isOpenTo(String handler) {
        Set<String> handlers = open;
        return handlers == null || handlers.contains(handler);
    }

    /** Never opens the fence again, since notices may be handled out of order. */
    public synchronized void closeExcept(Collection<String> handlers) {
        open = handlers.stream().filter(this::isOpenTo).collect(Collectors.toUnmodifiableSet());
    }

    /** Whether any send may have left. */
    public boolean wasUsed() {
        return used;
    }
}
