package dev.muster.bench.node;

import dev.muster.node.spi.Frame;
import dev.muster.node.spi.Transport;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Times the shutdown of a transport that still has frames to write. */
final class Closes {
    private static final Frame MEBIBYTE = new Frame(Frame.Type.MESSAGE, new byte[0], new byte[1 << 20]);

    private Closes() {}

    private record Queued(Frame frame, CompletableFuture<Boolean> outcome) implements Transport.Outgoing {
        @Override
        public boolean claim() {
            return true;
        }

        @Override
        public void written() {
            outcome.complete(true);
        }

        @Override
        public void failed(IOException cause) {
            outcome.complete(false);
        }
    }

    static double millis(String key, boolean stalled) throws Exception {
        Transport receiver = Wires.open(key);
        Transport sender = Wires.open(key);
        CompletableFuture<Boolean> connected = new CompletableFuture<>();
        byte[] entry = receiver.start((frame, source) -> {
            if (stalled && !connected.isDone()) {
                source.pause();
            }
            connected.complete(true);
        });
        sender.start((frame, source) -> {});
        Transport.Connection connection = sender.connect(entry, cause -> {});
        Queued last = send(connection);
        connected.get(1, TimeUnit.MINUTES);
        for (int i = 0; i < (stalled ? 64 : 1); i++) {
            last = send(connection);
        }

        long start = System.nanoTime();
        sender.shutdown();
        double millis = (System.nanoTime() - start) / 1e6;
        receiver.shutdown();
        if (last.outcome().get(1, TimeUnit.MINUTES) == stalled) {
            throw new IllegalStateException(key + " gave its last frame the wrong outcome");
        }
        return millis;
    }

    private static Queued send(Transport.Connection connection) {
        Queued queued = new Queued(MEBIBYTE, new CompletableFuture<>());
        connection.send(queued);
        return queued;
    }
}
