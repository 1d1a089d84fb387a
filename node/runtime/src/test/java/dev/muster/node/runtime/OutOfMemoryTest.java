package dev.muster.node.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.node.CallException.Outcome;
import dev.muster.node.Dispatch;
import dev.muster.node.Target;
import dev.muster.node.runtime.internal.transport.EventLoops;
import dev.muster.node.spi.Transport;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

/** A node whose heap was full for a moment goes on. None of the threads that it depends on dies. */
class OutOfMemoryTest extends NodeFixture {
    /** As on a heap that is still full, any attempt to describe or log this one fails too. */
    private static final class HeapStillFull extends OutOfMemoryError {
        @Override
        public String getMessage() {
            throw new OutOfMemoryError("a test's");
        }
    }

    /** A transport that has no memory for a frame with a large payload. */
    private record Cramped(Transport real) implements Transport {
        @Override
        public String key() {
            return real.key();
        }

        @Override
        public byte[] start(Receiver receiver) throws IOException {
            return real.start(receiver);
        }

        @Override
        public boolean canReach(byte[] entry) {
            return real.canReach(entry);
        }

        @Override
        public Connection connect(byte[] entry, Consumer<IOException> onClosed) {
            Connection connection = real.connect(entry, onClosed);
            return new Connection() {
                @Override
                public void send(Outgoing outgoing) {
                    if (outgoing.frame().size() > 10_000) {
                        throw new OutOfMemoryError("no room for the frame");
                    }
                    connection.send(outgoing);
                }

                @Override
                public void close() {
                    connection.close();
                }
            };
        }

        @Override
        public void shutdown() throws InterruptedException {
            real.shutdown();
        }
    }

    @Test
    void theCallsThatWaitedForAGreetingFailIfTheyCannotBeSent() {
        Transport cramped =
                new Cramped(TcpTransport.builder().bind("127.0.0.1", 0).build());
        Target target = start(Node.builder().transport(cramped)).peer(node().peerInfo());
        String body = "x".repeat(20_000);

        for (Future<String> call : List.of(target.callAsync(WORK, body), target.callAsync(WORK, body))) {
            assertThat(failure(Outcome.NOT_RUN, call)).hasMessageContaining("no room for the frame");
        }
    }

    @Test
    void anEventLoopGoesOn() throws Exception {
        EventLoopGroup loops = EventLoops.start("test", false);
        try {
            EventLoop loop = loops.next();
            loop.execute(() -> {
                throw new HeapStillFull();
            });
            await().during(MOMENT).until(() -> loop.submit(() -> true).get());
        } finally {
            EventLoops.stop(loops);
        }
    }

    @Test
    void deadlinesAreStillChecked() {
        AtomicBoolean full = new AtomicBoolean(true);
        Node caller = start(loopback().clock(() -> {
            if (Thread.currentThread().getName().equals("muster-sweeper") && full.getAndSet(false)) {
                throw new HeapStillFull();
            }
            return System.nanoTime();
        }));
        Node server = node();
        server.handle(WORK, this::blocked);

        Future<String> call = caller.peer(server.peerInfo()).withTimeout(MOMENT).callAsync(WORK, "");
        await().until(call::isDone);
        assertThat(call).failsWithin(Duration.ZERO).withThrowableThat().withMessageContaining("within");
        assertThat(full).isFalse();
    }

    @Test
    void anOrderedHandlerGoesOnAndNothingStaysInFlight() {
        Node server = node();
        server.handle(WORK, Dispatch.orderedGlobally(), request -> {
            if (request.body().equals("first")) {
                throw new HeapStillFull();
            }
            return request.body();
        });
        Target target = node().peer(server.peerInfo());

        target.send(WORK, "first");
        assertThat(target.call(WORK, "second")).isEqualTo("second");
        await().until(() -> server.inFlight() == 0);
    }
}
