package dev.muster.hub.etcd.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.discovery.RegistryException;
import dev.muster.discovery.etcd.internal.Etcd;
import dev.muster.discovery.etcd.internal.Ops;
import dev.muster.discovery.internal.text.Text;
import io.etcd.jetcd.ByteSequence;
import io.etcd.jetcd.KeyValue;
import io.etcd.jetcd.kv.GetResponse;
import io.etcd.jetcd.kv.TxnResponse;
import io.etcd.jetcd.lease.LeaseGrantResponse;
import io.etcd.jetcd.op.Cmp;
import io.etcd.jetcd.op.CmpTarget;
import io.etcd.jetcd.op.Op;
import io.etcd.jetcd.options.GetOption;
import java.time.Duration;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tries for a prefix's lock. It only reads while another hub has it. */
final class LockAcquirer {
    private static final Logger LOG = LoggerFactory.getLogger(LockAcquirer.class);

    private final Etcd etcd;
    private final StoreUri uri;
    private final Keys keys;
    private long lastRevision;
    private boolean sawRestore;

    LockAcquirer(Etcd etcd, StoreUri uri) {
        this.etcd = etcd;
        this.uri = uri;
        this.keys = uri.keys();
    }

    boolean hasReachedEtcd() {
        return lastRevision > 0;
    }

    /** Null if another hub has the lock. */
    @Nullable
    PrefixOwnership tryToTake() {
        GetResponse lock = etcd.call(client -> client.getKVClient().get(keys.lock()));
        sawRestore |= lock.getHeader().getRevision() < lastRevision;
        lastRevision = lock.getHeader().getRevision();
        if (lock.getCount() > 0) {
            return null;
        }
        long askedAtNanos = System.nanoTime();
        LeaseGrantResponse lease = etcd.grant(uri.lockTtl());
        PrefixOwnership ownership = null;
        try {
            ownership = take(lease, askedAtNanos);
            return ownership;
        } finally {
            if (ownership == null) {
                giveBack(etcd, lease.getID());
            }
        }
    }

    private @Nullable PrefixOwnership take(LeaseGrantResponse lease, long askedAtNanos) {
        ByteSequence holder = Etcd.bytes("velo-hub store " + UUID.randomUUID());
        TxnResponse taken = etcd.once(client -> client.getKVClient()
                .txn()
                .If(new Cmp(keys.lock(), Cmp.Op.EQUAL, CmpTarget.version(0)))
                .Then(Ops.put(keys.lock(), holder, lease.getID()), Op.get(keys.generation(), GetOption.DEFAULT))
                .commit());
        if (!taken.isSucceeded()) {
            return null;
        }
        PrefixLock lock = new PrefixLock(keys.lock(), holder, taken.getHeader().getRevision(), lease.getID());
        long custody = etcd.grant(uri.custodyTtl()).getID();
        String generation = taken.getGetResponses().getFirst().getKvs().stream()
                .map(KeyValue::getValue)
                .map(value -> value.toString(UTF_8))
                .filter(value -> !sawRestore)
                .findFirst()
                .orElseGet(() -> UUID.randomUUID().toString());
        TxnResponse named = etcd.call(client -> client.getKVClient()
                .txn()
                .If(lock.isHeld())
                .Then(Ops.put(keys.generation(), Etcd.bytes(generation), custody))
                .commit());
        if (!named.isSucceeded()) {
            return null;
        }
        // A cluster that was rebuilt from a backup under a new token has a new id, and may have lost entries.
        PrefixOwnership ownership = new PrefixOwnership(
                etcd,
                uri,
                lock,
                custody,
                generation + "." + Long.toHexString(taken.getHeader().getClusterId()));
        ownership.renewed(askedAtNanos, Duration.ofSeconds(lease.getTTL()));
        return ownership;
    }

    /** Frees the lock now if etcd answers, and otherwise leaves it to lapse. */
    static void giveBack(Etcd etcd, long lockLease) {
        boolean interrupted = Thread.interrupted();
        try {
            etcd.revoke(lockLease);
        } catch (RegistryException e) {
            LOG.warn("The lock on the store is left to lapse: {}", Text.describe(e));
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
