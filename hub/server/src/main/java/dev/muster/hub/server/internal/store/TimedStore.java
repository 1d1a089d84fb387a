package dev.muster.hub.server.internal.store;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.server.Authorization;
import dev.muster.hub.server.internal.cluster.ReplicatedStore;
import dev.muster.hub.server.internal.concurrent.TimedCalls;
import dev.muster.hub.server.internal.history.Event;
import dev.muster.hub.server.spi.Continuity;
import dev.muster.hub.server.spi.HubStore;
import dev.muster.hub.server.spi.RemovalCause;
import dev.muster.hub.server.spi.StoreEntry;
import dev.muster.hub.server.spi.StoreException;
import dev.muster.hub.server.spi.StoreRecord;
import dev.muster.hub.server.spi.WriteResult;
import dev.muster.node.InstanceId;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The store's changes, each under the step timeout. A definite failure leaves here as the 500 to answer. */
public final class TimedStore {
    private static final Logger LOG = LoggerFactory.getLogger(TimedStore.class);

    /** Refusals that may come only from a hub's being behind its cluster. Nothing has been written when one is given. */
    private static final Set<ErrorCode> REFUSED_BY_STATE =
            EnumSet.of(ErrorCode.NOT_FOUND, ErrorCode.UNAUTHORIZED, ErrorCode.CONFLICT, ErrorCode.BUSY);

    private static final int MAX_TRIES = 16;

    private final HubStore store;
    private final @Nullable ReplicatedStore replicated;
    private final Duration stepTimeout;
    private final Consumer<Event> history;

    /** What a read-back found. */
    public enum ReadBack {
        CURRENT,
        NOT_CURRENT,
        FAILED
    }

    /** {@code history} takes the events of a store that has no log to put them in. */
    public TimedStore(HubStore store, Duration stepTimeout, Consumer<Event> history) {
        this.history = history;
        this.store = store;
        this.replicated = store instanceof ReplicatedStore log ? log : null;
        this.stepTimeout = stepTimeout;
    }

    /** Refuses what needs the store to be live. */
    public void checkLive() {
        checkLive(store.continuity());
    }

    public static void checkLive(Continuity continuity) {
        if (continuity != Continuity.LIVE) {
            throw HubException.notReady(
                    "the hub's store is " + continuity.name().toLowerCase(Locale.ROOT));
        }
    }

    public void checkTakesWatches() {
        checkLive();
        whyUnwritable().ifPresent(why -> {
            throw HubException.notReady(why);
        });
    }

    /** Why a store that may be live takes no change just now; empty if it does. */
    public Optional<String> whyUnwritable() {
        return replicated == null ? Optional.empty() : replicated.whyUnwritable();
    }

    public boolean isClustered() {
        return replicated != null && replicated.isClustered();
    }

    /** Whether this hub is the one that probes, checks and expires. */
    public boolean leads() {
        return replicated == null || replicated.leads();
    }

    /** As {@link ReplicatedStore#catchUp}. */
    public void catchUp() {
        if (replicated != null) {
            replicated.catchUp();
        }
    }

    /** As {@link #catchUp}, for a read that is better answered from an old state than not at all. */
    public void catchUpIfAble() {
        try {
            catchUp();
        } catch (HubException outOfTouch) {
            LOG.debug("A read is answered from what this hub has", outOfTouch);
        }
    }

    /**
     * Runs a command that reads the store. A hub may be behind its cluster, so there a refusal stands only once the hub has caught
     * up, and the command runs again.
     */
    public <T> T onCurrentState(Supplier<T> command) {
        for (int tries = 1; ; tries++) {
            try {
                return command.get();
            } catch (HubException refusal) {
                boolean mayPass = tries == 1
                        ? REFUSED_BY_STATE.contains(refusal.code())
                        : refusal.code() == ErrorCode.BUSY && tries < MAX_TRIES;
                if (!mayPass || !isClustered()) {
                    throw refusal;
                }
                catchUp();
            }
        }
    }

