package dev.muster.bench.registry;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.muster.bench.BareHttp;
import dev.muster.discovery.internal.concurrent.Deadline;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** A connection to one of several servers. After a failure it moves to the next, and repeats its request. */
final class MovingConnection {
    private final List<Integer> ports;
    private final Duration patience;
    private int current;
    private BareHttp http;
    private byte[] request = {};
    private @Nullable IOException unsent;

    MovingConnection(List<Integer> ports, int first, Duration patience) throws IOException {
        this.ports = ports;
        this.patience = patience;
        current = first;
        http = new BareHttp(ports.get(first));
    }

    void send(byte[] request) {
        this.request = request;
        unsent = null;
        try {
            http.send(request);
        } catch (IOException e) {
            unsent = e;
        }
    }

    /** Throws the last failure once its patience has run out. */
    void awaitSuccess() throws IOException {
        try {
            if (unsent != null) {
                throw unsent;
            }
            http.receive();
        } catch (IOException first) {
            repeat(first);
        }
    }

    private void repeat(IOException first) throws IOException {
        IOException last = first;
        Deadline deadline = Deadline.after(patience);
        for (int tries = 1; !deadline.hasPassed(); tries++) {
            try {
                http.close();
                current = (current + 1) % ports.size();
                http = new BareHttp(ports.get(current));
                http.exchange(request);
                return;
            } catch (IOException e) {
                last = e;
            }
            if (tries % ports.size() == 0) {
                LockSupport.parkNanos(MILLISECONDS.toNanos(50));
            }
        }
        throw last;
    }
}
