package dev.muster.hub.server.internal.http;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.Monitor;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.server.internal.config.Setting;
import dev.muster.hub.server.internal.config.Settings;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/** The requests that are being answered on virtual threads, so that a shutdown can wait for them and then cut them off. */
final class BlockingCalls {
    private final Map<Thread, Consumer<Reply>> running = new ConcurrentHashMap<>();
    private final Monitor finished = new Monitor();
    private final Settings settings;
    private volatile boolean draining;

    BlockingCalls(Settings settings) {
        this.settings = settings;
    }

    /**
     * {@code respond} is called exactly once. The handler runs to its end even if the client has gone. Each route has the
     * limit to itself, so that a crowd on one, such as of withdrawals, keeps no heartbeat out.
     */
    void start(Route route, Route.Handler handler, Call call, Consumer<Reply> respond) {
        if (route.underWay.incrementAndGet() > settings.number(Setting.MAX_REQUESTS)) {
            route.underWay.decrementAndGet();
            respond.accept(Reply.error(settings.limitReached(
                    ErrorCode.UNAVAILABLE, Setting.MAX_REQUESTS, "too many requests are under way on this route")));
            return;
        }
        Thread thread = Thread.ofVirtual().name("muster-hub-request").unstarted(() -> {
            Reply reply;
            try {
                reply = route.answers().time(handler, call);
            } catch (Throwable failure) {
                reply = Reply.error(failure);
            } finally {
                route.underWay.decrementAndGet();
            }
            answer(Thread.currentThread(), reply);
        });
        running.put(thread, respond);
        thread.start();
    }

    private void answer(Thread thread, Reply reply) {
        Consumer<Reply> respond = running.remove(thread);
        if (respond != null) {
            respond.accept(reply);
        }
        if (draining) {
            finished.signal();
        }
    }

    /** Waits for the calls in flight, then answers the rest with 503 and interrupts them. */
    void drain(Duration timeout) throws InterruptedException {
        draining = true;
        finished.await(Deadline.after(timeout), running::isEmpty);
        for (Thread thread : running.keySet()) {
            answer(
                    thread,
                    Reply.error(new HubException(ErrorCode.UNAVAILABLE, "the hub stopped before it could answer")));
            thread.interrupt();
        }
    }
}
