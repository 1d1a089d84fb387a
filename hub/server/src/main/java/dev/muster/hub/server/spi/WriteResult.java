package dev.muster.hub.server.spi;

import dev.muster.node.InstanceId;

/** How a conditional change ended. */
public sealed interface WriteResult {
    /** The change was made, at or to this incarnation. */
    record Applied(long incarnation) implements WriteResult {}

    /** The instance is at another incarnation, or for a put at {@link HubStore#ABSENT}. Nothing changed. */
    record Stale(long current) implements WriteResult {}

    /** The instance has no entry. */
    record NotFound() implements WriteResult {}

    /** Another instance holds the same worker id. Nothing changed. */
    record Conflict(InstanceId holder) implements WriteResult {}

    /** The answer was lost: the change may have applied, or may yet. */
    record Indeterminate() implements WriteResult {}
}
