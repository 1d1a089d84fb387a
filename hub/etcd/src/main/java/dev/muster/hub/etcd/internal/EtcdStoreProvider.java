package dev.muster.hub.etcd.internal;

import dev.muster.discovery.RegistryException;
import dev.muster.discovery.etcd.internal.Etcd;
import dev.muster.discovery.etcd.internal.EtcdFailure;
import dev.muster.discovery.internal.concurrent.Backoff;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.text.Text;
import dev.muster.discovery.spi.RegistryUri;
import dev.muster.hub.server.spi.HubStore;
import dev.muster.hub.server.spi.StoreException;
import dev.muster.hub.server.spi.StoreProvider;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Waits for a prefix, and opens the store on it. */
public final class EtcdStoreProvider implements StoreProvider {
    private static final Logger LOG = LoggerFactory.getLogger(EtcdStoreProvider.class);
    private static final Duration POLL = Duration.ofMillis(100);
    private static final Duration MAX_RETRY_DELAY = Duration.ofSeconds(1);

    /** etcd ends a lease a little late, and later still if it has an election meanwhile. */
    private static final Duration LAPSE_ALLOWANCE = Duration.ofSeconds(3);

    @Override
    public String scheme() {
        return "etcd";
    }

    @Override
    public HubStore open(RegistryUri uri, boolean standby) throws InterruptedException {
        StoreUri parsed = StoreUri.of(uri);
        Etcd etcd = new Etcd(parsed.etcd());
        try {
            return await(etcd, parsed, standby);
        } catch (InterruptedException | RuntimeException e) {
            etcd.close();
            if (Thread.interrupted() || e instanceof InterruptedException) {
                throw new InterruptedException("interrupted while waiting for " + uri);
            }
            throw new StoreException(Text.describe(e), e);
        }
    }

    private static HubStore await(Etcd etcd, StoreUri uri, boolean standby) throws InterruptedException {
        LockAcquirer seeker = new LockAcquirer(etcd, uri);
        Deadline giveUp =
                Deadline.after(standby ? Deadline.FOREVER : uri.lockTtl().plus(LAPSE_ALLOWANCE));
        String held = "another hub holds the prefix " + uri.keys();
        Backoff backoff = new Backoff();
        String reported = "";
        while (true) {
            String obstacle = held;
            Duration pause = POLL;
            try {
                PrefixOwnership ownership = seeker.tryToTake();
                if (ownership != null) {
                    return EtcdStore.load(etcd, uri, ownership);
                }
                backoff.reset();
            } catch (RegistryException e) {
                // A mistake in the settings ends even a standby, but one that has worked waits for etcd to be mended.
                boolean mistake =
                        !seeker.hasReachedEtcd() && e instanceof EtcdFailure failure && failure.needsAnOperator();
                if (!standby || mistake || Thread.currentThread().isInterrupted()) {
                    throw e;
                }
                obstacle = "etcd does not serve";
                pause = backoff.next(MAX_RETRY_DELAY);
                LOG.debug("etcd does not serve", e);
                if (!reported.equals(obstacle)) {
                    LOG.warn("Standing by: {}", Text.describe(e));
                }
            }
            if (giveUp.hasPassed()) {
                throw new StoreException(held + ": stop it, choose another prefix, or wait for it with --standby");
            }
            if (obstacle.equals(held) && !reported.equals(held)) {
                LOG.info(standby ? "Standing by: {}" : "Waiting in case it has crashed: {}", held);
            }
            reported = obstacle;
            Thread.sleep(pause);
        }
    }
}
