package dev.muster.node.runtime.internal.rendezvous;

import dev.muster.discovery.internal.Deadline;
import dev.muster.discovery.internal.Json;
import dev.muster.node.DataHandle;
import dev.muster.node.internal.Handles;
import dev.muster.node.runtime.internal.Wire;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A lease on a peer's payload, and the pulling of its chunks, several at a time. Its methods block. */
final class Pull implements AutoCloseable {
    private static final int BYTES_IN_FLIGHT = 4 << 20;
    private static final int MAX_IN_FLIGHT = 16;

    private final Wire wire;
    private final DataHandle handle;
    private final Deadline deadline;
    private final Transfer transfer;
    private boolean releases;

    /** Takes the lease, even past the deadline, so that the close can end it. The owner must know this node. */
    Pull(Wire wire, DataHandle handle, Deadline deadline) throws IOException, InterruptedException {
        this.wire = wire;
        this.handle = handle;
        this.deadline = deadline;
        this.transfer = Transfer.read(Json.parse(Wire.await(
                wire.ask(handle.owner(), StagingHandlers.ACQUIRE, StagingHandlers.naming(handle), Wire.TIMEOUT))));
    }

    private CompletableFuture<byte[]> ask(String handler, Object body) {
        return wire.ask(handle.owner(), handler, body, Deadline.shorter(deadline.remaining(), Wire.TIMEOUT));
    }

    int length(int maxBytes) throws IOException {
        if (transfer.length() > maxBytes) {
            throw new IOException("it has " + transfer.length() + " bytes, which is over the puller's maxStagedBytes");
        }
        return (int) transfer.length();
    }

    byte[] read(int maxBytes) throws IOException, InterruptedException {
        int length = length(maxBytes);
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
        Map<String, @Nullable Object> body = StagingHandlers.naming(handle);
        body.put("lease_id", Handles.unsigned(transfer.lease()));
        wire.mention(handle.owner(), releases ? StagingHandlers.RELEASE : StagingHandlers.DETACH, body);
    }
}
