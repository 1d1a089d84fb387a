package dev.muster.discovery.redis.internal;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.Monitor;
import dev.muster.discovery.internal.concurrent.Tasks;
import dev.muster.discovery.internal.net.ServerAddress;
import io.lettuce.core.RedisConnectionException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Connects to whichever of several addresses answers first. Each is tried once those before it have failed or have had a head
 * start, so one that is silent costs little.
 */
final class AddressRace<C> {
    private static final Duration HEAD_START = Duration.ofMillis(250);

    private final Monitor monitor = new Monitor();

    private final List<Throwable> failures = new ArrayList<>();
    private @Nullable Winner<C> winner;
    private int started;
    private boolean over;

    record Winner<C>(ServerAddress address, C connection) {}

    private AddressRace() {}

    /**
     * @param addresses at least one
     * @param connect blocks for a bounded time
     * @param close is given each connection that comes too late
     * @throws RedisConnectionException if all fail. A refusal is its cause if there was one, since that says the most.
     */
    static <C> Winner<C> run(List<ServerAddress> addresses, Function<ServerAddress, C> connect, Consumer<C> close) {
        return new AddressRace<C>().race(addresses, connect, close);
    }

    private Winner<C> race(List<ServerAddress> addresses, Function<ServerAddress, C> connect, Consumer<C> close) {
        try (var held = monitor.enter()) {
            try {
                while (winner == null && started < addresses.size()) {
                    ServerAddress address = addresses.get(started++);
                    Tasks.start("muster-redis-connect", () -> attempt(address, connect, close));
                    monitor.await(Deadline.after(HEAD_START), this::isSettled);
                }
                monitor.await(Deadline.after(Deadline.FOREVER), this::isSettled);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                failures.add(0, e);
            }
            over = true;
            if (winner != null) {
                return winner;
            }
            throw new RedisConnectionException(
                    "no address answers",
                    failures.stream().filter(Failures::isRefusal).findFirst().orElse(failures.get(0)));
        }
    }

    private boolean isSettled() {
        return winner != null || failures.size() == started;
    }

    private void attempt(ServerAddress address, Function<ServerAddress, C> connect, Consumer<C> close) {
        C connection;
        try {
            connection = connect.apply(address);
        } catch (Throwable failure) {
            monitor.change(() -> failures.add(failure));
            return;
        }
        try (var held = monitor.enter()) {
            if (winner == null && !over) {
                winner = new Winner<>(address, connection);
                monitor.signal();
                return;
            }
        }
        close.accept(connection);
    }
}
