package dev.muster.integrations.spring.internal;

import dev.muster.discovery.Pick;
import dev.muster.discovery.Selection;
import dev.muster.discovery.internal.concurrent.Monitor;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.scheduler.Schedulers;

/**
 * The pick behind one answer of a load balancer, shared by the requests that use that answer. It opens with the answer, so
 * that no withdrawal is confirmed between choosing and sending, and closes when the last request ends. Spring does not say
 * when an answer goes unused or a body unread, so a timer closes it in those cases. Thread-safe.
 */
final class SharedPick implements Disposable {
    private static final Duration UNUSED_FOR = Duration.ofSeconds(2);

    private final FollowedService service;
    private final Supplier<Selection> sameEndpoint;
    private final Monitor monitor = new Monitor();
    private @Nullable Pick pick;
    private volatile Pick latest;
    private Disposable timer = Disposables.disposed();
    private int timerNumber;
    private int requests;
    private boolean abandoned;

    private SharedPick(FollowedService service, Pick pick, Supplier<Selection> sameEndpoint) {
        this.service = service;
        this.pick = pick;
        this.latest = pick;
        this.sameEndpoint = sameEndpoint;
    }

    /** {@code sameEndpoint} picks it again, for a request that comes after the pick has closed. */
    static SharedPick of(FollowedService service, Pick pick, Supplier<Selection> sameEndpoint) {
        SharedPick shared = new SharedPick(service, pick, sameEndpoint);
        shared.holdUntilUsed();
        return shared;
    }

    /** Starts the wait for the first request afresh. False if the pick has closed and the endpoint has left. */
    boolean holdUntilUsed() {
        return holdFor(UNUSED_FOR);
    }

    /** Counts a request in. A retry on the same instance opens the pick again, if the endpoint is still listed. */
    void begin() {
        try (var held = monitor.enter()) {
            if (!abandoned && requests++ == 0) {
                holdFor(service.maxPickTime());
            }
        }
    }

    void end() {
        try (var held = monitor.enter()) {
            if (requests > 0 && --requests == 0) {
                release();
            }
        }
    }

    void report(Consumer<Pick> failure) {
        failure.accept(latest);
    }

    /** Ends every request, begun or not. */
    @Override
    public void dispose() {
        try (var held = monitor.enter()) {
            abandoned = true;
            release();
        }
    }

    private boolean holdFor(Duration limit) {
        try (var held = monitor.enter()) {
            if (pick == null) {
                pick = service.open(sameEndpoint.get(), null);
            }
            if (pick != null) {
                latest = pick;
                timer.dispose();
                int number = ++timerNumber;
                timer = Schedulers.parallel().schedule(() -> expire(number), limit.toMillis(), TimeUnit.MILLISECONDS);
            }
            return pick != null;
        }
    }

    /** A timer that fired just as it was replaced must not end the request that replaced it. */
    private void expire(int number) {
        try (var held = monitor.enter()) {
            if (number == timerNumber) {
                release();
            }
        }
    }

    /** The caller holds the lock. */
    private void release() {
        Pick open = pick;
        pick = null;
        if (open != null) {
            service.close(open);
        }
        timer.dispose();
    }
}
