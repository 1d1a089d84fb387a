package dev.muster.node.runtime;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import dev.muster.node.CallException;
import dev.muster.node.CallException.Outcome;
import dev.muster.node.Dispatch;
import dev.muster.node.Message;
import dev.muster.node.Operation;
import dev.muster.node.Target;
import dev.muster.node.WorkerId;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class FlowControlTest extends NodeFixture {
    @Test
    void orderedLanesKeepEachSendersOrderAndRunSendersSideBySide() {
        Node server = node();
        Map<WorkerId, List<Integer>> seen = new ConcurrentHashMap<>();
        CyclicBarrier bothRunning = new CyclicBarrier(2);
        server.handle(WORK, Dispatch.orderedBySender().withLaneCapacity(8), request -> {
            if (request.body().equals("0")) {
                bothRunning.await(30, SECONDS);
            }
            seen.computeIfAbsent(request.sender(), sender -> Collections.synchronizedList(new ArrayList<>()))
                    .add(Integer.valueOf(request.body()));
            return null;
        });
        List<Integer> numbers = IntStream.range(0, 20_000).boxed().toList();
        for (Target target : List.of(node().peer(server.peerInfo()), node().peer(server.peerInfo()))) {
            assertThat(numbers.stream().map(number -> target.sendAsync(WORK, number.toString())))
                    .noneMatch(CompletableFuture::isCompletedExceptionally);
        }
        await().until(() -> seen.values().stream().mapToInt(List::size).sum() == 40_000);
        assertThat(seen.values()).containsExactly(numbers, numbers);
    }

    @Test
    void aLaneThatHasPausedItsSenderCanStillCallIt() {
        Node server = node();
        Node sender = node();
        sender.handle(WORK, Message::body);
        server.handle(WORK, Dispatch.orderedBySender().withLaneCapacity(1), request -> {
            server.peer(request.sender()).call(WORK, "");
            return String.valueOf(started.incrementAndGet());
        });
        IntStream.range(0, 200).forEach(i -> sender.peer(server.peerInfo()).send(WORK, ""));
        await().atMost(Duration.ofSeconds(25)).until(() -> started.get() == 200);
    }

    @Test
    void aGlobalLaneRunsOneAtATimeAndRefusesACallWhenFull() throws Exception {
        Node server = node();
        server.handle(WORK, Dispatch.orderedGlobally().withLaneCapacity(1), this::blocked);
        Future<String> running = node().peer(server.peerInfo()).callAsync(WORK, "running");
        await().until(() -> started.get() == 1);
        Target other = node().peer(server.peerInfo());
        Future<String> queued = other.callAsync(WORK, "queued");
        assertThat(failure(Outcome.NOT_RUN, other.callAsync(WORK, "refused"))).hasMessageContaining("lane is full");
        assertThat(started).hasValue(1);
        release.countDown();
        assertThat(List.of(running.get(), queued.get())).containsExactly("running", "queued");
    }

    @Test
    void aNodeAtItsLimitRefusesCallsButStillServesExemptHandlers() throws Exception {
        Node server = start(loopback().maxInFlight(2, 1 << 20));
        server.handle(WORK, this::blocked);
        server.handle(Operation.text("ping"), Dispatch.inline().duringDrain(), Message::body);
        Target target = node().peer(server.peerInfo());
        target.call(Operation.text("ping"), "");
        await().until(() -> server.inFlight() == 0);
        List<Future<String>> admitted = List.of(target.callAsync(WORK, ""), target.callAsync(WORK, ""));
        assertThat(failure(Outcome.NOT_RUN, target.callAsync(WORK, ""))).hasMessageContaining("maxInFlight");
        assertThat(target.call(Operation.text("ping"), "up")).isEqualTo("up");
        assertThat(admitted).noneMatch(Future::isDone);
    }

    @Test
    void aSlowReceiverFillsOnlyItsSendersBoundedQueueAndLosesNothing() throws Exception {
        Node server = node();
        server.handle(WORK, Dispatch.orderedGlobally().withLaneCapacity(1), this::blocked);
        Target target = start(loopback().maxQueuedBytes(1 << 20)).peer(server.peerInfo());
        String large = "x".repeat(200_000);
        AtomicInteger accepted = new AtomicInteger();
        await().during(MOMENT).until(() -> {
            boolean refused = target.sendAsync(WORK, large).isCompletedExceptionally();
            accepted.addAndGet(refused ? 0 : 1);
            return refused;
        });
        assertThat(accepted).hasValueLessThan(200);
        assertThat(server.inFlight()).isLessThan(10);
        assertThat(catchThrowableOfType(
                        CallException.class,
                        () -> target.withTimeout(Duration.ofMillis(50)).send(WORK, large)))
                .hasMessageContaining("maxQueuedBytes");

        Future<?> waitsForRoom = async(Executors.callable(() -> target.send(WORK, large)));
        await().during(MOMENT).until(() -> !waitsForRoom.isDone());
        release.countDown();
        waitsForRoom.get();
        await().until(() -> started.get() == accepted.get() + 1);
    }
}
