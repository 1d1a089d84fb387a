package dev.muster.hub.etcd.internal;

import dev.muster.discovery.RegistryException;
import dev.muster.discovery.etcd.internal.EtcdFailure;
import dev.muster.discovery.internal.concurrent.Backoff;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.server.internal.store.EntryTable;
import dev.muster.hub.server.spi.Continuity;
import dev.muster.hub.server.spi.StoreException;
import io.etcd.jetcd.op.Op;
import java.time.Duration;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The one thread that writes. Whatever queues up during a request goes out together in the next, each write a
 * conditional transaction of its own within it, so etcd's cost of a commit is shared.
 */
final class Committer {
    private static final Logger LOG = LoggerFactory.getLogger(Committer.class);
    private static final Duration MAX_RETRY_DELAY = Duration.ofMillis(500);
    private static final Duration LOOK_EVERY = Duration.ofMillis(500);

    private final Replicator replicator;
    private final WriteQueue queue;
    private final PrefixOwnership ownership;
    private final EntryTable table;
    private final Backoff backoff = new Backoff();
    private String lastProblem = "";

    Committer(Replicator replicator, WriteQueue queue, PrefixOwnership ownership, EntryTable table) {
        this.table = table;
        this.replicator = replicator;
        this.queue = queue;
        this.ownership = ownership;
    }

    void start() {
        Thread.ofPlatform().daemon().name("muster-etcd-writer").start(this::run);
    }

    private void run() {
        try {
            while (!ownership.isOver()) {
                step();
            }
        } catch (InterruptedException | RuntimeException | Error e) {
            LOG.error("The store's writer has failed", e);
            ownership.fence("it can no longer write");
        } finally {
            queue.close();
            replicator.stopWatching();
        }
    }

    private void step() throws InterruptedException {
        try {
            if (replicator.continuity() == Continuity.LIVE) {
                queue.await(LOOK_EVERY, () -> replicator.continuity() != Continuity.LIVE || ownership.isOver());
                commitNext();
            } else {
                replicator.catchUp();
                LOG.info("The store is live again");
            }
        } catch (RegistryException e) {
            replicator.lostTouch(e);
            report(e);
            ownership.outlasts(backoff.next(MAX_RETRY_DELAY));
        }
    }

    private void commitNext() throws InterruptedException {
        List<Write<?>> batch;
        List<Op> transactions;
        // Under the table's lock, each write is judged and its conditions are read at one revision.
        try (var held = table.lock()) {
            batch = replicator.continuity() == Continuity.LIVE ? queue.next() : List.of();
            transactions = batch.stream().map(Write::transaction).toList();
        }
        if (batch.isEmpty()) {
            return;
        }
        try {
            List<Boolean> applied = replicator.commit(transactions);
            for (int i = 0; i < batch.size(); i++) {
                batch.get(i).progress = applied.get(i) ? Write.Progress.APPLIED : Write.Progress.REFUSED;
            }
            backoff.reset();
            lastProblem = "";
        } catch (EtcdFailure e) {
            if (e.kind() == EtcdFailure.Kind.REFUSED) {
                batch.forEach(write -> write.refusal = new StoreException(Text.describe(e), e));
            }
            throw e;
        }
    }

    /** An outage is logged once, but a refusal needs an operator, who must hear of it even in an outage. */
    private void report(RegistryException failure) {
        boolean refusal = failure instanceof EtcdFailure known && known.needsAnOperator();
        if (refusal && !lastProblem.equals(Text.describe(failure))) {
            lastProblem = Text.describe(failure);
            LOG.error("The store cannot write: {}", lastProblem);
        }
        LOG.debug("The store is out of touch", failure);
    }
}
