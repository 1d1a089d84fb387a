package dev.muster.integrations.spring.internal;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Pick;
import dev.muster.discovery.Selection;
import dev.muster.discovery.internal.concurrent.Monitor;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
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
    private final Endpoint endpoint;
    private final Selection selection;
    private final Monitor monitor = new Monitor();
    private @Nullable Pick pick;
    private Disposable timer = Disposables.disposed();
    private int timerNumber;
    private int requests;
    private boolean abandoned;

    private SharedPick(FollowedService service, Endpoint endpoint, Selection selection) {
        this.service = service;
        this.endpoint = endpoint;
        this.selection = selection;
    }

    /** Empty if the endpoint, which is all that {@code selection} matches, has left. */
    static Optional<SharedPick> of(FollowedService service, Endpoint endpoint, Selection selection) {
        SharedPick shared = new SharedPick(service, endpoint, selection);
        return shared.holdFor(UNUSED_FOR) ? Optional.of(shared) : Optional.empty();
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

    void reportUnreachable() {
        service.sideline(endpoint);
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
                pick = service.open(selection);
            }
            if (pick != null) {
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
