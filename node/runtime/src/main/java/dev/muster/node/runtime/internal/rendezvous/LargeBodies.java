package dev.muster.node.runtime.internal.rendezvous;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.node.DataHandle;
import dev.muster.node.WorkerId;
import dev.muster.node.internal.HeaderMap;
import dev.muster.node.runtime.internal.ByteBudget;
import dev.muster.node.runtime.internal.Wire;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Stages and pulls the requests and replies that are too large to send in a frame of their own. */
public final class LargeBodies {
    /** Rust's threshold. Above it, one frame would hold up all that is queued behind it. */
    public static final int MAX_INLINE_BYTES = 256 * 1024;

    private static final Logger LOG = LoggerFactory.getLogger(LargeBodies.class);
    private static final Duration DEFAULT_BUDGET = Duration.ofSeconds(60);

    private final Wire wire;
    private final Staging staging;

    /** Bounds the requests that have been pulled, or are being, and whose handlers have not returned. */
    private final ByteBudget pulled;

    public LargeBodies(Wire wire, Staging staging) {
        this.wire = wire;
        this.staging = staging;
        this.pulled = new ByteBudget(staging.maxBytes());
    }

    /** The caller discards the parcel when its call ends. */
    public Parcel stageRequest(byte[] body, Deadline deadline, boolean mayWait) throws InterruptedException {
        return staging.stage(body, wire.after(Deadline.FOREVER), mayWait ? deadline : wire.after(Duration.ZERO), false);
    }

    /** Freed when the caller has pulled it, or is lost, or has not asked for as long as a lease lasts. */
    public Parcel stageReply(byte[] body, WorkerId caller) throws InterruptedException {
        Parcel parcel = staging.stage(body, wire.after(Staging.LEASE_TIMEOUT), wire.after(Duration.ZERO), false);
        wire.vigil().watch(caller, parcel.freed, why -> staging.discard(parcel));
        return parcel;
    }

    /**
     * Blocks. The body counts against this node's limit until it is given to {@link #doneWith}.
     *
     * @param releaseIsReceipt whether the owner takes a release for success, so that a failed pull must not send one
     */
    public byte[] pullRequest(Map<String, String> headers, boolean releaseIsReceipt)
            throws IOException, InterruptedException {
        String budget = headers.getOrDefault(HeaderMap.STAGED_BUDGET, "");
        Deadline deadline =
                wire.after(budget.matches("[0-9]{1,15}") ? Duration.ofMillis(Long.parseLong(budget)) : DEFAULT_BUDGET);
        DataHandle handle = DataHandle.parse(headers.getOrDefault(HeaderMap.STAGED, ""));
        try (Pull pull = new Pull(wire, staging.rdma(), handle, deadline)) {
            if (!releaseIsReceipt) {
                pull.release();
            }
            int length = pull.length(staging.maxBytes());
            Duration patience = Deadline.shorter(deadline.remaining(), Staging.LEASE_TIMEOUT.dividedBy(2));
            if (!pulled.take(length, wire.after(patience))) {
                throw new IOException("the large requests being served are at the puller's maxStagedBytes");
            }
            try {
                byte[] body = pull.read(length);
                pull.release();
                return body;
            } catch (Throwable failure) {
                pulled.release(length);
                throw failure;
            }
        }
    }

    public void doneWith(byte[] request) {
        pulled.release(request.length);
    }

    /** Blocks. */
    public byte[] pullReply(String handle, Deadline deadline) throws IOException, InterruptedException {
        try (Pull pull = onlyPull(handle, staging.rdma(), deadline)) {
            return pull.read(staging.maxBytes());
        }
    }

    /** Lets the owner free a body that nobody here wants. Blocks. */
    public void decline(String handle) {
        try {
            onlyPull(handle, Optional.empty(), wire.after(Wire.TIMEOUT)).close();
        } catch (IOException | RuntimeException e) {
            LOG.debug("Could not release a staged body", e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Released even after a failure, since nobody else will ever pull it. */
    private Pull onlyPull(String handle, Optional<Rdma> rdma, Deadline deadline)
            throws IOException, InterruptedException {
        Pull pull = new Pull(wire, rdma, DataHandle.parse(handle), deadline);
        pull.release();
        return pull;
    }
}
