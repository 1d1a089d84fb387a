package dev.muster.node.runtime.internal.rendezvous;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.text.Text;
import dev.muster.node.DataHandle;
import dev.muster.node.internal.Handles;
import dev.muster.node.runtime.internal.Wire;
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

    private final Wire wire;
    private final Optional<Rdma> rdma;
    private final DataHandle handle;
    private final Deadline deadline;
    private final long askedNanos;
    private Lease held;
    private boolean releases;

    /** An owner's answer to an acquire. */
    sealed interface Lease permits Transfer, Grant {
        long lease();

        long length();
    }

    /** Takes the lease, even past the deadline, so that the close can end it. The owner must know this node. */
    Pull(Wire wire, Optional<Rdma> rdma, DataHandle handle, Deadline deadline)
            throws IOException, InterruptedException {
        this.wire = wire;
        this.rdma = rdma;
        this.handle = handle;
        this.deadline = deadline;
        this.askedNanos = wire.nanos();
        Optional<Offer> offer = rdma.flatMap(it -> it.offerTo(handle.owner()));
        JsonValue answer = acquire(offer);
        JsonValue granted = answer.get(Grant.TAG);
        this.held = offer.isPresent() && granted.isPresent() ? accept(granted) : Transfer.read(answer);
    }

    private JsonValue acquire(Optional<Offer> offer) throws IOException, InterruptedException {
        Map<String, @Nullable Object> body = StagingHandlers.naming(handle);
        offer.ifPresent(made -> body.put("rdma", made.tree()));
        return Json.parse(Wire.await(wire.ask(handle.owner(), StagingHandlers.ACQUIRE, body, Wire.TIMEOUT)));
    }

    private Lease accept(JsonValue granted) throws IOException, InterruptedException {
        long lease = StagingHandlers.lease(granted);
        try {
            return Grant.read(lease, granted);
        } catch (MalformedException e) {
            return fallBack(lease, e);
        }
    }

    /** Takes the new lease before it ends the old, so that the payload cannot expire between them. */
    private Transfer fallBack(long lease, Exception why) throws IOException, InterruptedException {
        LOG.info("Pulling {} in chunks, since RDMA failed: {}", handle, Text.describe(why));
        rdma.orElseThrow().failedToRead(handle.owner());
        try {
            return Transfer.read(acquire(Optional.empty()));
        } finally {
            wire.mention(handle.owner(), StagingHandlers.DETACH, StagingHandlers.naming(handle, lease));
        }
    }

    private CompletableFuture<byte[]> ask(String handler, Object body) {
        return wire.ask(handle.owner(), handler, body, Deadline.shorter(deadline.remaining(), Wire.TIMEOUT));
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
        if (held instanceof Grant grant) {
            try {
                return rdma.orElseThrow().read(handle, grant, askedNanos, deadline);
            } catch (IOException e) {
                if (deadline.hasPassed()) {
                    throw e;
                }
                held = fallBack(grant.lease(), e);
            }
        }
        return readChunks((Transfer) held, length(maxBytes));
    }

    private byte[] readChunks(Transfer transfer, int length) throws IOException, InterruptedException {
        int depth = Math.clamp(BYTES_IN_FLIGHT / transfer.chunkBytes(), 1, MAX_IN_FLIGHT);
        Deque<CompletableFuture<byte[]>> asked = new ArrayDeque<>();
        byte[] body = {};
        for (int filled = 0, next = 0; filled < length; ) {
            while (asked.size() < depth && next < transfer.chunks()) {
                asked.add(ask(
                        StagingHandlers.PULL,
                        Json.object("transfer_id", Handles.unsigned(transfer.id()), "chunk_index", next++)));
            }
            byte[] chunk = Wire.await(asked.remove());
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
        Object body = StagingHandlers.naming(handle, held.lease());
        wire.mention(handle.owner(), releases ? StagingHandlers.RELEASE : StagingHandlers.DETACH, body);
    }
}
