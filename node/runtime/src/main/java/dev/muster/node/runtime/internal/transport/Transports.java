package dev.muster.node.runtime.internal.transport;

import dev.muster.discovery.MalformedException;
import dev.muster.node.PeerInfo;
import dev.muster.node.WorkerAddress;
import dev.muster.node.spi.StreamTransport;
import dev.muster.node.spi.Transport;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** A node's transports, in order of priority. */
public final class Transports {
    private final List<Transport> ranked;
    private final List<StreamTransport> forStreams;

    public record Route(Transport transport, ByteBuffer entry) {
        public int maxFrameBytes() {
            return transport.maxFrameBytes(entryBytes());
        }

        public byte[] entryBytes() {
            byte[] bytes = new byte[entry.capacity()];
            entry.get(0, bytes);
            return bytes;
        }
    }

    public Transports(List<Transport> ranked, List<StreamTransport> forStreams) {
        List<String> keys = Stream.concat(
                        ranked.stream().map(Transport::key), forStreams.stream().map(StreamTransport::key))
                .toList();
        if (ranked.isEmpty() || Set.copyOf(keys).size() < keys.size()) {
            throw new MalformedException("a node needs a transport, such as tcp(), and at most one of each kind");
        }
        this.ranked = List.copyOf(ranked);
        this.forStreams = List.copyOf(forStreams);
    }

    public List<StreamTransport> forStreams() {
        return forStreams;
    }

    public Optional<RemoteMemory> remoteMemory() {
        return ranked.stream()
                .filter(RemoteMemory.class::isInstance)
                .map(RemoteMemory.class::cast)
                .filter(memory -> memory.maxRegisteredBytes() > 0)
                .findFirst();
    }

    /** Whether a peer's entry is used apart from its route: for streams, or to read its memory. */
    public boolean needsEntry(String key) {
        return forStreams.stream().anyMatch(transport -> transport.key().equals(key))
                || remoteMemory().filter(memory -> memory.key().equals(key)).isPresent();
    }

    public WorkerAddress start(Transport.Receiver receiver, StreamTransport.Acceptor acceptor) {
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

    public void shutdown() throws InterruptedException {
        ParallelShutdown teardown = new ParallelShutdown();
        ranked.forEach(transport -> teardown.begin(transport.key(), transport::shutdown));
        forStreams.forEach(transport -> teardown.begin(transport.key(), transport::shutdown));
        teardown.await();
    }
}
