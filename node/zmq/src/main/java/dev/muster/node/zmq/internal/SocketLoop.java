package dev.muster.node.zmq.internal;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.node.runtime.internal.IoThread;
import dev.muster.node.runtime.internal.transport.TaskQueue;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.zeromq.ZMQ;

/** The one thread that touches a transport's sockets, since none is thread-safe. */
final class SocketLoop extends TaskQueue {
    private static final Logger LOG = LoggerFactory.getLogger(SocketLoop.class);
    private static final Duration TICK = Duration.ofMillis(100);

    private final Selector selector;
    private final Thread thread = new IoThread(this::run, "muster-zmq");

    private final Map<Owner, SelectionKey> keys = new HashMap<>();
    private final Set<Owner> toPoll = new LinkedHashSet<>();

    /** The user of one socket. */
    interface Owner {
        /** Looks at the socket. Its signal comes once, so this reads until there is nothing, or {@linkplain #pollSoon asks for another turn}. */
        void poll();
    }

    SocketLoop() throws IOException {
        selector = Selector.open();
        thread.start();
    }

    @Override
    protected void wake() {
        if (!Thread.currentThread().equals(thread)) {
            selector.wakeup();
        }
    }

    void add(Owner owner, ZMQ.Socket socket) throws IOException {
        keys.put(owner, socket.getFD().register(selector, SelectionKey.OP_READ, owner));
        pollSoon(owner);
    }

    void remove(Owner owner) {
        SelectionKey key = keys.remove(owner);
        if (key != null) {
            key.cancel();
        }
    }

    /** Has an owner polled in the next turn. Any use of a ZeroMQ socket may consume its readiness signal. */
    void pollSoon(Owner owner) {
        toPoll.add(owner);
    }

    private void run() {
        try (selector) {
            IoThread.keepRunning(this::loop);
        } catch (IOException | UncheckedIOException e) {
            LOG.error("The ZeroMQ transport has failed", e);
        } finally {
            stop();
        }
    }

    private void loop() {
        Consumer<SelectionKey> signalled = key -> pollSoon((Owner) key.attachment());
        for (Deadline tick = Deadline.after(TICK); !isStopped() || hasTasks(); turn()) {
            try {
                if (!hasTasks() && toPoll.isEmpty()) {
                    selector.select(signalled, TICK.toMillis());
                } else {
                    selector.selectNow(signalled);
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            if (tick.hasPassed()) {
                tick = Deadline.after(TICK);
                toPoll.addAll(keys.keySet());
            }
        }
    }

    private void turn() {
        runTasks();
        List<Owner> owners = List.copyOf(toPoll);
        toPoll.clear();
        for (Owner owner : owners) {
            if (keys.containsKey(owner)) {
                IoThread.guard(owner::poll);
            }
        }
    }

    /** Runs the tasks that are queued, and ends. */
    void stop(Duration timeout) throws InterruptedException {
        stop();
        thread.join(timeout);
    }
}
