package dev.muster.node.runtime.internal.rendezvous;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.json.Json;
import dev.muster.node.DataHandle;
import dev.muster.node.runtime.internal.Futures;
import dev.muster.node.runtime.internal.control.SystemMessenger;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;

/**
 * One read of a peer's memory, a piece at a time, under a lease that it renews. Once a lease has lapsed the memory may hold
 * anything, and a read of it may still succeed. So the bytes are trusted only if the lease is known to have held.
 */
final class RemoteRead {
    private static final int PIECE_BYTES = 2 << 20;

    /** Leaves time for chunks, within the lease that a reply's owner allows. */
    private static final Duration LONGEST_PIECE = Duration.ofSeconds(10);

    private static final Duration POLL_INTERVAL = Duration.ofMillis(50);

    private final SystemMessenger messenger;
    private final DataHandle handle;
    private final RdmaGrant grant;
    private final Deadline deadline;
    private long renewedNanos;

    /** @param askedNanos when the lease was asked for, which is no later than it began */
    RemoteRead(SystemMessenger messenger, DataHandle handle, RdmaGrant grant, long askedNanos, Deadline deadline) {
        this.messenger = messenger;
        this.handle = handle;
        this.grant = grant;
        this.deadline = deadline;
        this.renewedNanos = askedNanos;
    }

    byte[] from(byte[] entry, Regions regions) throws IOException, InterruptedException {
        RdmaDescriptor source = grant.descriptor();
        int length = Math.toIntExact(source.length());
        byte[] body = {};
        try (Region landing = regions.register(Math.min(length, PIECE_BYTES))) {
            for (int filled = 0, count; filled < length; filled += count) {
                count = Math.min(landing.length, length - filled);
                keepLease();
                CompletableFuture<Boolean> piece =
                        landing.registration.join().read(entry, source.address() + filled, source.key(), count);
                // A piece that is given up on may still land.
                landing.retain();
                var unused = piece.whenComplete((done, failure) -> landing.close());
                await(piece);
                if (filled == 0) {
                    body = new byte[length];
                }
                landing.bytes().get(0, body, filled, count);
            }
        }
        keepLease();
        if (grant.confirms() && !isConfirmed()) {
            throw new IOException("the owner ended the lease during the read");
        }
        return body;
    }

    private void await(CompletableFuture<Boolean> piece) throws IOException, InterruptedException {
        Deadline patience = Deadline.after(LONGEST_PIECE);
        while (true) {
            try {
                piece.get(POLL_INTERVAL.toNanos(), NANOSECONDS);
                return;
            } catch (ExecutionException e) {
                throw new IOException(Futures.explain(e), e);
            } catch (TimeoutException e) {
                if (patience.hasPassed()) {
                    throw new IOException("the owner's memory did not come in time", e);
                }
                keepLease();
            }
        }
    }

    private void keepLease() throws IOException {
        if (deadline.hasPassed()) {
            throw new IOException("the deadline has passed");
        }
        long now = messenger.nanos();
        Duration age = Duration.ofNanos(now - renewedNanos);
        if (grant.timeout().isZero() || age.compareTo(grant.timeout().dividedBy(2)) < 0) {
            return;
        }
        if (age.compareTo(grant.timeout()) >= 0) {
            throw new IOException("the lease lapsed during the read");
        }
        renewedNanos = now;
        messenger.sendBestEffort(
                handle.owner(), StagingHandlers.RENEW, StagingHandlers.requestFor(handle, grant.lease()));
    }

    private boolean isConfirmed() throws IOException, InterruptedException {
        Object lease = StagingHandlers.requestFor(handle, grant.lease());
        Duration timeout = Deadline.shorter(deadline.remaining(), SystemMessenger.TIMEOUT);
        return Json.parse(Futures.await(messenger.callAsync(handle.owner(), StagingHandlers.CONFIRM, lease, timeout)))
                .bool();
    }
}
