package dev.muster.node.ucx.internal;

import dev.muster.discovery.internal.text.Text;
import dev.muster.node.runtime.internal.IoThread;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.SecureRandom;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.openucx.jucx.UcxCallback;
import org.openucx.jucx.UcxException;
import org.openucx.jucx.UcxUtils;
import org.openucx.jucx.ucp.UcpConstants;
import org.openucx.jucx.ucp.UcpContext;
import org.openucx.jucx.ucp.UcpEndpoint;
import org.openucx.jucx.ucp.UcpParams;
import org.openucx.jucx.ucp.UcpRequest;
import org.openucx.jucx.ucp.UcpWorker;
import org.openucx.jucx.ucp.UcpWorkerParams;
import org.openucx.jucx.ucs.UcsConstants;

/** A UCP context and its one worker, for the {@link ProgressThread} thread alone. */
final class Worker {
    /** No hooks into the JVM's allocator, and a dead peer on shared memory is noticed soon. */
    private static final Map<String, String> DEFAULTS =
            Map.of("RCACHE_ENABLE", "n", "MEM_EVENTS", "n", "KEEPALIVE_INTERVAL", "1s", "TCP_CONN_NB", "y");

    /**
     * Messages stay in order, addresses are as {@link UcpAddress} reads them, and no read is emulated. UCX's own rendezvous is
     * never used, and while it is on, UCX reads by no lane that cannot revoke a key.
     */
    private static final Map<String, String> REQUIRED = Map.of(
            "MAX_EAGER_RAILS",
            "1",
            "UNIFIED_MODE",
            "n",
            "RNDV_THRESH",
            "inf",
            "PROTO_ENABLE",
            "y",
            "PROTO_EMULATION_ENABLE",
            "n");

    final UcpContext context;
    final UcpWorker ucp;
    final UcxEntry self;

    private final ProgressThread progress;
    private final Set<Operation> pending = new HashSet<>();
    private boolean destroyed;

    /** Hears how an operation ended, outside any call of UCX's. */
    interface Completion extends Consumer<@Nullable IOException> {}

    /** Takes an active message. The buffers and the endpoint are UCX's, and gone when it returns. */
    interface Listener {
        void heard(ByteBuffer header, ByteBuffer data, @Nullable UcpEndpoint sender);
    }

    /** Ends once, whether UCX calls back, throws, or is destroyed first. */
    private final class Operation extends UcxCallback {
        private final Completion completion;

        Operation(Completion completion) {
            this.completion = completion;
        }

        @Override
        public void onSuccess(UcpRequest request) {
            end(null);
        }

        @Override
        public void onError(int status, String message) {
            end(new IOException("UCX: " + message));
        }

        void end(@Nullable IOException failure) {
            if (pending.remove(this)) {
                progress.defer(() -> completion.accept(failure));
            }
        }
    }

    Worker(ProgressThread progress, Map<String, String> settings, boolean remoteMemory) throws IOException {
        this.progress = progress;
        this.context = context(settings, remoteMemory);
        UcpWorker made = null;
        try {
            made = context.newWorker(new UcpWorkerParams());
            this.self = UcxEntry.own(new SecureRandom().nextLong(), made.getAddress());
        } catch (RuntimeException e) {
            if (made != null) {
                made.close();
            }
            context.close();
            throw new IOException("UCX cannot start a worker: " + Text.describe(e), e);
        }
        this.ucp = made;
    }

    private static UcpContext context(Map<String, String> settings, boolean remoteMemory) throws IOException {
        try {
            UcpParams params = new UcpParams().requestAmFeature().requestWakeupFeature();
            if (remoteMemory) {
                params.requestRmaFeature();
            }
            DEFAULTS.forEach((key, value) -> {
                if (System.getenv("UCX_" + key) == null) {
                    params.setConfig(key, value);
                }
            });
            settings.forEach(params::setConfig);
            REQUIRED.forEach(params::setConfig);
            return new UcpContext(params);
        } catch (LinkageError e) {
            throw new IOException(
                    "the ucx transport needs UCX's native libraries, on Linux x86-64: install UCX, and put the folder of"
                            + " libucp.so.0 on LD_LIBRARY_PATH (" + Text.describe(e) + ")",
                    e);
        } catch (UcxException e) {
            throw new IOException("UCX cannot start with the lanes and devices given: " + Text.describe(e), e);
        }
    }

    void listen(int id, Listener listener) {
        ucp.setAmRecvHandler(
                id,
                (header, headerBytes, data, sender) -> {
                    if (!data.isDataValid()) {
                        return UcsConstants.STATUS.UCS_ERR_UNSUPPORTED;
                    }
                    IoThread.guard(() -> listener.heard(
                            view(header, headerBytes), view(data.getDataAddress(), data.getLength()), sender));
                    return UcsConstants.STATUS.UCS_OK;
                },
                UcpConstants.UCP_AM_FLAG_WHOLE_MSG);
    }

    private static ByteBuffer view(long address, long length) {
        return length == 0 ? ByteBuffer.allocate(0) : UcxUtils.getByteBufferView(address, length);
    }

    void post(Consumer<UcxCallback> start, Completion completion) {
        Operation operation = new Operation(completion);
        pending.add(operation);
        try {
            start.accept(operation);
        } catch (UcxException e) {
            operation.end(new IOException("UCX: " + e.getMessage(), e));
        }
    }

    /** Sends an eager active message, and releases {@code data}, which is direct, when UCX has done with it. */
    void send(UcpEndpoint to, int id, byte[] header, ByteBuf data, boolean namesSender, Completion completion) {
        ByteBuf head = direct(ByteBuffer.wrap(header));
        long flags = UcpConstants.UCP_AM_SEND_FLAG_EAGER | (namesSender ? UcpConstants.UCP_AM_SEND_FLAG_REPLY : 0);
        post(
                callback -> to.sendAmNonBlocking(
                        id,
                        address(head),
                        header.length,
                        address(data),
                        data.readableBytes(),
                        flags,
                        callback,
                        UcsConstants.MEMORY_TYPE.UCS_MEMORY_TYPE_HOST),
                failure -> {
                    head.release();
                    data.release();
                    completion.accept(failure);
                });
    }

    static ByteBuf direct(ByteBuffer bytes) {
        return ByteBufAllocator.DEFAULT.directBuffer(bytes.remaining()).writeBytes(bytes);
    }

    private static long address(ByteBuf buffer) {
        return buffer.isReadable() ? UcxUtils.getAddress(buffer.nioBuffer()) : 0;
    }

    /** For freeing what is the worker's own, and so goes with it. */
    void whileAlive(Runnable step) {
        if (!destroyed) {
            step.run();
        }
    }

    /** From here on UCX touches no buffer, so the operations that it never ended are failed. */
    void destroy() {
        destroyed = true;
        ucp.close();
        List.copyOf(pending).forEach(operation -> operation.end(new IOException("this node has shut down")));
    }
}
