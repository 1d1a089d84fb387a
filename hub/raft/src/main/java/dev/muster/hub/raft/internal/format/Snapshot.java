package dev.muster.hub.raft.internal.format;

import dev.muster.hub.server.internal.cluster.Replica;
import dev.muster.hub.server.spi.StoreEntry;
import dev.muster.node.InstanceId;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * The whole state after one entry of the log. A backup is one with nothing but the registrations and the rules.
 *
 * @param position how many commands had been applied
 * @param running null in a backup
 */
public record Snapshot(
        long position,
        List<StoreEntry> entries,
        Map<String, String> rules,
        @Nullable Running running) {
    /**
     * What means something only to the cluster that made it.
     *
     * @param recentChanges the instances that changed last and the position of each change, the oldest first
     * @param olderChanges no other instance changed after this position
     */
    public record Running(
            long nanos,
            Map<UUID, HubProcess> processes,
            Map<InstanceId, Long> recentChanges,
            long olderChanges,
            Replica.Image hub) {}

    /**
     * A process that speaks for a member.
     *
     * @param node the instance of its pinned entry, if it has one
     */
    public record HubProcess(
            String member, long lastBatch, @Nullable InstanceId node) {}
}
