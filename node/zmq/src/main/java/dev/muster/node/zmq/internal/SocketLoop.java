package dev.muster.node.zmq.internal;

import static java.util.Objects.requireNonNullElse;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.node.runtime.internal.IoThread;
import java.io.IOException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.zeromq.ZMQ;

/** The one thread that touches a transport's sockets, since none is thread-safe. */
final class SocketLoop implements Executor {
    private static final Logger LOG = LoggerFactory.getLogger(SocketLoop.class);
    private static final Duration TICK = Duration.ofMillis(100);
    private static final int TASKS_PER_TURN = 1024;

    private final Selector selector;
    private final Thread thread = new IoThread(this::run, "muster-zmq");
    private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
    private final Map<Owner, SelectionKey> keys = new HashMap<>();
    private final Set<Owner> stirred = new LinkedHashSet<>();
    private volatile boolean stopped;

    /** What has a socket. */
    interface Owner {
        /** Looks at the socket. Its signal comes once, so this reads until there is nothing, or {@linkplain #stir stirs}. */
        void poll();
    }

    SocketLoop() throws IOException {
        selector = Selector.open();
        thread.start();
    }

    @Override
    public void execute(Runnable task) {
        tasks.add(task);
        if (stopped && tasks.remove(task)) {
            throw new RejectedExecutionException();
        }
        if (!Thread.currentThread().equals(thread)) {
            selector.wakeup();
        }
    }

    /** Does nothing once the loop has stopped. */
    void offer(Runnable task) {
        try {
            execute(task);
        } catch (RejectedExecutionException e) {
            LOG.debug("The transport has stopped", e);
        }
    }

    void add(Owner owner, ZMQ.Socket socket) throws IOException {
        keys.put(owner, socket.getFD().register(selector, SelectionKey.OP_READ, owner));
        stir(owner);
    }

    void remove(Owner owner) {
        SelectionKey key = keys.remove(owner);
        if (key != null) {
            key.cancel();
        }
    }

    /** Any use of a socket may swallow its signal, so its owner asks for another look. */
    void stir(Owner owner) {
        stirred.add(owner);
    }

    private void run() {
        try (selector) {
            for (Deadline tick = Deadline.after(TICK); !stopped || !tasks.isEmpty(); ) {
                Consumer<SelectionKey> signalled = key -> stir((Owner) key.attachment());
                if (tasks.isEmpty() && stirred.isEmpty()) {
                    selector.select(signalled, TICK.toMillis());
                } else {
                    selector.selectNow(signalled);
                }
                if (tick.hasPassed()) {
                    tick = Deadline.after(TICK);
                    stirred.addAll(keys.keySet());
                }
                turn();
            }
        } catch (IOException e) {
            LOG.error("The ZeroMQ transport has failed", e);
        } finally {
            stopped = true;
        }
    }

    private void turn() {
        for (int left = TASKS_PER_TURN; left > 0 && !tasks.isEmpty(); left--) {
            guard(requireNonNullElse(tasks.poll(), () -> {}));
        }
        List<Owner> owners = List.copyOf(stirred);
        stirred.clear();
        for (Owner owner : owners) {
            if (keys.containsKey(owner)) {
                guard(owner::poll);
            }
        }
    }

    private static void guard(Runnable task) {
        try {
            task.run();
        } catch (Throwable failure) {
            LOG.warn("A step of the ZeroMQ transport failed", failure);
        }
    }

    /** Runs the tasks that are queued, and ends. */
    void stop(Duration timeout) throws InterruptedException {
        stopped = true;
        selector.wakeup();
        thread.join(timeout);
    }
}
