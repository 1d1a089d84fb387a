package dev.muster.node.testkit;

import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Registry;
import dev.muster.node.Dispatch;
import dev.muster.node.Message;
import dev.muster.node.Operation;
import dev.muster.node.StreamReader;
import dev.muster.node.Target;
import dev.muster.node.runtime.Node;
import dev.muster.node.runtime.ShutdownPolicy;
import dev.muster.node.runtime.ShutdownReport;
import dev.muster.node.spi.Transport;
import java.io.File;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

/** The part of {@link TransportContract} that uses nodes as an application does. */
abstract class FleetCases {
    static final Operation<String, String> WORK = Operation.text("work");
    private static final Duration PATIENCE = Duration.ofMinutes(1);
    private static final int LANE_CAPACITY = 16;

    final Deque<AutoCloseable> resources = new ArrayDeque<>();

    protected abstract Transport create(Duration teardownGrace) throws Exception;

    @AfterEach
    final void closeEverything() throws Exception {
        while (!resources.isEmpty()) {
            resources.pop().close();
        }
    }

    private Node.Builder builder() throws Exception {
        return Node.builder().transport(create(Duration.ofSeconds(1)));
    }

    private Node start(Node.Builder builder) {
        Node node = builder.start();
        resources.push(node);
        return node;
    }

    final Node node() throws Exception {
        return start(builder());
    }

    static <T> Future<T> async(Callable<T> task) {
        FutureTask<T> result = new FutureTask<>(task);
        Thread.startVirtualThread(result);
        return result;
    }

    @Test
    final void aStreamAndALargeReplyOutliveTheShutdownOfTheirSender() throws Exception {
        Node server = node();
        Operation<String, String> count = Operation.text("count");
        CountDownLatch leaving = new CountDownLatch(1);
        server.handle(WORK, request -> leaving.await(1, TimeUnit.MINUTES) ? request.body() : "late");
        server.handleStream(
                count, (request, replies) -> IntStream.range(0, 50_000).forEach(i -> replies.send(String.valueOf(i))));
        Target target = node().peer(server.peerInfo()).withTimeout(PATIENCE);
        String large = "0123456789".repeat(2_000_000);
        Future<String> reply = target.callAsync(WORK, large);
        StreamReader<String> stream = target.stream(count, "");

        Future<ShutdownReport> shutdown = async(() -> server.shutdown(ShutdownPolicy.timeout(PATIENCE)));
        leaving.countDown();
        AtomicInteger next = new AtomicInteger();
        stream.forEach(item -> assertThat(item).isEqualTo(String.valueOf(next.getAndIncrement())));
        assertThat(next).hasValue(50_000);
        assertThat(reply.get().equals(large)).isTrue();
        assertThat(shutdown.get().cutStreams()).isZero();
    }

    @Test
    final void aRollingRestartFailsAndRepeatsNoCall() throws Exception {
        Registry registry = Registry.open("memory:");
        resources.push(registry);
        AtomicInteger ran = new AtomicInteger();
        Callable<Node> deploy = () -> {
            Node provider = start(builder().join(registry));
            provider.handle(WORK, request -> String.valueOf(ran.incrementAndGet()));
            provider.serve("s");
            return provider;
        };
        Deque<Node> providers = new ArrayDeque<>(List.of(deploy.call(), deploy.call()));
        Target service = start(builder().discover(registry)).service("s");
        AtomicBoolean done = new AtomicBoolean();
        Callable<Integer> caller = () -> {
            int calls = 0;
            for (; !done.get() && calls < 10_000_000; calls++) {
                service.call(WORK, "");
            }
            return calls;
        };
        List<Future<Integer>> callers =
                Stream.generate(() -> async(caller)).limit(8).toList();

        for (int round = 0; round < 6; round++) {
            providers.add(deploy.call());
            await().atMost(PATIENCE)
                    .pollDelay(Duration.ZERO)
                    .until(() -> providers.getLast().stats().requestsHandled() > 20);
            assertThat(providers.remove().shutdown(ShutdownPolicy.standard()).toString())
                    .contains("refused 0, abandoned 0; left s, confirmed");
        }
        done.set(true);
        int answered = 0;
        for (Future<Integer> calls : callers) {
            answered += calls.get();
        }
        assertThat(ran).hasValue(answered);
    }

