package dev.muster.hub.server.internal.store;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.server.internal.concurrent.TimedCalls;
import dev.muster.hub.server.spi.Continuity;
import dev.muster.hub.server.spi.HubStore;
import dev.muster.hub.server.spi.RemovalCause;
import dev.muster.hub.server.spi.StoreEntry;
import dev.muster.hub.server.spi.StoreException;
import dev.muster.hub.server.spi.StoreRecord;
import dev.muster.hub.server.spi.WriteResult;
import dev.muster.node.InstanceId;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The store's changes, each under the step timeout. A definite failure leaves here as the 500 to answer. */
public final class TimedStore {
    private static final Logger LOG = LoggerFactory.getLogger(TimedStore.class);

    private final HubStore store;
    private final Duration stepTimeout;

    /** What a read-back found. */
    public enum ReadBack {
        CURRENT,
        NOT_CURRENT,
        FAILED
    }

    public TimedStore(HubStore store, Duration stepTimeout) {
        this.store = store;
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

    public @Nullable StoreEntry get(InstanceId instance) {
        return store.get(instance);
    }

    public WriteResult put(StoreRecord record, long expected) {
        return change("write", () -> store.put(record, expected));
    }

    public WriteResult setServices(StoreEntry entry, Map<String, Endpoint> services) {
        return change("change services", () -> store.setServices(entry.instanceId(), entry.incarnation(), services));
    }

    public WriteResult touch(InstanceId instance, long incarnation) {
        return change("renew", () -> store.touch(instance, incarnation));
    }

    public boolean tryTouch(InstanceId instance, long incarnation) {
        return store.tryTouch(instance, incarnation);
    }

    public WriteResult remove(InstanceId instance, long incarnation, RemovalCause cause) {
        return change("remove", () -> store.remove(instance, incarnation, cause));
    }

    public void depart(String service, String id) {
        change("note a departure", () -> {
            store.depart(service, id);
            return new WriteResult.Applied(HubStore.ABSENT);
        });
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
        if (!store.capabilities().contains(HubStore.Capability.NON_BLOCKING)) {
            return TimedCalls.call(stepTimeout, call);
        }
        try {
            return call.call();
        } catch (Exception e) {
            throw new ExecutionException(e);
        }
    }
}
