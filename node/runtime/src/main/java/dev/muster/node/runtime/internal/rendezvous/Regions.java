package dev.muster.node.runtime.internal.rendezvous;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.node.internal.AdmissionGate;
import dev.muster.node.runtime.internal.limits.ByteBudget;
import dev.muster.node.runtime.internal.transport.RemoteMemory;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;

/** All the memory that a node has registered, within its bound. */
final class Regions {
    private static final Duration LONGEST_REGISTRATION = Duration.ofSeconds(10);

    /** Keeps the garbage collector from freeing what hardware may still reach, even after its node has gone. */
    private static final Set<Region> KEPT_ALIVE = ConcurrentHashMap.newKeySet();

    /** Counts the regions until each is freed, and refuses new ones once it drains. */
    final AdmissionGate gate = new AdmissionGate();

    private final RemoteMemory backend;
    private final ByteBudget budget;
    private final Set<Region> live = ConcurrentHashMap.newKeySet();

    Regions(RemoteMemory backend) {
        this.backend = backend;
        this.budget = new ByteBudget(backend.maxRegisteredBytes());
    }

    /** Blocks until the memory is registered, but never for room. */
    Region register(int length) throws IOException, InterruptedException {
        Region region = allocate(length);
        boolean registered = false;
        try {
            region.registration.get(LONGEST_REGISTRATION.toNanos(), NANOSECONDS);
            registered = true;
            return region;
        } catch (ExecutionException | TimeoutException e) {
            throw new IOException("the memory could not be registered", e);
        } finally {
            if (!registered) {
                region.close();
            }
        }
    }

    private Region allocate(int length) throws IOException, InterruptedException {
        if (length > backend.maxRegisteredBytes() || !budget.take(length, Deadline.after(Duration.ZERO))) {
            throw new IOException("the node is at its maxRegisteredBytes");
        }
        if (!gate.tryEnter(false)) {
            budget.release(length);
            throw new IOException("the node is shutting down");
        }
        Runnable uncount = () -> {
            budget.release(length);
            gate.exit();
        };
        ByteBuf memory;
        try {
            memory = Unpooled.directBuffer(length, length);
        } catch (OutOfMemoryError full) {
            uncount.run();
            throw new IOException("the JVM has no direct memory left", full);
        }
        Region region = new Region(memory, backend.register(memory.nioBuffer(0, length)));
        KEPT_ALIVE.add(region);
        live.add(region);
        var unused = region.freed.thenRun(() -> {
            KEPT_ALIVE.remove(region);
            live.remove(region);
            uncount.run();
        });
        return region;
    }

    /** For a backend that has shut down. Returns whether it proved that nothing is registered; if not, nothing changes. */
    boolean declareReleased() {
        if (backend.registrations() > 0) {
            return false;
        }
        live.forEach(Region::declareDeregistered);
        return true;
    }

    long bytes() {
        return budget.used();
    }
}
