package dev.muster.node.runtime.internal;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.Deadline;
import dev.muster.node.PeerInfo;
import dev.muster.node.WorkerAddress;
import dev.muster.node.runtime.internal.transport.RemoteMemory;
import dev.muster.node.spi.StreamTransport;
import dev.muster.node.spi.Transport;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;

/** A node's transports, in order of priority. */
public final class Transports {
    /** For a transport whose shutdown blocks against its contract. */
    private static final Duration LONGEST_SHUTDOWN = Duration.ofMinutes(1);

    private final List<Transport> ranked;
    private final List<StreamTransport> forStreams;

    public record Route(Transport transport, ByteBuffer entry) {
        int maxFrameBytes() {
            return transport.maxFrameBytes(entryBytes());
        }

        byte[] entryBytes() {
            byte[] bytes = new byte[entry.capacity()];
            entry.get(0, bytes);
            return bytes;
        }
    }

    public Transports(List<Transport> ranked, List<StreamTransport> forStreams) {
        if (forStreams.stream().map(StreamTransport::key).distinct().count() < forStreams.size()) {
            throw new MalformedException("a node has at most one stream transport of each kind");
        }
        if (ranked.isEmpty() || ranked.stream().map(Transport::key).distinct().count() < ranked.size()) {
            throw new MalformedException("a node needs a transport, such as tcp(), and at most one of each kind");
        }
        this.ranked = List.copyOf(ranked);
        this.forStreams = List.copyOf(forStreams);
    }

    List<StreamTransport> forStreams() {
        return forStreams;
    }

    Optional<RemoteMemory> remoteMemory() {
        return ranked.stream()
                .filter(RemoteMemory.class::isInstance)
                .map(RemoteMemory.class::cast)
                .filter(memory -> memory.maxRegisteredBytes() > 0)
                .findFirst();
    }

    /** Whether a peer's entry is used apart from its route: for streams, or to read its memory. */
    boolean needsEntry(String key) {
        return forStreams.stream().anyMatch(transport -> transport.key().equals(key))
                || remoteMemory().filter(memory -> memory.key().equals(key)).isPresent();
    }

    WorkerAddress start(Transport.Receiver receiver, StreamTransport.Acceptor acceptor) {
        Map<String, byte[]> entries = new HashMap<>();
        try {
            for (Transport transport : ranked) {
                entries.put(transport.key(), transport.start(receiver));
            }
            for (StreamTransport transport : forStreams) {
                entries.put(transport.key(), transport.start(acceptor));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e.getMessage(), e);
        }
        return WorkerAddress.of(entries);
    }

    public Optional<Route> route(PeerInfo peer) {
        Map<String, byte[]> entries;
        try {
            entries = peer.address().entries();
        } catch (MalformedException unreadable) {
            return Optional.empty();
        }
        for (Transport transport : ranked) {
            byte[] entry = entries.get(transport.key());
            if (entry != null && transport.canReach(entry)) {
                return Optional.of(new Route(transport, ByteBuffer.wrap(entry)));
            }
        }
        return Optional.empty();
    }

    private interface Hook {
        void run() throws InterruptedException;
    }

    private static FutureTask<Boolean> startHook(String key, Hook hook) {
        FutureTask<Boolean> task = new FutureTask<>(() -> {
            hook.run();
            return true;
        });
        Thread.ofPlatform().daemon().name("muster-teardown-" + key).start(task);
        return task;
    }

    /** Shuts each down on a thread of its own, so that one which blocks or throws holds back no other. */
    void shutdown() throws InterruptedException {
        Map<String, FutureTask<Boolean>> hooks = new LinkedHashMap<>();
        ranked.forEach(transport -> hooks.put(transport.key(), startHook(transport.key(), transport::shutdown)));
        forStreams.forEach(transport -> hooks.put(transport.key(), startHook(transport.key(), transport::shutdown)));
        Deadline deadline = Deadline.after(LONGEST_SHUTDOWN);
        IllegalStateException first = null;
        for (Map.Entry<String, FutureTask<Boolean>> hook : hooks.entrySet()) {
            try {
                hook.getValue().get(deadline.remaining().toNanos(), NANOSECONDS);
            } catch (ExecutionException | TimeoutException e) {
                IllegalStateException failure = new IllegalStateException(
                        "the transport " + hook.getKey() + " failed to shut down", requireNonNullElse(e.getCause(), e));
                if (first == null) {
                    first = failure;
                } else {
                    first.addSuppressed(failure);
                }
            }
        }
        if (first != null) {
            throw first;
        }
    }
}
