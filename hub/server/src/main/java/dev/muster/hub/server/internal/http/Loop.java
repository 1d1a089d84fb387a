package dev.muster.hub.server.internal.http;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.muster.discovery.internal.concurrent.Tasks;
import dev.muster.discovery.internal.text.LogThrottle;
import dev.muster.hub.server.internal.concurrent.FairQueue;
import dev.muster.hub.server.internal.config.Setting;
import dev.muster.hub.server.internal.config.Settings;
import dev.muster.hub.server.internal.limits.Client;
import dev.muster.hub.server.internal.limits.Quota;
import io.netty.channel.EventLoop;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One event loop, with its connections. It checks their timeouts by a periodic sweep, so that a request pays for no timer. It
 * also runs their longer work in short slices, in which clients take turns, so that new requests are read in between.
 *
 * <p>Any thread may call {@link #execute}. The rest is used only on the loop.
 */
final class Loop implements Executor {
    private static final Logger LOG = LoggerFactory.getLogger(Loop.class);
    private static final long SLICE_NANOS = MILLISECONDS.toNanos(1);
    private static final long BACKLOG_SWEEP_MILLIS = 100;
    private static final int BRIEF_STALL_SWEEPS = 5;

    /** As {@link #execute}, but the tasks take turns with the clients' work. */
    final Executor inSlices = task -> execute(() -> inTurn(Client.HUB, task));

    final EventLoop events;
    final LogThrottle warnings = new LogThrottle();
    final Quota unread;
    final Quota transfers;
    final long readTimeoutSweeps;
    final long idleTimeoutSweeps;

    private final Consumer<OutOfMemoryError> onOutOfMemory;
    private final long sweepMillis;
    private final long longStallSweeps;
    private final Set<Connection> connections = new HashSet<>();
    private final SequencedSet<Outbox> backlogged = new LinkedHashSet<>();
    private final FairQueue<Client> turns = new FairQueue<>();
    private boolean sweeping;
    private boolean sweepingBacklog;
    private boolean slicing;

    Loop(EventLoop events, Settings settings, Quota unread, Quota transfers, Consumer<OutOfMemoryError> onOutOfMemory) {
        this.events = events;
        this.unread = unread;
        this.transfers = transfers;
        this.onOutOfMemory = onOutOfMemory;
        long readMillis = settings.get(Setting.READ_TIMEOUT).toMillis();
        long idleMillis = settings.get(Setting.IDLE_TIMEOUT).toMillis();
        sweepMillis = Math.clamp(Math.min(readMillis, idleMillis) / 10, 1, 1000);
        readTimeoutSweeps = readMillis / sweepMillis;
        idleTimeoutSweeps = idleMillis / sweepMillis;
        longStallSweeps = readMillis / BACKLOG_SWEEP_MILLIS;
    }

    /** Runs tasks in the order given, and never inside the call. After the loop has stopped it drops them. */
    @Override
    public void execute(Runnable task) {
        try {
            events.execute(() -> run(task));
        } catch (RejectedExecutionException stopped) {
            LOG.debug("The listeners have stopped", stopped);
        }
    }

    private void run(Runnable task) {
        try {
            task.run();
        } catch (Throwable failure) {
            checkMemory(failure);
            LOG.error("A task of the HTTP server crashed", failure);
        }
    }

    /** Reports a failure that shows that the JVM is out of memory. Any thread may call this. */
    void checkMemory(Throwable failure) {
        if (Tasks.rootCause(failure) instanceof OutOfMemoryError error) {
            onOutOfMemory.accept(error);
        }
    }

    /** A scheduled task, unlike an executed one, lets the loop serve its sockets first. */
    private void schedule(long millis, Runnable task) {
        var unused = events.schedule(() -> run(task), millis, MILLISECONDS);
    }

    /** Runs a task when it is the client's turn. */
    void inTurn(Client client, Runnable task) {
        turns.add(client, task);
        if (!slicing) {
            slicing = true;
            schedule(0, this::runSlice);
        }
    }

    /** As {@link #inTurn}, but the first such task since the last slice runs at once. */
    void nowOrInTurn(Client client, Runnable task) {
        boolean now = !slicing;
        inTurn(client, now ? () -> {} : task);
        if (now) {
            task.run();
        }
    }

    private void runSlice() {
        long start = System.nanoTime();
        do {
            run(turns.remove());
        } while (!turns.isEmpty() && System.nanoTime() - start < SLICE_NANOS);
        slicing = !turns.isEmpty();
        if (slicing) {
            schedule(0, this::runSlice);
        }
    }

    void add(Connection connection) {
        connections.add(connection);
        if (!sweeping) {
            sweeping = true;
            // The delay is fixed, so that a hub which was paused does not make up for it at its clients' cost.
            var unused = events.scheduleWithFixedDelay(
                    () -> run(() -> forEach(Connection::sweep)), sweepMillis, sweepMillis, MILLISECONDS);
        }
    }

    void remove(Connection connection) {
        connections.remove(connection);
    }

    void forEach(Consumer<Connection> action) {
        List.copyOf(connections).forEach(action);
    }

    /** Has an outbox looked at ten times a second, until it has sent everything. */
    void addBacklogged(Outbox outbox) {
        backlogged.add(outbox);
        if (!sweepingBacklog) {
            sweepingBacklog = true;
            schedule(BACKLOG_SWEEP_MILLIS, this::sweepBacklog);
        }
    }

    /** Stalled readers give way, and then the newest that wait begin, since the oldest are the likeliest to have given up. */
    private void sweepBacklog() {
        sweepingBacklog = false;
        List<Outbox> oldestFirst = List.copyOf(backlogged);
        backlogged.clear();
        oldestFirst.stream().filter(Outbox::hasBacklog).forEach(this::addBacklogged);
        oldestFirst.forEach(Outbox::countSweep);
        oldestFirst.stream()
                .filter(outbox -> outbox.stalledSweeps() > longStallSweeps)
                .forEach(outbox -> outbox.giveWay(true));
        // A reader on a slow link looks stalled for seconds. So only the last to stall give way this soon, and the rest
        // can finish.
        oldestFirst.stream()
                .filter(outbox -> outbox.stalledSweeps() > BRIEF_STALL_SWEEPS)
                .sorted(Comparator.comparingInt(Outbox::stalledSweeps))
                .forEach(outbox -> outbox.giveWay(false));
        oldestFirst.reversed().forEach(Outbox::retry);
    }
}
