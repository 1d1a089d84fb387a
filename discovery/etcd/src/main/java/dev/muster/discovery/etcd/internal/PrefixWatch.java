package dev.muster.discovery.etcd.internal;

import dev.muster.discovery.internal.Deadline;
import dev.muster.discovery.internal.Monitor;
import dev.muster.discovery.internal.Text;
import io.etcd.jetcd.Watch;
import io.etcd.jetcd.options.WatchOption;
import io.etcd.jetcd.watch.WatchEvent;
import io.etcd.jetcd.watch.WatchResponse;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The changes under a prefix after a revision, until the first sign that some might be missed. It never reconnects. */
public final class PrefixWatch implements AutoCloseable {
    private final Etcd etcd;
    private final Etcd.Line line;
    private final Consumer<List<WatchEvent>> listener;
    private final Monitor monitor = new Monitor();
    private final AtomicBoolean answered = new AtomicBoolean();
    private final Watch.Watcher watcher;
    private long revision;
    private @Nullable Throwable error;
    private boolean closed;

    /** {@code listener} is given whole revisions, in order, and nothing once the watch has ended. */
    public PrefixWatch(Etcd etcd, String prefix, long after, Consumer<List<WatchEvent>> listener) {
        this.etcd = etcd;
        this.line = etcd.line();
        this.listener = listener;
        this.revision = after;
        // From the revision already seen, not the next: a compaction exactly at a delete's revision would hide that
        // delete, and newer servers answer no ping for a watch that starts in the future.
        WatchOption option = WatchOption.builder()
                .isPrefix(true)
                .withRevision(after)
                .withRequireLeader(true)
                .build();
        try {
            watcher = line.client
                    .getWatchClient()
                    .watch(
                            Etcd.bytes(prefix),
                            option,
                            Watch.listener(this::heard, this::broke, () -> broke(new IOException("the watch ended"))));
        } catch (RuntimeException e) {
            throw etcd.failed(line, e);
        }
    }

    private void heard(WatchResponse response) {
        try (var held = monitor.enter()) {
            if (isOver()) {
                return;
            }
            answered.set(true);
            // A ping's answer can overtake events, so only events move the revision.
            List<WatchEvent> events = response.getEvents().stream()
                    .filter(event -> event.getKeyValue().getModRevision() > revision)
                    .toList();
            if (!events.isEmpty()) {
                revision = events.getLast().getKeyValue().getModRevision();
                listener.accept(events);
            }
        } catch (RuntimeException | Error failure) {
            broke(failure);
        }
    }

    private void broke(Throwable cause) {
        monitor.change(() -> error = isOver() ? error : cause);
    }

    private boolean isOver() {
        return closed || error != null;
    }

    /**
     * Blocks until the watch is closed, and meanwhile checks that etcd still answers on it.
     *
     * @throws EtcdFailure if it breaks or falls silent first
     */
    public void awaitClosed() throws InterruptedException {
        try {
            Duration interval = etcd.timeout().dividedBy(2);
            int quietIntervals = 0;
            while (!monitor.await(Deadline.after(interval), this::isOver)) {
                quietIntervals = answered.getAndSet(false) ? 0 : quietIntervals + 1;
                if (quietIntervals < 2) {
                    watcher.requestProgress();
                } else {
                    broke(new TimeoutException("the watch was silent for " + Text.duration(etcd.timeout())));
                }
            }
        } catch (RuntimeException e) {
            broke(e);
        } finally {
            close();
        }
        if (error != null) {
            throw etcd.failed(line, error);
        }
    }

    @Override
    public void close() {
        monitor.change(() -> closed = true);
        watcher.close();
    }
}
