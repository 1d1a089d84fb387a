package dev.muster.node.ucx.internal;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.text.Text;
import dev.muster.node.runtime.internal.Futures;
import dev.muster.node.runtime.internal.transport.Outbox;
import dev.muster.node.runtime.internal.transport.Outboxes;
import dev.muster.node.runtime.internal.transport.RemoteMemory;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One UCP worker as a transport, from its start to its shutdown. */
public final class UcxEndpoint implements RemoteMemory {
    private static final Logger LOG = LoggerFactory.getLogger(UcxEndpoint.class);
    private static final Duration LONGEST_START = Duration.ofMinutes(1);
    private static final Duration LONGEST_STOP = Duration.ofSeconds(5);

    private final Map<String, String> settings;
    private final long maxRegisteredBytes;
    private final Duration grace;
    private final ProgressThread progress = new ProgressThread();
    private final Outboxes outboxes = new Outboxes();
    private volatile @Nullable Thread thread;
    private volatile @Nullable Running running;
    private long lastConnection;

    private record Running(
            Worker worker, Links links, EagerProtocol eager, MemoryRegistrations registrations, Receiver receiver) {}

    public UcxEndpoint(Map<String, String> settings, long maxRegisteredBytes, Duration grace) {
        this.settings = settings;
        this.maxRegisteredBytes = maxRegisteredBytes;
        this.grace = grace;
    }

    @Override
    public String key() {
        return "ucx";
    }

    @Override
    public byte[] start(Receiver receiver) throws IOException {
        if (thread != null) {
            throw new IllegalStateException("a transport serves one node");
        }
        CompletableFuture<UcxEntry> started = new CompletableFuture<>();
        thread = ProgressThread.start(() -> {
            try {
                serve(receiver, started);
            } catch (Throwable failure) {
                progress.stop();
                if (!started.completeExceptionally(failure)) {
                    LOG.error("The UCX transport has failed", failure);
                }
            }
        });
        try {
            return started.get(LONGEST_START.toNanos(), NANOSECONDS).encode();
        } catch (ExecutionException | TimeoutException e) {
            Throwable cause = requireNonNullElse(e.getCause(), e);
            throw new IOException(
                    cause instanceof IOException ? cause.getMessage() : "UCX did not start: " + Text.describe(cause),
                    cause);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IOException("interrupted while UCX started", e);
        }
    }

    private void serve(Receiver receiver, CompletableFuture<UcxEntry> started) throws IOException {
        Worker worker = new Worker(progress, settings, maxRegisteredBytes > 0);
        Links links = new Links(worker, progress);
        EagerProtocol eager = new EagerProtocol(worker, progress, links, receiver);
        MemoryRegistrations registrations = new MemoryRegistrations(worker, progress, links);
        try {
            eager.listen();
            new SignalRouter(worker, progress, links, receiver).listen();
            running = new Running(worker, links, eager, registrations, receiver);
            started.complete(worker.self);
            progress.run(worker.ucp, () -> {
                links.tick();
                eager.tick();
            });
        } finally {
            links.close();
            progress.settle(worker.ucp, Outboxes.CLOSE_TIMEOUT);
            worker.destroy();
            progress.runDeferred();
            registrations.unmapAll();
            worker.context.close();
        }
    }

    private Running running() {
        return requireNonNull(running, "the transport has not started");
    }

    private Optional<UcxEntry> usable(byte[] entry) {
        try {
            UcxEntry peer = UcxEntry.decode(entry);
            peer.lanes().checkUsableFrom(running().worker.self.lanes());
            return Optional.of(peer);
        } catch (MalformedException e) {
            LOG.debug("A peer's ucx entry is of no use", e);
            return Optional.empty();
        }
    }

    @Override
    public boolean canReach(byte[] entry) {
        return usable(entry).isPresent();
    }

    @Override
    public int maxFrameBytes(byte[] entry) {
        return UcxEntry.decode(entry).maxFrameBytes();
    }

    @Override
    public Connection connect(byte[] entry, Consumer<IOException> onClosed) {
        Running now = running();
        return outboxes.open(progress, onClosed, outbox -> {
            UcxEntry peer = UcxEntry.decode(entry);
            outbox.later(() -> dial(now, peer, outbox));
        });
    }

    private void dial(Running now, UcxEntry peer, Outbox outbox) {
        try {
            Link link = now.links.to(peer);
            DialledConnection connection = peer.isMuster()
                    ? new WindowedConnection(link, ++lastConnection, outbox, now.worker.self, now.receiver)
                    : new EagerConnection(link, ++lastConnection, outbox, now.eager);
            connection.begin();
        } catch (IOException e) {
            outbox.end(e);
        } catch (RuntimeException | OutOfMemoryError e) {
            outbox.end(new IOException("cannot connect: " + Text.describe(e), e));
        }
    }

    @Override
    public long maxRegisteredBytes() {
        return maxRegisteredBytes;
    }

    @Override
    public boolean neverEmulates() {
        return running().worker.self.lanes().canForbidEmulation();
    }

    @Override
    public boolean allowsReads(byte[] entry, boolean readerNeverEmulates) {
        UcpAddress own = running().worker.self.lanes();
        return usable(entry)
                .map(UcxEntry::lanes)
                .filter(peer -> own.allowsReadsWith(peer, readerNeverEmulates))
                .isPresent();
    }

    @Override
    public CompletableFuture<Registration> register(ByteBuffer memory) {
        return running().registrations.register(memory);
    }

    @Override
    public int registrations() {
        Running now = running;
        return now == null ? 0 : now.registrations.count();
    }

    /** What this node has read from its peers' memory. */
    public long bytesRead() {
        return running().registrations.bytesRead.sum();
    }

    @Override
    public void shutdown() throws InterruptedException {
        Running now = running;
        if (now != null) {
            outboxes.finish(Deadline.after(grace));
            outboxes.close();
            leave(now.links);
        }
        progress.stop();
        Thread own = thread;
        if (own != null && !own.join(LONGEST_STOP)) {
            throw new IllegalStateException("UCX did not stop within " + LONGEST_STOP.toSeconds() + " s");
        }
    }

    private void leave(Links links) throws InterruptedException {
        CompletableFuture<Boolean> left = new CompletableFuture<>();
        progress.offer(() -> {
            var unused = links.leave().thenRun(() -> left.complete(true));
        });
        if (!Futures.awaitDone(left, Outboxes.CLOSE_TIMEOUT)) {
            LOG.debug("A UCX peer did not answer the goodbye");
        }
    }
}
