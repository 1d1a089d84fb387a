package dev.muster.discovery.etcd.internal;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.Monitor;
import dev.muster.discovery.internal.text.Text;
import io.etcd.jetcd.ByteSequence;
import io.etcd.jetcd.Watch;
import io.etcd.jetcd.options.WatchOption;
import io.etcd.jetcd.watch.WatchEvent;
import io.etcd.jetcd.watch.WatchResponse;
import io.grpc.Context;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/** The changes under a prefix after a revision, until the first sign that some might be missed. It never reconnects. */
public final class PrefixWatch implements AutoCloseable {
    /** grpc-proxy logs an error for each progress request, so they stop if this many have brought no answer. */
    private static final int MAX_UNANSWERED_PINGS = 2;

    private final Etcd etcd;
    private final MemberClient connection;
    private final Consumer<List<WatchEvent>> listener;
    private final Monitor monitor = new Monitor();
    private final AtomicBoolean answered = new AtomicBoolean();
    private final Context.CancellableContext stream = Context.ROOT.withCancellation();

    /** Takes no lock: jetcd reports an end inside a monitor, where on JDK 21 a wait can starve every virtual thread. */
    private final CompletableFuture<Optional<Throwable>> ended = new CompletableFuture<>();

    private final CompletableFuture<PrefixWatch> created = new CompletableFuture<>();
    private final Watch.Watcher watcher;
    private volatile long revision;
    private volatile boolean pingsAreAnswered;

    private final MissedChangeCheck missedChanges;
    private final Duration checkEvery;
    private Deadline nextCheck;
    private long checks;
    private int quietChecks;

    /**
     * Returns once etcd has accepted the watch. {@code listener} is given whole revisions, in order, and nothing once the
     * watch has ended.
     */
    public static PrefixWatch open(Etcd etcd, String prefix, long after, Consumer<List<WatchEvent>> listener) {
        try {
            return create(etcd, prefix, after, listener);
        } catch (EtcdFailure e) {
            if (e.kind() != EtcdFailure.Kind.DENIED) {
                throw e;
            }
            // An older etcd words a token that has just ended as a lack of permission, and jetcd then gets a new one.
            return create(etcd, prefix, after, listener);
        }
    }

    private static PrefixWatch create(Etcd etcd, String prefix, long after, Consumer<List<WatchEvent>> listener) {
        List<PrefixWatch> tries = new ArrayList<>();
        try {
            return etcd.onOneMember(etcd.timeout(), connection -> {
                tries.forEach(PrefixWatch::close);
                tries.add(new PrefixWatch(etcd, connection, Etcd.bytes(prefix), after, listener));
                return tries.get(tries.size() - 1).created;
            });
        } catch (RuntimeException e) {
            tries.forEach(PrefixWatch::close);
            throw e;
        }
    }

    private PrefixWatch(
            Etcd etcd, MemberClient connection, ByteSequence prefix, long after, Consumer<List<WatchEvent>> listener) {
        this.etcd = etcd;
        this.connection = connection;
        this.listener = listener;
        this.revision = after;
        this.checkEvery = etcd.timeout().dividedBy(2);
        this.nextCheck = Deadline.after(checkEvery);
        this.missedChanges = new MissedChangeCheck(etcd, prefix, checkEvery);
        // From the revision already seen, not the next: a compaction exactly at a delete's revision would hide that
        // delete, and newer servers answer no ping for a watch that starts in the future.
        WatchOption option = WatchOption.builder()
                .isPrefix(true)
                .withRevision(after)
                .withRequireLeader(true)
                .withCreateNotify(true)
                .build();
        watcher = Watches.open(
                stream,
                connection.client,
                prefix,
                option,
                Watch.listener(this::onResponse, this::fail, () -> fail(new IOException("the watch ended"))));
    }

    private void onResponse(WatchResponse response) {
        try (var held = monitor.enter()) {
            if (ended.isDone()) {
                return;
            }
            answered.set(true);
            if (response.isCreatedNotify()) {
                created.complete(this);
                return;
            }
            if (response.getEvents().isEmpty()) {
                pingsAreAnswered = true;
            }
            // A ping's answer can overtake events, so only events move the revision.
            List<WatchEvent> events = response.getEvents().stream()
                    .filter(event -> event.getKeyValue().getModRevision() > revision)
                    .toList();
            if (!events.isEmpty()) {
                revision = events.get(events.size() - 1).getKeyValue().getModRevision();
                listener.accept(events);
            }
        } catch (RuntimeException | Error failure) {
            fail(failure);
        }
    }

    private void fail(Throwable cause) {
        ended.complete(Optional.of(cause));
        created.completeExceptionally(cause);
    }

    private boolean endsWithin(Duration time) throws InterruptedException {
        try {
            ended.get(time.toNanos(), NANOSECONDS);
        } catch (ExecutionException | TimeoutException notYet) {
            return false;
        }
        return true;
    }

    /** Blocks until the watch is closed, and meanwhile takes its {@linkplain #step steps}. */
    public void awaitClosed() throws InterruptedException {
        try {
            boolean over;
            do {
                over = endsWithin(nextCheck.remaining());
                step();
            } while (!over);
        } finally {
            close();
        }
    }

    /** The listener runs on jetcd's thread, so it must not block. */
    void onEnd(Runnable listener) {
        var unused = ended.thenRun(listener);
    }

    /**
     * Checks that etcd still answers on the watch, if that is due, and returns the time until it is due again.
     *
     * @throws EtcdFailure if the watch has broken or fallen silent
     */
    Duration step() {
        if (!ended.isDone() && nextCheck.hasPassed()) {
            try {
                check();
            } catch (EtcdFailure e) {
                fail(e);
            }
            nextCheck = Deadline.after(checkEvery);
        }
        Optional<Throwable> error = ended.getNow(Optional.empty());
        if (error.isPresent()) {
            close();
            throw etcd.failed(connection, error.get());
        }
        return nextCheck.remaining();
    }

    private void check() {
        checks++;
        quietChecks = answered.getAndSet(false) ? 0 : quietChecks + 1;
        // A change that the read finds may be on its way, so the watch has until the next check to show it.
        if (quietChecks > 0 && checks > 1 && !pingsAreAnswered && missedChanges.nothingChangedAfter(revision)) {
            quietChecks = 0;
        }
        if (quietChecks >= 2) {
            fail(new TimeoutException("the watch was silent for " + Text.duration(etcd.timeout())));
        } else if (pingsAreAnswered || checks <= MAX_UNANSWERED_PINGS) {
            ping();
        }
    }

    private void ping() {
        try {
            watcher.requestProgress();
        } catch (RuntimeException e) {
            fail(e);
        }
    }

    @Override
    public void close() {
        // Under the lock, so that the listener has returned.
        monitor.change(() -> ended.complete(Optional.empty()));
        watcher.close();
        stream.close();
    }
}