    private static Dispatch dispatch(String mode) {
        Dispatch dispatch = switch (mode) {
            case "virtualThread" -> Dispatch.virtualThread();
            case "inline" -> Dispatch.inline();
            case "orderedBySender" -> Dispatch.orderedBySender();
            case "orderedGlobally" -> Dispatch.orderedGlobally();
            case "duringDrain" -> Dispatch.orderedBySender().duringDrain();
            default -> throw new IllegalArgumentException(mode);
        };
        return dispatch.withLaneCapacity(LANE_CAPACITY);
    }

    @TestFactory
    final Stream<DynamicTest> eachSendToANodeThatStopsRunsOnceOrFailsForItsSender() {
        return Stream.of("virtualThread", "inline", "orderedBySender", "orderedGlobally", "duringDrain")
                .map(mode -> DynamicTest.dynamicTest(mode, () -> {
                    SendFlood flood = new SendFlood();
                    Node server = node();
                    server.handle(WORK, dispatch(mode), flood::handle);
                    Future<?> sending = flood.start(node().peer(server.peerInfo()));

                    ShutdownReport report = server.shutdown(ShutdownPolicy.timeout(PATIENCE));
                    flood.stop(sending);

                    assertThat(flood.lost()).isZero();
                    assertThat(report.lostSends()).isZero();
                    assertThat(report.silentPeers()).isEmpty();
                }));
    }

    @Test
    final void aRollingRestartFailsLosesAndRepeatsNoSend() throws Exception {
        Registry registry = Registry.open("memory:");
        resources.push(registry);
        SendFlood flood = new SendFlood();
        List<Node> providers = new ArrayList<>();
        for (int i = 0; i < 3; i++) {
            Node provider = start(builder().join(registry));
            provider.handle(WORK, dispatch("orderedBySender"), flood::handle);
            provider.serve("s");
            providers.add(provider);
        }
        Future<?> sending = flood.start(start(builder().discover(registry)).service("s"));

        for (Node provider : providers.subList(0, 2)) {
            assertThat(provider.shutdown(ShutdownPolicy.timeout(PATIENCE)).toString())
                    .contains("refused 0, abandoned 0; left s, confirmed");
        }
        flood.stop(sending);
        providers.getLast().close();

        assertThat(flood.lost()).isZero();
        assertThat(flood.failed()).isZero();
    }

    @Test
    final void theSendsThatASpentDeadlineCostsAreCounted() throws Exception {
        SendFlood flood = new SendFlood();
        Node server = node();
        CountDownLatch release = new CountDownLatch(1);
        resources.push(release::countDown);
        server.handle(WORK, dispatch("orderedBySender"), request -> {
            flood.handle(request);
            return release.await(1, TimeUnit.MINUTES) ? "" : "late";
        });
        flood.stop(flood.startWithoutWaiting(node().peer(server.peerInfo())));
        await().atMost(PATIENCE).pollDelay(Duration.ZERO).until(() -> server.inFlight() > LANE_CAPACITY);

        ShutdownReport report = server.shutdown(ShutdownPolicy.timeout(Duration.ofMillis(100)));

        // Where a refusal can overtake the receipt for its send, the sender is told and the send is counted too.
        assertThat(report.lostSends()).isPositive().isBetween(flood.lost(), flood.lost() + flood.failed());
        assertThat(report.toString()).contains("sends lost " + report.lostSends());
    }

    @Test
    final void aSenderThatStopsWaitsUntilItsSendsHaveBeenRead() throws Exception {
        SendFlood flood = new SendFlood();
        Node server = node();
        server.handle(WORK, dispatch("orderedBySender"), flood::handle);
        Node sender = node();
        flood.stop(flood.start(sender.peer(server.peerInfo())));

        sender.close();
        server.close();

        assertThat(flood.lost()).isZero();
    }

    @Test
    @Tag("long")
    final void aHundredStartsAndStopsLeaveNoThreadOrFileBehind() throws Exception {
        Node lasting = node();
        lasting.handle(WORK, Message::body);
        startCallAndStop(lasting, 5);
        long before = threadsAndFiles();
        startCallAndStop(lasting, 100);
        // The JVM's own threads come and go, but a leak would be a hundred or more.
        await().atMost(PATIENCE)
                .untilAsserted(() -> assertThat(threadsAndFiles()).isLessThan(before + 20));
    }

    private void startCallAndStop(Node server, int times) throws Exception {
        for (int i = 0; i < times; i++) {
            try (Node node = builder().start()) {
                assertThat(node.peer(server.peerInfo()).call(WORK, "once")).isEqualTo("once");
            }
        }
    }

    /** Files are counted where the system lists them. */
    private static long threadsAndFiles() {
        return (long) Thread.getAllStackTraces().size()
                + requireNonNullElse(new File("/dev/fd").list(), new String[0]).length;
    }
}
