package dev.muster.hub.server.internal.registration;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.server.internal.extension.Steps;
import dev.muster.hub.server.spi.HubStore;
import dev.muster.hub.server.spi.MemoryStore;
import dev.muster.hub.server.spi.StoreEntry;
import dev.muster.hub.server.spi.StoreException;
import dev.muster.hub.server.spi.StoreRecord;
import dev.muster.hub.server.spi.WriteResult;
import dev.muster.node.InstanceId;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The store's changes, each under the step timeout. A definite failure leaves here as the 500 to answer. */
public final class BoundedStore {
    private static final Logger LOG = LoggerFactory.getLogger(BoundedStore.class);

    private final HubStore store;
    private final Duration stepTimeout;

    /** What a read-back found. */
    enum ReadBack {
        CURRENT,
        NOT_CURRENT,
        FAILED
    }

    public BoundedStore(HubStore store, Duration stepTimeout) {
        this.store = store;
        this.stepTimeout = stepTimeout;
    }

    @Nullable
    StoreEntry get(InstanceId instance) {
        return store.get(instance);
    }

    public WriteResult put(StoreRecord record, long expected) {
        return change("write", () -> store.put(record, expected));
    }

    WriteResult setServices(StoreEntry entry, Map<String, Endpoint> services) {
        return change("change services", () -> store.setServices(entry.instanceId(), entry.incarnation(), services));
    }

    public WriteResult touch(InstanceId instance, long incarnation) {
        return change("renew", () -> store.touch(instance, incarnation));
    }

    public WriteResult remove(InstanceId instance, long incarnation) {
        return change("remove", () -> store.remove(instance, incarnation));
    }

    /** Whether {@code record} is its instance's current one. If it is not, it never will be. */
    ReadBack readBack(StoreRecord record) {
        try {
            return call(() -> store.resolve(record.peer().instanceId(), record.op()))
                            .isPresent()
                    ? ReadBack.CURRENT
                    : ReadBack.NOT_CURRENT;
        } catch (ExecutionException | TimeoutException e) {
            LOG.warn("The store could not read back {}: {}", record.peer().instanceId(), Text.describe(e));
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
        if (!(store instanceof MemoryStore)) {
            return Steps.call(stepTimeout, call);
        }
        // The memory store never waits for I/O, so it is spared the change of thread.
        try {
            return call.call();
        } catch (Exception e) {
            throw new ExecutionException(e);
        }
    }
}
