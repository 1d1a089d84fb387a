package dev.muster.hub.server.spi;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MonotonicClock;
import dev.muster.hub.protocol.HubException;
import dev.muster.node.InstanceId;
import dev.muster.node.WorkerId;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a hub's registrations and rules, orders the changes to them, and reports each. One store serves one hub. Implementations are
 * thread-safe.
 *
 * <p>Each write of an instance gets an <em>incarnation</em>, above 0 and above every earlier one of that instance. Every
 * change names the incarnation it expects, so late work cannot touch a later registration.
 *
 * <p>Reads answer from a local copy and never block, whatever the {@link #continuity()}. Changes may block: the hub
 * bounds its wait and interrupts the call. A change that returns {@link WriteResult.Applied} is visible to reads. One that
 * throws {@link StoreException} did not apply; nor did one that throws a {@link HubException}, which the hub then answers.
 * Any other exception counts as {@link WriteResult.Indeterminate}.
 */
public interface HubStore extends AutoCloseable {
    /** The incarnation of an instance that has no entry. */
    long ABSENT = 0;

    /** Something that a store may promise beyond this contract. */
    enum Capability {
        /** No call waits for I/O, so the hub needs no further thread to time one out. */
        NON_BLOCKING
    }

    /** A word for this kind of store, such as {@code memory}. */
    String kind();

    /** The same for the store's whole life. */
    default Set<Capability> capabilities() {
        return Set.of();
    }

    /** Names the store's contents. It changes only when entries may have been lost, and never under one hub. */
    String generation();

    /** Read on every request that has a credential, so it must be cheap. */
    Continuity continuity();

    /** Where the revisions of services start: above any that an earlier hub showed under this {@link #generation()}. */
    default long firstRevision() {
        return 0;
    }

    /**
     * Gives the store to a hub. Every entry's TTL starts afresh on {@code clock}, which stands still while the hub cannot
     * take heartbeats. Nothing expires before this call.
     *
     * @param listener hears of each rule and entry that is present, before this returns, and then of every change once, in order and
     *     one at a time. It hears of a change after reads show it, and before any call that caused or raced it returns. It
     *     may read the store, and does not block.
     * @throws IllegalStateException if the store already has a hub
     */
    void attach(Consumer<StoreChange> listener, MonotonicClock clock);

    /**
     * Writes a record, with its services, if its instance is at incarnation {@code expected}, and starts its TTL. Answers
     * Applied, Stale, Conflict or Indeterminate. Two instances never hold one worker id, even when written at once.
     */
    WriteResult put(StoreRecord record, long expected);

    /**
     * Settles a put whose answer was lost. The result is final: if it is empty, that put never applies later.
     *
     * @return the instance's incarnation, if its current record is the one written with {@code op}
     */
    OptionalLong resolve(InstanceId instance, UUID op);

    /** Replaces an entry's services and keeps its incarnation. Answers Applied, Stale, NotFound or Indeterminate. */
    WriteResult setServices(InstanceId instance, long incarnation, Map<String, Endpoint> services);

    /** Starts an entry's TTL again. Answers Applied, Stale or NotFound. */
    WriteResult touch(InstanceId instance, long incarnation);

    /** As {@link #touch}, but it never blocks. After false, the hub calls {@code touch} on a thread that may wait. */
    default boolean tryTouch(InstanceId instance, long incarnation) {
        return false;
    }

    /** Removes an entry with its services, and reports the cause. Answers Applied, Stale, NotFound or Indeterminate. */
    WriteResult remove(InstanceId instance, long incarnation, RemovalCause cause);

    /** Reports a {@link StoreChange.Departed}, in order with the other changes. It need not outlast the hub. */
    void depart(String namespace, String service, String id);

    /**
     * Sets one of the operators' rules if its value is still {@code expected}, where null stands for none. The store need not
     * understand keys or values, and keeps a rule until it is replaced. Answers Applied, Stale or Indeterminate, and the
     * incarnation in an answer means nothing.
     */
    WriteResult replaceRule(String key, @Nullable String expected, @Nullable String value);

    /** Every rule by its key, as a view that follows the store and copies nothing. */
    Map<String, String> rules();

    /** Removes the entries whose TTL has run out, except pinned ones. The hub calls this ten times a second. */
    void reap();

    /** Null if the instance has no entry. */
    @Nullable
    StoreEntry get(InstanceId instance);

    /** The entry of the instance that has this worker id, or null. */
    @Nullable
    StoreEntry get(WorkerId worker);

    /** Every entry, in no order. */
    List<StoreEntry> list();

    /** The number of entries, pinned ones included. */
    int size();

    /** Frees the store's resources and keeps its entries, if it is durable. Harmless when repeated. */
    @Override
    void close();
}
