package dev.muster.node.ucx.internal;

import dev.muster.node.runtime.internal.IoThread;
import dev.muster.node.runtime.internal.transport.RemoteMemory.Registration;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.LongAdder;
import org.openucx.jucx.UcxUtils;
import org.openucx.jucx.ucp.UcpConstants;
import org.openucx.jucx.ucp.UcpMemMapParams;
import org.openucx.jucx.ucp.UcpMemory;
import org.openucx.jucx.ucp.UcpRemoteKey;
import org.openucx.jucx.ucp.UcpRequestParams;
import org.openucx.jucx.ucs.UcsConstants;

/** The memory that is registered with UCX, and the reads into it. Any thread may ask, and the {@link ProgressThread} thread does it. */
final class MemoryRegistrations {
    final LongAdder bytesRead = new LongAdder();

    private final Worker worker;
    private final ProgressThread progress;
    private final Links links;
    private final Set<UcpMemory> mapped = ConcurrentHashMap.newKeySet();

    MemoryRegistrations(Worker worker, ProgressThread progress, Links links) {
        this.worker = worker;
        this.progress = progress;
        this.links = links;
    }

    private interface Step<T> {
        void begin(CompletableFuture<T> result) throws IOException;
    }

    private <T> CompletableFuture<T> submit(Step<T> step) {
        CompletableFuture<T> result = new CompletableFuture<>();
        try {
            progress.execute(() -> {
                try {
                    step.begin(result);
                } catch (IOException | RuntimeException e) {
                    result.completeExceptionally(e);
                }
            });
        } catch (RejectedExecutionException e) {
            result.completeExceptionally(e);
        }
        return result;
    }

    CompletableFuture<Registration> register(ByteBuffer buffer) {
        return submit(result -> {
            long address = UcxUtils.getAddress(buffer);
            UcpMemory memory = worker.context.memoryMap(new UcpMemMapParams()
                    .setAddress(address)
                    .setLength(buffer.remaining())
                    .setMemoryType(UcsConstants.MEMORY_TYPE.UCS_MEMORY_TYPE_HOST)
                    .setProtection(UcpConstants.UCP_MEM_MAP_PROT_LOCAL_READ
                            | UcpConstants.UCP_MEM_MAP_PROT_LOCAL_WRITE
                            | UcpConstants.UCP_MEM_MAP_PROT_REMOTE_READ));
            mapped.add(memory);
            try {
                ByteBuffer packed = memory.getRemoteKeyBuffer();
                byte[] key = new byte[packed.remaining()];
                packed.get(key);
                result.complete(new Mapping(memory, address, key));
            } catch (RuntimeException | OutOfMemoryError e) {
                // A failure says that nothing is registered, so none is reported unless that is so.
                IoThread.guard(() -> {
                    unmap(memory);
                    result.completeExceptionally(e);
                });
            }
        });
    }

    private void unmap(UcpMemory memory) {
        if (mapped.contains(memory)) {
            memory.deregister();
            mapped.remove(memory);
        }
    }

    int count() {
        return mapped.size();
    }

    /** Once the worker is destroyed. One that UCX will not let go of stays in the count. */
    void unmapAll() {
        List.copyOf(mapped).forEach(memory -> IoThread.guard(() -> unmap(memory)));
    }

    private final class Mapping implements Registration {
        private final UcpMemory memory;
        private final long address;
        private final byte[] key;

        Mapping(UcpMemory memory, long address, byte[] key) {
            this.memory = memory;
            this.address = address;
            this.key = key;
        }

        @Override
        public long address() {
            return address;
        }

        @Override
        public byte[] key() {
            return key;
        }

        @Override
        public CompletableFuture<Boolean> read(byte[] entry, long from, byte[] remoteKey, int length) {
            return submit(result -> {
                Link link = links.to(UcxEntry.decode(entry));
                UcpRemoteKey unpacked = unpack(link, remoteKey);
                UcpRequestParams params = new UcpRequestParams()
                        .setMemoryType(UcsConstants.MEMORY_TYPE.UCS_MEMORY_TYPE_HOST)
                        .setMemoryHandle(memory);
                worker.post(
                        callback -> link.endpoint.getNonBlocking(from, unpacked, address, length, callback, params),
                        failure -> {
                            worker.whileAlive(unpacked::close);
                            if (failure == null) {
                                bytesRead.add(length);
                                result.complete(true);
                            } else {
                                result.completeExceptionally(failure);
                                renew(link, failure);
                            }
                        });
            });
        }

        /** A failed read breaks this side's endpoint alone, and UCX would then drop the owner's larger messages unseen. */
        private void renew(Link link, IOException failure) {
            try {
                if (link.peer.isMuster()) {
                    links.replace(link, 0, failure);
                }
            } catch (IOException ownerGone) {
                // Then it sends nothing more.
            }
        }

        private UcpRemoteKey unpack(Link link, byte[] remoteKey) {
            ByteBuf safe =
                    Worker.direct(ByteBuffer.wrap(RemoteKey.sanitize(remoteKey, link.peer.lanes()::isAdapterDomain)));
            try {
                return link.endpoint.unpackRemoteKey(safe.nioBuffer());
            } finally {
                safe.release();
            }
        }

        @Override
        public CompletableFuture<Boolean> deregister() {
            return submit(result -> {
                unmap(memory);
                result.complete(true);
            });
        }
    }
}
