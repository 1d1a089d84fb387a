package dev.muster.bench.micro;

import dev.muster.discovery.Endpoint;
import dev.muster.hub.server.Authorization;
import dev.muster.node.PeerInfo;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;

/** The reads that every request pays for, among 10,000 owners, through the public API. */
@State(Scope.Benchmark)
public class Reads {
    private static @Nullable Fleet shared;

    private final Fleet fleet = shared();

    private static synchronized Fleet shared() {
        if (shared == null) {
            try {
                shared = new Fleet();
            } catch (IOException | InterruptedException e) {
                throw new IllegalStateException(e);
            }
        }
        return shared;
    }

    /** Each thread goes through the owners by itself. */
    @State(Scope.Thread)
    public static class Cursor {
        private int at = ThreadLocalRandom.current().nextInt(Fleet.OWNERS);

        int next() {
            at = at + 1 == Fleet.OWNERS ? 0 : at + 1;
            return at;
        }
    }

    @Benchmark
    public Authorization authorize(Cursor cursor) {
        int n = cursor.next();
        return fleet.context.authorize(fleet.owners[n], fleet.credentials[n]);
    }

    @Benchmark
    public PeerInfo findPeer(Cursor cursor) {
        return fleet.context.findPeer(fleet.owners[cursor.next()]).orElseThrow();
    }

    @Benchmark
    public List<Endpoint> endpoints() {
        return fleet.view.endpoints();
    }
}
