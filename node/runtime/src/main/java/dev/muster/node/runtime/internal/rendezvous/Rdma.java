package dev.muster.node.runtime.internal.rendezvous;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.node.DataHandle;
import dev.muster.node.WorkerId;
import dev.muster.node.runtime.internal.control.PeerLossDetector;
import dev.muster.node.runtime.internal.control.SystemMessenger;
import dev.muster.node.runtime.internal.transport.RemoteMemory;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A node's rendezvous by RDMA: whom it lends memory to, whom it offers to read from, and its steps of the shutdown. */
public final class Rdma {
    /** Bounds the sweep of a shutdown that has no deadline, since a reader may have died. */
    public static final Duration LONGEST_SWEEP = Duration.ofSeconds(30);

    /** Rust's threshold. Less fits in one chunk, which costs less than a registration. */
    private static final int LEAST_BYTES = 64 * 1024;

    private static final Duration RETRY_AFTER = Duration.ofMinutes(1);
    private static final Logger LOG = LoggerFactory.getLogger(Rdma.class);

    private final SystemMessenger messenger;
    private final PeerLossDetector lossDetector;
    private final Staging staging;
    private final RemoteMemory backend;
    private final Regions regions;
    private final RdmaLeases rdmaLeases;

    /** Owners whose memory could not be read, and when to try again. */
    private final Map<WorkerId, Deadline> unreadable = new ConcurrentHashMap<>();

    Rdma(SystemMessenger messenger, PeerLossDetector lossDetector, Staging staging, RemoteMemory backend) {
        this.messenger = messenger;
        this.lossDetector = lossDetector;
        this.staging = staging;
        this.backend = backend;
        this.regions = new Regions(backend);
        this.rdmaLeases = new RdmaLeases(messenger);
    }

    RdmaLeases rdmaLeases() {
        return rdmaLeases;
    }

    void expire() {
        rdmaLeases.endLapsed();
        unreadable.values().removeIf(Deadline::hasPassed);
    }

    /** Avoids RDMA from this owner for a while, since each failed read may break the connection. */
    void failedToRead(WorkerId owner) {
        unreadable.put(owner, messenger.deadlineAfter(RETRY_AFTER));
    }

    private boolean allowsReads(WorkerId peer, boolean readerNeverEmulates) {
        return !regions.gate.isDraining()
                && messenger
                        .entry(peer, backend.key())
                        .filter(entry -> backend.allowsReads(entry, readerNeverEmulates))
                        .isPresent();
    }

    /** What to offer an owner, if its memory can be read from here. */
    Optional<RdmaOffer> offerTo(WorkerId owner) {
        return !unreadable.containsKey(owner) && allowsReads(owner, backend.neverEmulates())
                ? Optional.of(new RdmaOffer(List.of(backend.key()), backend.neverEmulates(), true))
                : Optional.empty();
    }

    /** Reads what was granted. Blocks. */
    byte[] read(DataHandle handle, RdmaGrant grant, long askedNanos, Deadline deadline)
            throws IOException, InterruptedException {
        byte[] entry = messenger
                .entry(handle.owner(), backend.key())
                .orElseThrow(() -> new IOException("the owner's address has changed"));
        return new RemoteRead(messenger, handle, grant, askedNanos, deadline).from(entry, regions);
    }

    /** Lends a payload's memory under a lease, or returns empty to have it pulled in chunks. Blocks. */
    Optional<RdmaGrant> grant(StagedPayload payload, long lease, WorkerId puller, RdmaOffer offer) {
        if (messenger.isDraining()
                || payload.contents.length < LEAST_BYTES
                || !offer.backends().contains(backend.key())
                || !allowsReads(puller, offer.neverEmulates())) {
            return Optional.empty();
        }
        Region region;
        try {
            region = payload.contents.registered(regions);
        } catch (IOException e) {
            LOG.debug("Serving {} in chunks", payload.handle, e);
            return Optional.empty();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return Optional.empty();
        }
        RemoteMemory.Registration made = region.registration.join();
        CompletableFuture<Boolean> ended = rdmaLeases.begin(payload.handle, lease, region);
        if (offer.confirms()) {
            // If it was only frozen, it learns that the lease ended and trusts nothing that it read.
            lossDetector.watch(puller, ended, why -> staging.endLease(payload.handle, lease, false));
        } else {
            staging.countAsRead(lease);
        }
        RdmaDescriptor descriptor =
                new RdmaDescriptor(payload.handle.number(), made.address(), region.length, made.key());
        return Optional.of(new RdmaGrant(lease, descriptor, Staging.LEASE_TIMEOUT, true));
    }

    /**
     * Refuses new registrations and moves what is staged to the heap. The future completes when the reads under way have
     * ended, and every region is deregistered.
     */
    public CompletableFuture<Boolean> sweep() {
        regions.gate.beginDrain();
        for (StagedPayload payload : staging.payloads()) {
            try {
                payload.contents.moveToHeap();
            } catch (OutOfMemoryError | RuntimeException e) {
                LOG.warn("Could not move {} out of registered memory", payload.handle, e);
            }
        }
        return regions.gate.whenIdle();
    }

    /** After the transports have shut down, frees what outlived the sweep if that is safe. Returns the bytes that it kept. */
    public long releaseRemaining() {
        if (regions.declareReleased()) {
            rdmaLeases.endAll();
            return 0;
        }
        LOG.warn("{} bytes stay allocated, since the transport still has memory registered", regions.bytes());
        return regions.bytes();
    }
}