    public void runOnCurrentState(Runnable command) {
        onCurrentState(() -> {
            command.run();
            return true;
        });
    }

    /** Take this before reading what a write will depend on, and give it to that write. */
    public long position() {
        return isClustered() ? requireNonNull(replicated).position() : ReplicatedStore.ANY_POSITION;
    }

    public @Nullable StoreEntry get(InstanceId instance) {
        return store.get(instance);
    }

    public WriteResult put(StoreRecord record, long expected, long seen) {
        return change(
                "write",
                () -> replicated == null ? store.put(record, expected) : replicated.put(record, expected, seen));
    }

    public WriteResult setServices(StoreEntry entry, Map<String, Endpoint> services, long seen) {
        return change(
                "change services",
                () -> replicated == null
                        ? store.setServices(entry.instanceId(), entry.incarnation(), services)
                        : replicated.setServices(entry, services, seen));
    }

    public WriteResult touch(InstanceId instance, long incarnation) {
        return change("renew", () -> store.touch(instance, incarnation));
    }

    public boolean tryTouch(InstanceId instance, long incarnation) {
        return store.tryTouch(instance, incarnation);
    }

    /** For each, whether it was renewed. In a cluster that takes one wait for the leader, and otherwise none. */
    public List<Boolean> touchAll(List<Authorization> owners) {
        return isClustered()
                ? requireNonNull(replicated).touchAll(owners)
                : owners.stream()
                        .map(owner -> tryTouch(owner.owner(), owner.incarnation()))
                        .toList();
    }

    public WriteResult remove(InstanceId instance, long incarnation, RemovalCause cause) {
        return change("remove", () -> store.remove(instance, incarnation, cause));
    }

    public void depart(String namespace, String service, String id) {
        change("note a departure", () -> {
            store.depart(namespace, service, id);
            return new WriteResult.Applied(HubStore.ABSENT);
        });
    }

    public @Nullable String rule(String key) {
        return store.rules().get(key);
    }

    /** If it applies, the events go into the history. */
    public WriteResult replaceRule(String key, @Nullable String expected, @Nullable String value, List<Event> events) {
        return change("change a rule", () -> {
            if (replicated != null) {
                return replicated.replaceRule(key, expected, value, events);
            }
            WriteResult result = store.replaceRule(key, expected, value);
            if (result instanceof WriteResult.Applied) {
                events.forEach(history);
            }
            return result;
        });
    }

    /** Adds to the history, and does not block. */
    public void note(Event event) {
        if (replicated != null) {
            replicated.note(event);
        } else {
            history.accept(event);
        }
    }

    /** Whether {@code record} is its instance's current one. If it is not, it never will be. */
    public ReadBack readBack(StoreRecord record) {
        try {
            return call(() -> store.resolve(record.instanceId(), record.op())).isPresent()
                    ? ReadBack.CURRENT
                    : ReadBack.NOT_CURRENT;
        } catch (ExecutionException | TimeoutException e) {
            LOG.warn("The store could not read back {}: {}", record.instanceId(), Text.describe(e));
            return ReadBack.FAILED;
        }
    }

    private WriteResult change(String verb, Callable<WriteResult> change) {
        try {
            return call(change);
        } catch (ExecutionException | TimeoutException e) {
            if (e.getCause() instanceof HubException refusal) {
                throw refusal;
            }
            LOG.warn("The store failed to {}: {}", verb, Text.describe(e));
            if (e.getCause() instanceof StoreException) {
                throw new HubException(ErrorCode.INTERNAL, "the hub's store failed to " + verb);
            }
            return new WriteResult.Indeterminate();
        }
    }

    private <T> T call(Callable<T> call) throws ExecutionException, TimeoutException {
        if (replicated == null && !store.capabilities().contains(HubStore.Capability.NON_BLOCKING)) {
            return TimedCalls.call(stepTimeout, call);
        }
        try {
            return call.call();
        } catch (Exception e) {
            throw new ExecutionException(e);
        }
    }
}
