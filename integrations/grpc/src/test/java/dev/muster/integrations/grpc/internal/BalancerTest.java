package dev.muster.integrations.grpc.internal;

import static dev.muster.discovery.Withdrawal.Outcome.CONFIRMED;
import static dev.muster.discovery.Withdrawal.Outcome.TIMED_OUT;
import static dev.muster.integrations.grpc.internal.Fleet.await;
import static dev.muster.integrations.grpc.internal.Fleet.call;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Lease;
import dev.muster.discovery.View;
import dev.muster.discovery.Withdrawal;
import io.grpc.CallCredentials;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor.MethodType;
import io.grpc.Server;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class BalancerTest {
    private static final Duration BRIEFLY = Duration.ofMillis(100);
    private static final Duration PATIENTLY = Duration.ofSeconds(30);

    @AutoClose
    private final Fleet fleet = new Fleet();

    private Withdrawal.Outcome withdraw(Lease lease, Duration timeout) {
        return fleet.registry.withdraw(lease, timeout).outcome();
    }

    @Test
    @Tag("long")
    void callsAreSpreadByWeight() throws Exception {
        int light = fleet.list(fleet.endpoint().withWeight(1)).endpoint().port();
        int heavy = fleet.list(fleet.endpoint().withWeight(4)).endpoint().port();
        ManagedChannel channel = fleet.channel();
        await().until(() -> call(channel) == light);
        await().until(() -> call(channel) == heavy);

        // 200 are expected, and the bounds are over six standard deviations away.
        assertThat(IntStream.range(0, 1000).filter(i -> call(channel) == light).count())
                .isBetween(120L, 280L);
    }

    @Test
    void aUnaryCallHoldsUpTheWithdrawal() throws Exception {
        Lease lease = fleet.list(fleet.endpoint());
        Fleet.OpenCall open = fleet.openUnary(fleet.channel());
        assertThat(withdraw(lease, BRIEFLY)).isEqualTo(TIMED_OUT);
        assertThat(open.finish()).isEqualTo(lease.endpoint().port());
    }

    @Test
    void aCancelledCallDoesNot() throws Exception {
        Lease lease = fleet.list(fleet.endpoint());
        fleet.openUnary(fleet.channel()).result().cancel(true);
        assertThat(withdraw(lease, PATIENTLY)).isEqualTo(CONFIRMED);
    }

    @Test
    void anApplicationsOwnServiceConfigCanNameThePolicy() throws Exception {
        Lease lease = fleet.list(fleet.endpoint());
        ManagedChannel channel = fleet.channel(Fleet.builder(fleet.registry)
                .disableServiceConfigLookUp()
                .defaultServiceConfig(Map.of(
                        "loadBalancingConfig", List.of(Map.of("muster", Map.of())),
                        "methodConfig",
                                List.of(Map.of(
                                        "name",
                                        List.of(Map.of("service", "Ports", "method", "Now")),
                                        "maxResponseMessageBytes",
                                        1.0)))));
        assertThatThrownBy(() -> call(channel)).hasMessageContaining("RESOURCE_EXHAUSTED");
        fleet.openUnary(channel);
        assertThat(withdraw(lease, BRIEFLY)).isEqualTo(TIMED_OUT);
    }

    @Test
    void anEndpointThatIsNotConnectedGetsNoCall() throws Exception {
        try (ServerSocket silent = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            fleet.list(Endpoint.of("127.0.0.1", silent.getLocalPort()).withWeight(65_535));
            Lease old = fleet.list(fleet.endpoint().withWeight(1));
            ManagedChannel channel = fleet.channel();
            assertThat(call(channel)).isEqualTo(old.endpoint().port());

            assertThat(withdraw(old, PATIENTLY)).isEqualTo(CONFIRMED);
            Future<Integer> waiting = Fleet.begin(channel, Fleet.NOW);
            Lease next = fleet.list(fleet.endpoint());
            assertThat(waiting.get()).isEqualTo(next.endpoint().port());
        }
    }

    @Test
    @Tag("long")
    void aDeadEndpointIsNamedAndDialledAgain() throws Exception {
        Server server = fleet.server();
        int port = server.getPort();
        fleet.list(Endpoint.of("127.0.0.1", port));
        ManagedChannel channel = fleet.channel();
        assertThat(call(channel)).isEqualTo(port);

        server.shutdownNow().awaitTermination();
        await().untilAsserted(() ->
                assertThatThrownBy(() -> call(channel)).hasMessageContaining("no endpoint of ports can be reached"));
        fleet.unstarted(port).start();
        await().ignoreExceptions().until(() -> call(channel) == port);
    }

    @Test
    void aPickThatWasNeverSentIsClosedInTheEndButASentOneIsKept() throws Exception {
        AtomicLong now = new AtomicLong();
        CallPicks picks = new CallPicks(now::get);
        Lease early = fleet.list(Endpoint.of("127.0.0.1", 1));
        Lease dropped = fleet.list(Endpoint.of("127.0.0.1", 2));
        Lease sent = fleet.list(Endpoint.of("127.0.0.1", 3));
        try (View view = View.follow(fleet.registry, Fleet.SERVICE).awaitLoaded(PATIENTLY)) {
            picks.track(view.where(early.endpoint()::equals).pick(), MethodType.UNARY);
            picks.track(view.where(dropped.endpoint()::equals).pick(), MethodType.UNARY);
            picks.track(view.where(sent.endpoint()::equals).pick(), MethodType.UNARY)
                    .newClientStreamTracer(null, new Metadata())
                    .outboundHeaders();
            picks.sweep();
            assertThat(withdraw(early, BRIEFLY)).isEqualTo(TIMED_OUT);

            now.addAndGet(CallPicks.LONGEST_UNSENT.toNanos());
            picks.sweep();
            assertThat(withdraw(dropped, PATIENTLY)).isEqualTo(CONFIRMED);
            assertThat(withdraw(sent, BRIEFLY)).isEqualTo(TIMED_OUT);
        }
    }

    @Test
    @Tag("long")
    void aCallCancelledWhileItAwaitsCredentialsLeaksNoPick() throws Exception {
        Lease lease = fleet.list(fleet.endpoint());
        CountDownLatch picked = new CountDownLatch(1);
        CallCredentials never = new CallCredentials() {
            @Override
            public void applyRequestMetadata(RequestInfo request, Executor executor, MetadataApplier applier) {
                picked.countDown();
            }
        };
        ClientCall<Integer, Integer> call =
                fleet.channel().newCall(Fleet.NOW, CallOptions.DEFAULT.withCallCredentials(never));
        call.start(new ClientCall.Listener<>() {}, new Metadata());
        picked.await();
        call.cancel("no longer wanted", null);
        assertThat(withdraw(lease, PATIENTLY)).isEqualTo(CONFIRMED);
    }

    /** With no graceful shutdown to hide it, one call after the acknowledgement would fail. */
    @Test
    @Tag("long")
    void aServerMayBeKilledTheMomentItsWithdrawalIsConfirmed() throws Exception {
        Server server = fleet.server();
        Lease lease = fleet.list(Endpoint.of("127.0.0.1", server.getPort()));
        ManagedChannel channel = fleet.channel();
        AtomicBoolean done = new AtomicBoolean();
        AtomicInteger lastAnswer = new AtomicInteger();
        try (var threads = Executors.newCachedThreadPool()) {
            List<Future<Object>> callers = IntStream.range(0, 8)
                    .mapToObj(i -> threads.submit(() -> {
                        while (!done.get()) {
                            lastAnswer.set(call(channel));
                        }
                        return null;
                    }))
                    .toList();
            try {
                for (int round = 0; round < 100 && callers.stream().noneMatch(Future::isDone); round++) {
                    int port = server.getPort();
                    await().until(() ->
                            lastAnswer.get() == port || callers.stream().anyMatch(Future::isDone));
                    Server next = fleet.server();
                    Lease nextLease = fleet.list(Endpoint.of("127.0.0.1", next.getPort()));
                    assertThat(withdraw(lease, PATIENTLY)).isEqualTo(CONFIRMED);
                    server.shutdownNow();
                    server = next;
                    lease = nextLease;
                }
            } finally {
                done.set(true);
            }
            assertThat(callers).allSatisfy(caller -> assertThat(caller).succeedsWithin(PATIENTLY));
        }
    }
}
