package dev.muster.hub.raft.internal.state;

import dev.muster.node.InstanceId;
import java.util.LinkedHashMap;
import java.util.Map;

/** When the instances that changed last did so. Not thread-safe. */
final class RecentChanges {
    private static final int KEPT = 4096;

    private final LinkedHashMap<InstanceId, Long> positions = new LinkedHashMap<>();
    private long older;

    void note(InstanceId instance, long position) {
        positions.putLast(instance, position);
        if (positions.size() > KEPT) {
            older = positions.pollFirstEntry().getValue();
        }
    }

    /** True too if it cannot tell, since so many others have. */
    boolean mayHaveChanged(InstanceId instance, long since) {
        return positions.getOrDefault(instance, older) > since;
    }

    Map<InstanceId, Long> positions() {
        return new LinkedHashMap<>(positions);
    }

    long older() {
        return older;
    }

    void restore(Map<InstanceId, Long> saved, long savedOlder) {
        positions.clear();
        positions.putAll(saved);
        older = savedOlder;
    }
}
