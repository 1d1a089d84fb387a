package dev.muster.node.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.MemoryRegistry;
import dev.muster.discovery.Registry;
import dev.muster.discovery.View;
import dev.muster.discovery.Withdrawal;
import dev.muster.node.Message;
import dev.muster.node.Operation;
import dev.muster.node.Target;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class IdleViewsTest extends NodeFixture {
    private static final Operation<String, String> ECHO = Operation.text("echo");

    private final AtomicLong nanos = new AtomicLong();
    private final Registry registry = MemoryRegistry.withoutExpiry();
    private final Node caller = start(loopback().discover(registry).clock(nanos::get));
    private final Node provider = start(loopback().join(registry));

    private void passTimeUntilViews(int count) {
        await().until(() -> {
            nanos.addAndGet(Duration.ofMinutes(5).toNanos());
            return caller.stats().views(View.Status.CURRENT) == count;
        });
    }

    @Test
    void idleViewsAreClosedAndATargetThatWasKeptFollowsAgain() {
        provider.handle(ECHO, Message::body);
        provider.serve("s", 100, Map.of("zone", "a"));
        Target kept = caller.service("s", all -> all.where("zone", "a"));
        kept.call(ECHO, "");
        IntStream.range(1, 5000).forEach(i -> caller.service("s" + i));
        await().until(() -> caller.stats().views(View.Status.CURRENT) == 5000);

        passTimeUntilViews(0);

        assertThat(kept.call(ECHO, "again")).isEqualTo("again");
        assertThat(caller.stats().views(View.Status.CURRENT)).isOne();
    }

    @Test
    void aViewWithAnOpenCallStaysSoThatAWithdrawalWaitsForIt() throws Exception {
        provider.handle(WORK, this::blocked);
        var hold = provider.serve("busy");
        Future<String> call =
                caller.service("busy").withTimeout(Duration.ofDays(3650)).callAsync(WORK, "finished");
        caller.service("idle");
        await().until(() -> started.get() == 1 && caller.stats().views(View.Status.CURRENT) == 2);

        passTimeUntilViews(1);

        assertThat(hold.withdraw(MOMENT).outcome()).isEqualTo(Withdrawal.Outcome.TIMED_OUT);
        release.countDown();
        assertThat(call.get()).isEqualTo("finished");
    }
}
