package dev.muster.discovery.etcd.internal;

import dev.muster.discovery.internal.concurrent.Monitor;
import dev.muster.discovery.internal.registry.RegistryClosed;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Spreads watches over connections. jetcd gives each watch a stream of its own, and over TLS an older etcd allows a
 * connection 250, so on one connection the watches would leave no stream for a renewal.
 */
final class WatchConnections {
    private static final int WATCHES_EACH = 128;

    private final Etcd first;
    private final Monitor monitor = new Monitor();
    private final Map<Etcd, Integer> watches = new LinkedHashMap<>();
    private boolean closed;

    WatchConnections(Etcd first) {
        this.first = first;
        watches.put(first, 0);
    }

    /** A connection with room for one more watch, to be {@linkplain #giveBack given back} when that ends. */
    Etcd take() {
        try (var held = monitor.enter()) {
            if (closed) {
                throw new RegistryClosed();
            }
            Etcd etcd = watches.entrySet().stream()
                    .filter(entry -> entry.getValue() < WATCHES_EACH)
                    .map(Map.Entry::getKey)
                    .findFirst()
                    .orElseGet(first::another);
            watches.merge(etcd, 1, Integer::sum);
            return etcd;
        }
    }

    void giveBack(Etcd etcd) {
        monitor.change(() -> watches.merge(etcd, -1, Integer::sum));
    }

    /** Closes the first connection too. */
    void close() {
        monitor.change(() -> {
            closed = true;
            watches.keySet().forEach(Etcd::close);
        });
    }
}
