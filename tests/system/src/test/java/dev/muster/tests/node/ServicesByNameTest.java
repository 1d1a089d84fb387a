package dev.muster.tests.node;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.View;
import dev.muster.discovery.Withdrawal;
import dev.muster.node.Message;
import dev.muster.node.Operation;
import dev.muster.node.runtime.Node;
import dev.muster.node.spi.Transport;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Calls by service name, at the limits of the hub and of an endpoint. */
class ServicesByNameTest extends NodeFixture {
    private static final Operation<String, String> WAIT = Operation.text("wait");

    /** Only makes its node's address long. */
    private record Ballast() implements Transport {
        @Override
        public String key() {
            return "ballast";
        }

        @Override
        public byte[] start(Receiver receiver) {
            return new byte[5000];
        }

        @Override
        public boolean canReach(byte[] entry) {
            return false;
        }

        @Override
        public Connection connect(byte[] entry, Consumer<IOException> onClosed) {
            throw new UnsupportedOperationException();
        }

        @Override
        public void shutdown() {}
    }

    private Node caller() {
        return closing(loopback().discover(client()).clock(nanos::get).start());
    }

    @Test
    void aNodeWhoseAddressIsTooLongForAnEndpointIsCalled() {
        startEmpty();
        Node provider =
                closing(loopback().transport(new Ballast()).join(client()).start());
        provider.handle(WORK, Message::body);
        provider.serve("s");
        assertThat(caller().service("s").call(WORK, "called")).isEqualTo("called");
    }

    @ParameterizedTest
    @ValueSource(strings = {"max_session_services", "max_follows"})
    void idleViewsMakeRoomForNewNamesAndOneWithAnOpenCallStays(String limit) throws Exception {
        set(limit, 4);
        startEmpty();
        Node provider = joined(client());
        CountDownLatch started = new CountDownLatch(1);
        CountDownLatch release = new CountDownLatch(1);
        provider.handle(WORK, Message::body);
        provider.handle(WAIT, request -> {
            started.countDown();
            release.await();
            return request.body();
        });
        var busy = provider.serve("busy");
        Node caller = caller();
        closing(release::countDown);
        Future<String> open = caller.service("busy").callAsync(WAIT, "finished");
        started.await();

        for (int i = 0; i < 8; i++) {
            provider.serve("s" + i);
            assertThat(caller.service("s" + i).call(WORK, "called")).isEqualTo("called");
        }

        assertThat(busy.withdraw(Duration.ofMillis(300)).outcome()).isEqualTo(Withdrawal.Outcome.TIMED_OUT);
        release.countDown();
        assertThat(open.get()).isEqualTo("finished");
    }

    @Test
    @Tag("long")
    void oneNodeCallsFiveThousandServicesAndThenLetsTheirViewsGo() {
        startEmpty();
        Node provider = joined(client());
        provider.handle(WORK, Message::body);
        IntStream.range(0, 50).forEach(i -> provider.serve("s" + i * 100));
        Node caller = caller();

        List<CompletableFuture<String>> calls = IntStream.range(0, 5000)
                .mapToObj(i -> caller.service("s" + i).callAsync(WORK, "called").exceptionally(Throwable::getMessage))
                .toList();

        // Only a View that has loaded can say that its service is empty.
        for (int i = 0; i < 5000; i++) {
            assertThat(calls.get(i).join()).endsWith(i % 100 == 0 ? "called" : "none is registered");
        }
        await().until(() -> {
            pass(Duration.ofMinutes(5));
            return caller.stats().views(View.Status.CURRENT) == 0;
        });
        assertThat(caller.service("s0").call(WORK, "again")).isEqualTo("again");
    }
}
