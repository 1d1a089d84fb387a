package dev.muster.hub.server.internal.cluster;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MonotonicClock;
import dev.muster.hub.protocol.ClusterStatus;
import dev.muster.hub.server.Authorization;
import dev.muster.hub.server.HubStartException;
import dev.muster.hub.server.internal.callers.CallerLog;
import dev.muster.hub.server.internal.config.DiskOptions;
import dev.muster.hub.server.internal.history.Event;
import dev.muster.hub.server.spi.HubStore;
import dev.muster.hub.server.spi.StoreEntry;
import dev.muster.hub.server.spi.StoreRecord;
import dev.muster.hub.server.spi.WriteResult;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A store whose log orders the events about callers too, and outlasts the hub. Every hub of a cluster has one, and all apply
 * the same changes in the same order. Its calls bound their own waits.
 */
public interface ReplicatedStore extends HubStore, CallerLog {
    /** For a write that does not depend on what the hub has read. */
    long ANY_POSITION = Long.MAX_VALUE;

    /** Opens the store of {@code store: disk}. The hub finds it with {@link ServiceLoader}. */
    interface Provider {
        /** Takes the folder and checks it, but loads nothing yet. Throws {@link HubStartException} if it cannot be used. */
        ReplicatedStore open(DiskOptions options) throws InterruptedException;
    }

    /** Begins to apply the log, to the listener and to {@code replica}. Call it once, after {@link #attach}. */
    void start(Replica replica, MonotonicClock clock);

    /**
     * Waits until this hub has all that was acknowledged before it started. Until then its reads mean nothing.
     *
     * @throws HubStartException if that can never be
     */
    boolean awaitLoaded(Duration timeout) throws InterruptedException;

    /** The same on every member, and through restarts. It is final once the store has loaded. */
    UUID hubId();

    /** Whether other hubs may change the store. */
    boolean isClustered();

    /** False for a hub that runs alone, and for one that has found no majority of its cluster able to serve. */
    boolean othersMayServe();

    /** Counts the changes that this hub has applied. */
    long position();

    /**
     * As {@link #put(StoreRecord, long)}, but refuses as busy if the instance has changed since position {@code seen}. So a write
     * that was held up, or was made from an old read, cannot undo what went through another hub meanwhile.
     */
    WriteResult put(StoreRecord record, long expected, long seen);

    /** As {@link #put(StoreRecord, long, long)}, for an entry's services. */
    WriteResult setServices(StoreEntry entry, Map<String, Endpoint> services, long seen);

    /** As {@link #replaceRule(String, String, String)}. If it applies, every hub adds the events to its history in the same step. */
    WriteResult replaceRule(String key, @Nullable String expected, @Nullable String value, List<Event> events);

    /** Renews these with one question to the leader of a cluster, and says of each whether it took. Throws the refusal to answer. */
    List<Boolean> touchAll(List<Authorization> owners);

    /** Has every hub add an event to its history, unless the log takes nothing just now. It does not block. */
    void note(Event event);

    /** Waits until this hub has applied all that any hub had acknowledged, or throws the refusal to answer. */
    void catchUp();

    /** Why the log takes nothing just now, though the store may be live; empty if it does. */
    Optional<String> whyUnwritable();

    /** Has another member lead, if this one does. It gives up after a few seconds. */
    void handOver();

    Membership membership();

    /** The registrations and the rules as a file that a new hub can be restored from, in pieces. */
    List<byte[]> backup();

    /** The hubs of the cluster. A change blocks until it is made, or throws the refusal to answer. */
    interface Membership {
        ClusterStatus status();

        void add(String name, Endpoint address);

        void remove(String name);
    }
}
