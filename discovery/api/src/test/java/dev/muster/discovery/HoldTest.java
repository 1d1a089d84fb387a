package dev.muster.discovery;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class HoldTest {
    private static final Endpoint A = Endpoint.parse("10.0.0.1:1");

    private final AtomicLong nanos = new AtomicLong();
    private final MemoryRegistry registry = MemoryRegistry.withClock(nanos::get);
    private final Plain registrar = new Plain();
    private final List<Throwable> errors = new CopyOnWriteArrayList<>();

    /** A backend that cannot confirm a withdrawal, and can be taken down. */
    private final class Plain implements Registrar {
        final AtomicInteger renewals = new AtomicInteger();
        volatile boolean down;
        volatile CompletableFuture<Boolean> answer = CompletableFuture.completedFuture(true);
        Supplier<Subscription> subscribe = () -> () -> {};

        private Registrar up() {
            answer.join();
            if (down) {
                throw new RegistryException("it is down");
            }
            return registry;
        }

        @Override
        public Lease register(String service, Endpoint endpoint, Duration ttl) {
            return up().register(service, endpoint, ttl);
        }

        @Override
        public Optional<Lease> registerIfAbsent(String service, Endpoint endpoint, Duration ttl) {
            return up().registerIfAbsent(service, endpoint, ttl);
        }

        @Override
        public void renew(Lease lease) {
            up().renew(lease);
            renewals.incrementAndGet();
        }

        @Override
        public void deregister(Lease lease) {
            up().deregister(lease);
        }

        @Override
        public Subscription onRestart(Runnable listener) {
            return subscribe.get();
        }
    }

    private Hold.Builder builder() {
        return Hold.builder(registrar, "s", A)
                .clock(nanos::get)
                .onError(errors::add)
                .withdrawalDelay(Duration.ZERO);
    }

    /** Moves the clock a tenth of a second at a time until the condition holds. */
    private void runUntil(Callable<Boolean> condition) {
        await().pollInterval(Duration.ofMillis(2)).until(() -> {
            nanos.addAndGet(MILLISECONDS.toNanos(100));
            return condition.call();
        });
    }

    @Test
    void theFirstRegistrationsFailureIsThrown() {
        AtomicInteger unsubscribed = new AtomicInteger();
        registrar.subscribe = () -> unsubscribed::incrementAndGet;
        registrar.down = true;
        assertThatThrownBy(builder()::start).hasMessage("it is down");
        assertThat(unsubscribed).hasValue(1);
    }

    @Test
    void aStartThatCannotSubscribeToRestartsListsNothing() {
        registrar.subscribe = () -> {
            throw new RegistryException("no listeners");
        };
        assertThatThrownBy(builder()::start).hasMessage("no listeners");
        assertThat(registry.services()).isEmpty();
    }

    @Test
    void aMockThatGivesNoSubscriptionIsWithdrawnFromLikeAnyOther() {
        registrar.subscribe = () -> null;
        List<Hold.Status> statuses = new CopyOnWriteArrayList<>();
        builder().onStatus(statuses::add).start().close();
        assertThat(statuses).containsExactly(Hold.Status.LISTED, Hold.Status.CLOSED);
        assertThat(registry.services()).isEmpty();
    }

    @Test
    @Tag("long")
    void aCallThatIgnoresInterruptionLeavesTheHoldLostUntilItIsAnswered() {
        try (Hold hold = builder().ttl(Duration.ofSeconds(1)).start()) {
            registrar.answer = new CompletableFuture<>();
            runUntil(() -> hold.status() == Hold.Status.LOST);
            registrar.answer.complete(true);
            runUntil(() -> hold.status() == Hold.Status.LISTED);
        }
    }

    @Test
    void renewsAtAThirdOfTheTtl() {
        try (Hold hold = builder().start()) {
            nanos.addAndGet(MILLISECONDS.toNanos(3332));
            await().during(Duration.ofMillis(100)).until(() -> registrar.renewals.get() == 0);
            nanos.addAndGet(MILLISECONDS.toNanos(1));
            await().until(() -> registrar.renewals.get() == 1);
        }
    }

    @Test
    void ridesOutAnOutageLongerThanItsLease() {
        List<Hold.Status> statuses = new CopyOnWriteArrayList<>();
        try (Hold hold = builder().onStatus(statuses::add).start()) {
            registrar.down = true;
            runUntil(() -> hold.status() == Hold.Status.LOST);
            assertThat(registry.services()).isEmpty();
            registrar.down = false;
            runUntil(() -> hold.status() == Hold.Status.LISTED);
        }
        assertThat(statuses)
                .containsExactly(Hold.Status.LISTED, Hold.Status.LOST, Hold.Status.LISTED, Hold.Status.CLOSED);
        assertThat(errors).first().extracting(Throwable::getMessage).isEqualTo("it is down");
    }

    @Test
    void aBackendThatCannotConfirmIsGivenTheDelay() {
        Hold hold = builder().withdrawalDelay(Duration.ofMillis(300)).start();
        long start = System.nanoTime();
        assertThat(hold.withdraw().outcome()).isEqualTo(Withdrawal.Outcome.UNCONFIRMED);
        assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThanOrEqualTo(Duration.ofMillis(300));
        assertThat(registry.services()).isEmpty();
        assertThat(hold.withdraw().outcome()).isEqualTo(Withdrawal.Outcome.UNCONFIRMED);
        assertThatThrownBy(() -> hold.update(A)).isInstanceOf(IllegalStateException.class);
    }

    @Test
    void closingWhileTheRegistryIsDownSaysSo() {
        Hold hold = builder().withdrawalTimeout(Duration.ofMillis(200)).start();
        registrar.down = true;
        assertThat(hold.withdraw().outcome()).isEqualTo(Withdrawal.Outcome.UNKNOWN);
        assertThat(errors).hasSize(1);
    }

    @Test
    void closingAfterTheRegistryDoesNotWaitForIt() {
        Hold hold = builder().withdrawalTimeout(Duration.ofDays(1)).start();
        registry.close();

        assertThat(hold.withdraw().outcome()).isEqualTo(Withdrawal.Outcome.UNKNOWN);
        assertThat(errors).singleElement().extracting(Throwable::getMessage).isEqualTo("the registry is closed");
    }

    @Test
    void anUpdateKeepsItsId() {
        try (Hold hold = builder().start()) {
            assertThatThrownBy(() -> hold.update(A.withId("other"))).isInstanceOf(MalformedException.class);
            hold.update(A.withWeight(1));
            await().until(() -> registry.resolve("s").endpoints().equals(List.of(A.withWeight(1))));
        }
    }

    @Test
    void anInterruptedCloseStillWithdraws() {
        Hold hold = builder().start();
        Thread.currentThread().interrupt();
        hold.close();
        assertThat(Thread.interrupted()).isTrue();
        await().until(() -> registry.services().isEmpty());
    }

    @Test
    void oneThatWasNeverReadyHasNobodyToWaitFor() {
        Hold hold = builder().readyWhen(() -> false).start();
        assertThat(hold.status()).isEqualTo(Hold.Status.NOT_READY);
        assertThat(registry.services()).isEmpty();
        assertThat(hold.withdraw().outcome()).isEqualTo(Withdrawal.Outcome.CONFIRMED);
    }
}
