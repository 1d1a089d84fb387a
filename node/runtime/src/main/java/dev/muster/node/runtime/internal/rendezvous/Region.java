package dev.muster.node.runtime.internal.rendezvous;

import dev.muster.node.runtime.internal.transport.RemoteMemory.Registration;
import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A block of registered memory, which counts its users. It is deregistered when the last has let go, and freed only when it
 * has none and is also known not to be registered.
 */
final class Region implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Region.class);

    final int length;
    final CompletableFuture<Registration> registration;
    final CompletableFuture<Void> freed;

    private final ByteBuf memory;
    private final AtomicInteger users = new AtomicInteger(1);
    private final CompletableFuture<Boolean> unused = new CompletableFuture<>();
    private final CompletableFuture<Boolean> deregistered = new CompletableFuture<>();

    /** The caller is its first user. */
    Region(ByteBuf memory, CompletableFuture<Registration> registration) {
        this.memory = memory;
        this.length = memory.capacity();
        this.registration = registration;
        this.freed = unused.runAfterBoth(deregistered, memory::release);
    }

    /** The buffer is valid until the caller closes this region. */
    ByteBuffer bytes() {
        return memory.nioBuffer(0, length);
    }

    /** Adds a user. The caller must be one already. */
    Region retain() {
        users.incrementAndGet();
        return this;
    }

    /** Removes one user. */
    @Override
    public void close() {
        if (users.decrementAndGet() == 0) {
            unused.complete(true);
            if (!deregistered.isDone()) {
                var ignored = registration.whenComplete((made, refusal) -> {
                    if (made == null) {
                        declareDeregistered();
                    } else {
                        deregister(made);
                    }
                });
            }
        }
    }

    private void deregister(Registration made) {
        var ignored = made.deregister().whenComplete((done, failure) -> {
            if (failure == null) {
                declareDeregistered();
            } else {
                LOG.debug("Could not deregister {} bytes, which stay allocated", length, failure);
            }
        });
    }

    void declareDeregistered() {
        deregistered.complete(true);
    }
}
