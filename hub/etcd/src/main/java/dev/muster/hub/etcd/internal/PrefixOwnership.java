package dev.muster.hub.etcd.internal;

import dev.muster.discovery.Lease;
import dev.muster.discovery.etcd.internal.Etcd;
import dev.muster.discovery.etcd.internal.EtcdFailure;
import dev.muster.discovery.internal.concurrent.Backoff;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.Monitor;
import java.time.Duration;
import java.util.Set;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * This store's hold on its prefix: the lock, and the custody leases that keep the records. The hold counts only until
 * one TTL after the last answered renewal was <em>sent</em>, which is before etcd can give the lock to another hub.
 */
final class PrefixOwnership {
    private static final Logger LOG = LoggerFactory.getLogger(PrefixOwnership.class);
    private static final Duration MAX_RETRY_DELAY = Duration.ofMillis(250);

    /** This share of the TTL is given up, in case etcd's clock runs faster than this one. */
    private static final int DRIFT_DIVISOR = 50;

    private final Etcd etcd;
    private final StoreUri uri;
    private final PrefixLock lock;
    private final long custody;
    private final String generation;
    private final Monitor monitor = new Monitor();
    private volatile long endsAtNanos;
    private volatile boolean fenced;
    private volatile boolean released;

    PrefixOwnership(Etcd etcd, StoreUri uri, PrefixLock lock, long custody, String generation) {
        this.etcd = etcd;
        this.uri = uri;
        this.lock = lock;
        this.custody = custody;
        this.generation = generation;
    }

    PrefixLock lock() {
        return lock;
    }

    /** The lease for the keys that this store writes. */
    long custody() {
        return custody;
    }

    String generation() {
        return generation;
    }

    boolean isLockValid() {
        return !isOver() && System.nanoTime() - endsAtNanos < 0;
    }

    boolean isFenced() {
        return fenced;
    }

    boolean isOver() {
        return fenced || released;
    }

    void renewed(long askedAtNanos, Duration ttl) {
        endsAtNanos = askedAtNanos + ttl.minus(ttl.dividedBy(DRIFT_DIVISOR)).toNanos();
    }

    void fence(String why) {
        monitor.change(() -> {
            if (!isOver()) {
                LOG.error("This hub has lost the prefix {}: {}", uri.keys(), why);
                fenced = true;
            }
        });
    }

    /** Waits out a delay, and returns false as soon as the ownership is over. */
    boolean outlasts(Duration delay) throws InterruptedException {
        return !monitor.await(Deadline.after(delay), this::isOver);
    }

    void keepLock() {
        keep("lock", uri.lockTtl(), () -> {
            long askedAtNanos = System.nanoTime();
            renewed(askedAtNanos, etcd.renew(lock.lease(), uri.lockTtl().dividedBy(5)));
        });
    }

    /** Also renews the leases of earlier hubs, for as long as a key is on them. */
    void keepCustody(Supplier<Set<Long>> leasesInUse) {
        keep("custody", uri.custodyTtl(), () -> {
            etcd.renew(custody, etcd.timeout());
            leasesInUse.get().stream()
                    .filter(lease -> lease != custody && lease != 0)
                    .forEach(this::renewInherited);
        });
    }

    private void renewInherited(long lease) {
        try {
            etcd.renew(lease, etcd.timeout());
        } catch (EtcdFailure e) {
            // If it has gone, the watch reports its keys as removed.
            if (e.kind() != EtcdFailure.Kind.LEASE_GONE) {
                throw e;
            }
        }
    }

    /** Renews on a platform thread, which a flood of requests on virtual ones cannot starve. */
    private void keep(String what, Duration ttl, Runnable renewal) {
        Thread.ofPlatform().daemon().name("muster-etcd-" + what).start(() -> {
            Backoff backoff = new Backoff();
            try {
                Duration delay = Duration.ZERO;
                while (outlasts(delay)) {
                    delay = tryTo(what, renewal) ? Lease.renewAfter(ttl) : backoff.next(MAX_RETRY_DELAY);
                }
            } catch (InterruptedException e) {
                fence("its renewals were interrupted");
            }
        });
    }

    private boolean tryTo(String what, Runnable renewal) {
        try {
            renewal.run();
            return true;
        } catch (RuntimeException e) {
            if (e instanceof EtcdFailure failure && failure.kind() == EtcdFailure.Kind.LEASE_GONE) {
                fence("its " + what + " lease has ended");
            }
            LOG.debug("The {} lease was not renewed", what, e);
            return false;
        }
    }

    /** Frees the lock. The custody leases stay, and the records with them. */
    void release() {
        boolean first;
        try (var held = monitor.enter()) {
            first = !released;
            released = true;
            monitor.signal();
        }
        if (first) {
            LockAcquirer.giveBack(etcd, lock.lease());
        }
    }
}
