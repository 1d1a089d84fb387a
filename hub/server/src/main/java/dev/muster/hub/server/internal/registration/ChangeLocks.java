package dev.muster.hub.server.internal.registration;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.Monitor;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.node.InstanceId;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Orders changes. The changes of one owner always queue, first come, first served. In hub-wide mode, so do all changes that run
 * extensions' hooks. Once closed, no change begins.
 */
public final class ChangeLocks {
    private final @Nullable Semaphore hubWide;
    private final Duration usualTimeout;
    private final Map<InstanceId, OwnerLock> owners = new ConcurrentHashMap<>();
    private final AtomicInteger holders = new AtomicInteger();
    private final Monitor idle = new Monitor();
    private volatile boolean closed;

    private static final class OwnerLock {
        private final Semaphore permit = new Semaphore(1, true);
        private int users;
    }

    public ChangeLocks(boolean perOwner, Duration usualTimeout) {
        this.usualTimeout = usualTimeout;
        hubWide = perOwner ? null : new Semaphore(1, true);
    }

    public boolean isPerOwner() {
        return hubWide == null;
    }

    public boolean isClosed() {
        return closed;
    }

    /** Whether a change of this owner is running or queued. */
    public boolean isInUse(InstanceId owner) {
        return owners.containsKey(owner);
    }

    public void checkOpen() {
        if (closed) {
            throw HubException.notReady("the hub is stopping");
        }
    }

    /** Runs a change that calls extensions' hooks. */
    <T> T withRegistrationLock(InstanceId owner, Supplier<T> change) {
        return withRegistrationLock(owner, usualTimeout, change);
    }

    <T> T withRegistrationLock(InstanceId owner, Duration timeout, Supplier<T> change) {
        if (hubWide == null) {
            return withOwnerLock(owner, timeout, change);
        }
        Deadline deadline = Deadline.after(timeout);
        return holding(hubWide, timeout, () -> withOwnerLock(owner, deadline.remaining(), change));
    }

    /** Runs a change that touches only the owner's entry and services. */
    <T> T withOwnerLock(InstanceId owner, Supplier<T> change) {
        return withOwnerLock(owner, usualTimeout, change);
    }

    private <T> T withOwnerLock(InstanceId owner, Duration timeout, Supplier<T> change) {
        OwnerLock lock = requireNonNull(owners.compute(owner, (id, existing) -> {
            OwnerLock joined = existing == null ? new OwnerLock() : existing;
            joined.users++;
            return joined;
        }));
        try {
            return holding(lock.permit, timeout, () -> counted(change));
        } finally {
            owners.computeIfPresent(owner, (id, left) -> --left.users == 0 ? null : left);
        }
    }

    private <T> T holding(Semaphore lock, Duration timeout, Supplier<T> change) {
        checkOpen();
        try {
            if (!lock.tryAcquire(timeout.toNanos(), NANOSECONDS)) {
                throw new HubException(ErrorCode.UNAVAILABLE, "timed out waiting for the registration lock: try again");
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw HubException.notReady("the hub is stopping");
        }
        try {
            return change.get();
        } finally {
            lock.release();
        }
    }

    /** Counts itself and then checks; {@link #close} does the reverse, so neither misses the other. */
    private <T> T counted(Supplier<T> change) {
        holders.incrementAndGet();
        try {
            checkOpen();
            return change.get();
        } finally {
            if (holders.decrementAndGet() == 0 && closed) {
                idle.signal();
            }
        }
    }

    public void close() {
        closed = true;
    }

    /** Waits, after {@link #close}, for the changes under way. If this returns true the caller has the hub to itself. */
    public boolean awaitIdle(Duration timeout) throws InterruptedException {
        return idle.await(Deadline.after(timeout), () -> holders.get() == 0);
    }
}
