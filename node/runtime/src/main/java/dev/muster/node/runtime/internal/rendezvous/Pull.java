package dev.muster.node.runtime.internal.rendezvous;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.text.Text;
import dev.muster.node.DataHandle;
import dev.muster.node.internal.Handles;
import dev.muster.node.runtime.internal.Futures;
import dev.muster.node.runtime.internal.control.SystemMessenger;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A lease on a peer's payload, and the pulling of it: by RDMA if that works, or else several chunks at a time. Its methods block. */
final class Pull implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Pull.class);
    private static final int BYTES_IN_FLIGHT = 4 << 20;
    private static final int MAX_IN_FLIGHT = 16;
    private static final int LARGEST_ARRAY = Integer.MAX_VALUE - 8;

    private final SystemMessenger messenger;
    private final Optional<Rdma> rdma;
    private final DataHandle handle;
    private final Deadline deadline;
    private final long askedNanos;
    private Lease held;
    private boolean releases;

    /** An owner's answer to an acquire. */
    sealed interface Lease permits ChunkedTransfer, RdmaGrant {
        long lease();

        long length();
    }

    /** Takes the lease, even past the deadline, so that the close can end it. The owner must know this node. */
    Pull(SystemMessenger messenger, Optional<Rdma> rdma, DataHandle handle, Deadline deadline)
            throws IOException, InterruptedException {
        this.messenger = messenger;
        this.rdma = rdma;
        this.handle = handle;
        this.deadline = deadline;
        this.askedNanos = messenger.nanos();
        Optional<RdmaOffer> offer = rdma.flatMap(it -> it.offerTo(handle.owner()));
        JsonValue answer = acquire(offer);
        JsonValue granted = answer.get(RdmaGrant.TAG);
        this.held = offer.isPresent() && granted.isPresent() ? accept(granted) : ChunkedTransfer.read(answer);
    }

    private JsonValue acquire(Optional<RdmaOffer> offer) throws IOException, InterruptedException {
        Map<String, @Nullable Object> body = StagingHandlers.requestFor(handle);
        offer.ifPresent(made -> body.put("rdma", made.tree()));
        return Json.parse(Futures.await(
                messenger.callAsync(handle.owner(), StagingHandlers.ACQUIRE, body, SystemMessenger.TIMEOUT)));
    }

    private Lease accept(JsonValue granted) throws IOException, InterruptedException {
        long lease = StagingHandlers.lease(granted);
        try {
            return RdmaGrant.read(lease, granted);
        } catch (MalformedException e) {
            return fallBack(lease, e);
        }
    }

    /** Takes the new lease before it ends the old, so that the payload cannot expire between them. */
    private ChunkedTransfer fallBack(long lease, Exception why) throws IOException, InterruptedException {
        LOG.info("Pulling {} in chunks, since RDMA failed: {}", handle, Text.describe(why));
        rdma.orElseThrow().failedToRead(handle.owner());
        try {
            return ChunkedTransfer.read(acquire(Optional.empty()));
        } finally {
            messenger.sendBestEffort(handle.owner(), StagingHandlers.DETACH, StagingHandlers.requestFor(handle, lease));
        }
    }

    private CompletableFuture<byte[]> ask(String handler, Object body) {
        return messenger.callAsync(
                handle.owner(), handler, body, Deadline.shorter(deadline.remaining(), SystemMessenger.TIMEOUT));
    }

    int length(long maxBytes) throws IOException {
        if (held.length() > LARGEST_ARRAY) {
            throw new IOException("it has " + held.length() + " bytes, which is more than an array holds");
        }
        if (held.length() > maxBytes) {
            throw new IOException("it has " + held.length() + " bytes, which is over the puller's maxStagedBytes");
        }
        return (int) held.length();
    }

    byte[] read(long maxBytes) throws IOException, InterruptedException {
        length(maxBytes);
        if (held instanceof RdmaGrant grant) {
            try {
                return rdma.orElseThrow().read(handle, grant, askedNanos, deadline);
            } catch (IOException e) {
                if (deadline.hasPassed()) {
                    throw e;
                }
                held = fallBack(grant.lease(), e);
            }
        }
        return readChunks((ChunkedTransfer) held, length(maxBytes));
    }

    private byte[] readChunks(ChunkedTransfer transfer, int length) throws IOException, InterruptedException {
        int depth = Math.clamp(BYTES_IN_FLIGHT / transfer.chunkBytes(), 1, MAX_IN_FLIGHT);
        Deque<CompletableFuture<byte[]>> asked = new ArrayDeque<>();
        byte[] body = {};
        for (int filled = 0, next = 0; filled < length; ) {
            while (asked.size() < depth && next < transfer.chunks()) {
                asked.add(ask(
                        StagingHandlers.PULL,
                        Json.object("transfer_id", Handles.unsigned(transfer.id()), "chunk_index", next++)));
            }
            byte[] chunk = Futures.await(asked.remove());
            if (chunk.length != Math.min(transfer.chunkBytes(), length - filled)) {
                throw new IOException("its chunks do not add up to its length");
            }
            if (filled == 0) {
                body = new byte[length];
            }
            System.arraycopy(chunk, 0, body, filled, chunk.length);
            filled += chunk.length;
        }
        return body;
    }

    /** Has the close drop a reference along with the lease. */
    void release() {
        releases = true;
    }

    @Override
    public void close() {
        Object body = StagingHandlers.requestFor(handle, held.lease());
        messenger.sendBestEffort(handle.owner(), releases ? StagingHandlers.RELEASE : StagingHandlers.DETACH, body);
    }
}
