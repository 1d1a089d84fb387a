package dev.muster.node.ucx.internal;

import dev.muster.node.runtime.internal.Futures;
import dev.muster.node.runtime.internal.transport.Outboxes;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A worker's links, by the peer's incarnation. For the {@link ProgressThread} thread. */
final class Links {
    private static final int MAX_LINKS = 16_384;

    private final Worker worker;
    private final ProgressThread progress;
    private final Map<Long, Link> open = new HashMap<>();
    private final Set<Link> unclosed = new HashSet<>();
    private final SequencedMap<Long, Long> nextRounds = new LinkedHashMap<>();
    private boolean leaving;

    Links(Worker worker, ProgressThread progress) {
        this.worker = worker;
        this.progress = progress;
    }

    @Nullable
    Link find(long incarnation) {
        return open.get(incarnation);
    }

    /** The open link, or a new one. */
    Link to(UcxEntry peer) throws IOException {
        return to(peer, 0);
    }

    /** Ends a link that has broken on either side, and tells the peer by a new one of at least this round. */
    void replace(Link broken, long round, IOException cause) throws IOException {
        broken.fail(cause);
        to(broken.peer, round).send(Signal.RESET, 0, 0);
    }

    Link to(UcxEntry peer, long leastRound) throws IOException {
        Link known = find(peer.incarnation());
        if (known != null) {
            return known;
        }
        if (leaving || unclosed.size() >= MAX_LINKS) {
            throw new IOException(leaving ? "this node has shut down" : "this node has " + MAX_LINKS + " UCX peers");
        }
        peer.lanes().checkUsableFrom(worker.self.lanes());
        Link link =
                new Link(worker, progress, peer, Math.max(leastRound, nextRounds.getOrDefault(peer.incarnation(), 0L)));
        open.put(peer.incarnation(), link);
        unclosed.add(link);
        var unused = link.ended.thenRun(() -> {
            open.remove(peer.incarnation());
            nextRounds.putLast(peer.incarnation(), link.round + 1);
            if (nextRounds.size() > MAX_LINKS) {
                nextRounds.pollFirstEntry();
            }
        });
        return link;
    }

    void tick() {
        List.copyOf(unclosed).stream().filter(Link::tick).forEach(unclosed::remove);
    }

    /**
     * Tells each Muster peer, since on shared memory nothing else would. The future completes when all have answered, and so
     * have had all that was sent; wait no longer than {@link Outboxes#CLOSE_TIMEOUT}.
     */
    CompletableFuture<Void> leave() {
        leaving = true;
        List<Link> told =
                open.values().stream().filter(link -> link.peer.isMuster()).toList();
        told.forEach(link -> link.send(Signal.LEAVING, 0, 0));
        return Futures.allOf(told.stream().map(link -> link.ended));
    }

    void close() {
        leaving = true;
        List.copyOf(unclosed).forEach(link -> link.fail(new IOException("this node has shut down")));
        unclosed.clear();
    }
}
