package dev.muster.discovery.redis.internal;

import dev.muster.discovery.internal.concurrent.Backoff;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.Monitor;
import dev.muster.discovery.internal.concurrent.Tasks;
import dev.muster.discovery.internal.text.Text;
import io.lettuce.core.pubsub.RedisPubSubAdapter;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Wakes a service's watch when a change is published. Pub/sub loses messages, so only speed depends on them. */
final class ChangeHints {
    private static final Logger LOG = LoggerFactory.getLogger(ChangeHints.class);
    private static final Duration PING_EVERY = Duration.ofSeconds(2);

    private final Redis redis;
    private final Monitor monitor = new Monitor();
    private final Map<String, Set<Runnable>> listeners = new ConcurrentHashMap<>();
    private final Backoff backoff = new Backoff();
    private boolean started;
    private boolean changed;
    private boolean closed;

    ChangeHints(Redis redis) {
        this.redis = redis;
    }

    /** The listener runs at a hint, and when the subscription begins, since a change may have come before that. */
    void listen(String channel, Runnable listener) {
        monitor.change(() -> {
            listeners
                    .computeIfAbsent(channel, absent -> new CopyOnWriteArraySet<>())
                    .add(listener);
            changed = true;
            if (!started) {
                started = true;
                Tasks.start("muster-redis-hints", this::run);
            }
        });
    }

    void ignore(String channel, Runnable listener) {
        monitor.change(() -> {
            Set<Runnable> those = listeners.get(channel);
            if (those != null && those.remove(listener) && those.isEmpty()) {
                listeners.remove(channel);
                changed = true;
            }
        });
    }

    private void hint(String channel) {
        listeners.getOrDefault(channel, Set.of()).forEach(Runnable::run);
    }

    private void run() {
        boolean warned = false;
        try {
            for (Duration delay = Duration.ZERO; !monitor.await(Deadline.after(delay), () -> closed); ) {
                int session = redis.sessionNumber();
                try (StatefulRedisPubSubConnection<String, String> connection =
                        redis.topology().connectForHints()) {
                    stayCurrent(connection, session);
                    delay = Duration.ZERO;
                } catch (RuntimeException e) {
                    boolean forbidden = Failures.isRefusal(e) && !Failures.isWrongPassword(e);
                    delay = forbidden ? Duration.ofMinutes(1) : backoff.next(PING_EVERY);
                    if (!warned && Text.describe(e).startsWith("NOPERM")) {
                        warned = true;
                        LOG.warn("Changes will show only at each poll: {}", Text.describe(e));
                    }
                    LOG.debug("The connection for hints failed", Failures.cause(e));
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Returns when closed, or when commands have gone to a new connection, whose server this one may not be on. */
    private void stayCurrent(StatefulRedisPubSubConnection<String, String> connection, int session)
            throws InterruptedException {
        connection.setTimeout(redis.timeout());
        connection.addListener(new RedisPubSubAdapter<>() {
            @Override
            public void message(String channel, String message) {
                hint(channel);
            }
        });
        Set<String> subscribed = Set.of();
        do {
            Set<String> before = subscribed;
            Set<String> wanted = Set.copyOf(listeners.keySet());
            String[] added =
                    wanted.stream().filter(channel -> !before.contains(channel)).toArray(String[]::new);
            String[] dropped =
                    before.stream().filter(channel -> !wanted.contains(channel)).toArray(String[]::new);
            if (added.length > 0) {
                connection.sync().subscribe(added);
                Stream.of(added).forEach(this::hint);
            }
            if (dropped.length > 0) {
                connection.sync().unsubscribe(dropped);
            }
            subscribed = wanted;
            connection.sync().ping();
            backoff.reset();
        } while (awaitTurn() && (redis.topology().isSharded() || redis.sessionNumber() == session));
    }

    private boolean awaitTurn() throws InterruptedException {
        try (var held = monitor.enter()) {
            monitor.await(Deadline.after(PING_EVERY), () -> changed || closed);
            changed = false;
            return !closed;
        }
    }

    void close() {
        monitor.change(() -> closed = true);
    }
}
