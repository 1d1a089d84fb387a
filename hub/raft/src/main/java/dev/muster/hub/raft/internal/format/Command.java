package dev.muster.hub.raft.internal.format;

import dev.muster.discovery.Endpoint;
import dev.muster.hub.server.internal.callers.CallerEvent;
import dev.muster.hub.server.internal.cluster.ReplicatedStore;
import dev.muster.hub.server.internal.history.Event;
import dev.muster.hub.server.spi.RemovalCause;
import dev.muster.hub.server.spi.StoreRecord;
import dev.muster.node.InstanceId;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** One change that a hub asks for. Whether it takes effect is decided when it is applied, and alike on every member. */
public sealed interface Command {
    /** For a command that any hub may give, and not only the leader of one term. */
    long ANY_TERM = -1;

    /** A process begins to speak for a member, in place of any earlier one. */
    record Join(String member) implements Command {}

    /** A process has stopped, or the leader of {@code term} has not heard from it. */
    record Retire(UUID process, long term) implements Command {}

    /** As {@link ReplicatedStore#put(StoreRecord, long, long)}. */
    record Put(StoreRecord record, long expected, long seen) implements Command {}

    record SetServices(InstanceId instance, long incarnation, Map<String, Endpoint> services, long seen)
            implements Command {}

    record Remove(InstanceId instance, long incarnation, RemovalCause cause, long term) implements Command {}

    record Depart(String namespace, String service, String id) implements Command {}

    /** As {@link ReplicatedStore#replaceRule(String, String, String, List)}. */
    record ReplaceRule(
            String key, @Nullable String expected, @Nullable String value, List<Event> events) implements Command {}

    record Note(Event event) implements Command {}

    record AboutCallers(CallerEvent event) implements Command {}

    /** It changes nothing. Once it is applied, so is every earlier command of its process. */
    record Barrier() implements Command {}
}
