package dev.muster.node.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.MemoryRegistry;
import dev.muster.discovery.MonotonicClock;
import dev.muster.discovery.Registry;
import dev.muster.discovery.Withdrawal;
import dev.muster.node.Dispatch;
import dev.muster.node.Operation;
import dev.muster.node.Target;
import dev.muster.node.spi.Frame;
import dev.muster.node.spi.Membership;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The shutdown of a node whose withdrawal names a caller. */
class FrozenCallerTest extends NodeFixture {
    private static final String NAME = "pid 1";

    /** More than the silence that a named caller is allowed, and less than any other's. */
    private static final Duration PAUSE = Duration.ofSeconds(2);

    private final AtomicLong nanos = new AtomicLong();
    private final Registry memory = MemoryRegistry.withoutExpiry();
    private final CountDownLatch withdrawn = new CountDownLatch(1);

    /** As a hub whose clients all have one name, and whose withdrawals give up on that name when the test says so. */
    private Registry hub() {
        return (Registry) Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {Registry.class, Membership.class},
                (proxy, method, arguments) -> switch (method.getName()) {
                    case "callerName" -> Optional.of(NAME);
                    case "memberships" -> proxy;
                    case "join", "leave" -> null;
                    case "withdraw" -> {
                        withdrawn.await();
                        yield Withdrawal.timedOut(List.of(NAME + " at 127.0.0.1"));
                    }
                    default -> method.invoke(memory, arguments);
                });
    }

    private Node provider(MonotonicClock clock) {
        Node provider = start(loopback().join(hub()).clock(clock));
        provider.handle(Operation.text("fill"), request -> "x".repeat(Integer.parseInt(request.body())));
        provider.handle(WORK, Dispatch.orderedBySender().withLaneCapacity(1), this::blocked);
        provider.serve("s");
        return provider;
    }

    private static String hello(String caller) {
        return "\"goodbye\":true,\"sends\":true,\"caller\":\"" + caller + "\"";
    }

    @Test
    void ofTwoCallersThatPauseAlikeOnlyTheOneThatWasNotNamedIsWaitedFor() throws Exception {
        Node provider = provider(nanos::get);
        try (RawPeer named = new RawPeer(provider);
                RawPeer other = new RawPeer(provider)) {
            named.greet(hello(NAME));
            other.greet(hello("pid 2"));
            Future<ShutdownReport> shutdown = async(() -> provider.shutdown(ShutdownPolicy.waitForever()));
            named.nextTo("_ping");
            other.nextTo("_ping");
            withdrawn.countDown();
            Frame notice = other.nextTo("_drain");
            nanos.addAndGet(PAUSE.toNanos());
            await().during(MOMENT).until(() -> !shutdown.isDone());

            other.answer(notice, "true");
            other.call("_ping", "");
            Frame goodbye = other.nextTo("_goodbye");
            await().during(MOMENT).until(() -> !shutdown.isDone());
            other.answer(goodbye, "");

            assertThat(shutdown.get().silentPeers()).containsExactly(named.id.workerId());
            assertThat(shutdown.get().toString()).contains("named by a withdrawal [" + named.id.workerId() + "]");
        }
    }

    @Test
    void aNamedCallerThatStillAnswersLosesNothingHoweverLongItsSendsTake() throws Exception {
        Node provider = provider(MonotonicClock.system());
        Target slow = start(loopback().discover(hub())).peer(provider.peerInfo());
        IntStream.range(0, 100).forEach(i -> slow.send(WORK, "x".repeat(500)));
        withdrawn.countDown();
        Future<ShutdownReport> shutdown = async(() -> provider.shutdown(ShutdownPolicy.standard()));
        await().during(PAUSE).until(() -> !shutdown.isDone());

        release.countDown();

        assertThat(shutdown.get().silentPeers()).isEmpty();
        assertThat(started).hasValue(100);
    }

    @Test
    void aFrozenCallersStagedReplyIsDroppedAndALaterOneThatFitsInTheSocketIsStillSent() throws Exception {
        Node provider = provider(nanos::get);
        try (RawPeer frozen = new RawPeer(provider)) {
            frozen.greet(hello(NAME));
            frozen.call("fill", "1000000");
            frozen.send(2, "work", "small".getBytes(UTF_8));
            await().until(() -> started.get() == 1);
            Future<ShutdownReport> shutdown = async(() -> provider.shutdown(ShutdownPolicy.waitForever()));
            frozen.nextTo("_ping");
            nanos.addAndGet(PAUSE.toNanos());
            withdrawn.countDown();

            await().until(() -> provider.inFlight() == 1);
            release.countDown();

            assertThat(frozen.next(frame -> frame.type() == Frame.Type.RESPONSE).payload())
                    .asString(UTF_8)
                    .isEqualTo("small");
            assertThat(shutdown.get().silentPeers()).containsExactly(frozen.id.workerId());
        }
    }

    @Test
    void aFrozenCallersRepliesBeyondTheSocketDoNotSpendTheBudget() throws Exception {
        Node provider = provider(MonotonicClock.system());
        try (RawPeer frozen = new RawPeer(provider)) {
            frozen.greet(hello(NAME));
            frozen.stopReading();
            IntStream.range(0, 100).forEach(i -> frozen.send(2, "fill", "200000".getBytes(UTF_8)));
            frozen.send(0, "work", new byte[0]);
            release.countDown();
            await().until(() -> started.get() == 1);
            withdrawn.countDown();

            ShutdownReport report = provider.shutdown(ShutdownPolicy.standard());

            assertThat(report.abandoned()).isEmpty();
            assertThat(report.silentPeers()).containsExactly(frozen.id.workerId());
            frozen.closeInbound();
        }
    }
}
