package dev.muster.node.runtime.internal.rendezvous;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.node.DataHandle;
import dev.muster.node.WorkerId;
import dev.muster.node.internal.HeaderMap;
import dev.muster.node.runtime.internal.control.PeerLossDetector;
import dev.muster.node.runtime.internal.control.SystemMessenger;
import dev.muster.node.runtime.internal.limits.ByteBudget;
import dev.muster.node.runtime.internal.limits.SharedLimit;
import dev.muster.node.runtime.internal.peer.LargeBodies;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Moves large requests and replies by rendezvous. */
public final class StagedBodies implements LargeBodies {
    private static final Logger LOG = LoggerFactory.getLogger(StagedBodies.class);
    private static final Duration DEFAULT_BUDGET = Duration.ofSeconds(60);
    private static final Duration LONGEST_WAIT = Staging.LEASE_TIMEOUT.dividedBy(2);

    private final SystemMessenger messenger;
    private final PeerLossDetector lossDetector;
    private final Staging staging;

    /** Bounds the requests that have been pulled, or are being, and whose handlers have not returned. */
    private final SharedLimit pulled;

    /** Bounds the replies that wait for room, since they are on the heap already. */
    private final ByteBudget waitingReplies;

    public StagedBodies(SystemMessenger messenger, PeerLossDetector lossDetector, Staging staging) {
        this.messenger = messenger;
        this.lossDetector = lossDetector;
        this.staging = staging;
        this.pulled = new SharedLimit(staging.maxBytes());
        this.waitingReplies = new ByteBudget(staging.maxBytes());
    }

    @Override
    public Staged stageRequest(byte[] body, Deadline deadline, boolean mayWait) throws InterruptedException {
        return staging.stage(
                body,
                messenger.deadlineAfter(Deadline.FOREVER),
                mayWait ? deadline : messenger.deadlineAfter(Duration.ZERO),
                false);
    }

    @Override
    public Staged stageReply(byte[] body, WorkerId caller, boolean mayWait) throws InterruptedException {
        boolean waits = mayWait && waitingReplies.tryTake(body.length);
        try {
            StagedPayload payload = staging.stage(
                    body,
                    messenger.deadlineAfter(Staging.LEASE_TIMEOUT),
                    messenger.deadlineAfter(waits ? LONGEST_WAIT : Duration.ZERO),
                    false);
            lossDetector.watch(caller, payload.freed, why -> payload.discard());
            return payload;
        } finally {
            if (waits) {
                waitingReplies.release(body.length);
            }
        }
    }

    @Override
    public Pulled pullRequest(Map<String, String> headers, WorkerId sender, boolean releaseIsReceipt)
            throws IOException, InterruptedException {
        String budget = headers.getOrDefault(HeaderMap.STAGED_BUDGET, "");
        Deadline deadline = messenger.deadlineAfter(
                budget.matches("[0-9]{1,15}") ? Duration.ofMillis(Long.parseLong(budget)) : DEFAULT_BUDGET);
        DataHandle handle = DataHandle.parse(headers.getOrDefault(HeaderMap.STAGED, ""));
        try (Pull pull = new Pull(messenger, staging.rdma(), handle, deadline)) {
            if (!releaseIsReceipt) {
                pull.release();
            }
            int length = pull.length(staging.maxBytes());
            Duration patience = Deadline.shorter(deadline.remaining(), LONGEST_WAIT);
            Runnable giveBack = pulled.take(sender, length, messenger.deadlineAfter(patience));
            if (giveBack == null) {
                throw new IOException("the large requests being served are at the puller's maxStagedBytes");
            }
            try {
                byte[] body = pull.read(length);
                pull.release();
                return new Pulled(body, giveBack);
            } catch (Throwable failure) {
                giveBack.run();
                throw failure;
            }
        }
    }

    @Override
    public byte[] pullReply(String handle, Deadline deadline) throws IOException, InterruptedException {
        try (Pull pull = onlyPull(handle, staging.rdma(), deadline)) {
            return pull.read(staging.maxBytes());
        }
    }

    @Override
    public void decline(String handle) {
        try {
            onlyPull(handle, Optional.empty(), messenger.deadlineAfter(SystemMessenger.TIMEOUT))
                    .close();
        } catch (IOException | RuntimeException e) {
            LOG.debug("Could not release a staged body", e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Released even after a failure, since nobody else will ever pull it. */
    private Pull onlyPull(String handle, Optional<Rdma> rdma, Deadline deadline)
            throws IOException, InterruptedException {
        Pull pull = new Pull(messenger, rdma, DataHandle.parse(handle), deadline);
        pull.release();
        return pull;
    }
}
