package dev.muster.hub.client.internal.http;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.internal.net.ServerAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class SharedLimiterTest {
    private static final ServerAddress HUB = ServerAddress.byName(Endpoint.parse("127.0.0.1:1"));

    private final AtomicLong nanos = new AtomicLong();
    private final SharedLimiter limiter = new SharedLimiter(nanos::get);
    private final Semaphore answers = new Semaphore(0);
    private final List<Integer> started = new CopyOnWriteArrayList<>();
    private final Map<Integer, Future<Integer>> requests = new HashMap<>();
    private final List<Thread> threads = new ArrayList<>();

    @BeforeEach
    void takeEveryTurn() {
        IntStream.range(0, SharedLimiter.MAX_IN_FLIGHT).forEach(this::request);
        await().until(() -> started.size() == SharedLimiter.MAX_IN_FLIGHT);
        started.clear();
    }

    @AfterEach
    void answerAll() {
        answers.release(threads.size());
    }

    private void request(int number) {
        FutureTask<Integer> request = new FutureTask<>(() -> limiter.pass(HUB, SharedLimiter.Lane.STREAMS, () -> {
            started.add(number);
            answers.acquireUninterruptibly();
            return number;
        }));
        Thread thread = new Thread(request);
        threads.add(thread);
        thread.start();
        await().pollInterval(Duration.ofMillis(1))
                .until(() -> started.contains(number) || thread.getState() == Thread.State.TIMED_WAITING);
        requests.put(number, request);
    }

    @Test
    void requestsWaitInOrderForAsLongAsEarlierOnesEnd() {
        List<Integer> waiting = List.of(100, 101, 102, 103);
        waiting.forEach(this::request);
        for (int turns = 1; turns <= waiting.size(); turns++) {
            nanos.addAndGet(SECONDS.toNanos(1));
            answers.release();
            List<Integer> expected = waiting.subList(0, turns);
            await().until(() -> started.equals(expected));
        }
    }

    @Test
    void aRequestThatIsBehindAHungHubFailsUnsent() {
        request(100);
        nanos.addAndGet(SECONDS.toNanos(2));

        assertThatThrownBy(requests.get(100)::get)
                .cause()
                .hasMessage("the hub at 127.0.0.1:1 has yet to answer 32 earlier requests on this HTTP client")
                .isInstanceOfSatisfying(
                        NoAnswerException.class,
                        failure -> assertThat(NoAnswerException.mayHaveArrived(failure))
                                .isFalse());
        assertThat(started).isEmpty();
    }

    @Test
    void aRequestThatGivesUpTakesNoTurnWithIt() {
        request(100);
        threads.get(threads.size() - 1).interrupt();
        assertThatThrownBy(requests.get(100)::get).hasMessageContaining("interrupted");

        request(101);
        answers.release();
        await().until(() -> started.equals(List.of(101)));
    }

    @Test
    void otherHubsAndOtherLanesDoNotWait() {
        ServerAddress other = ServerAddress.byName(Endpoint.parse("127.0.0.1:2"));
        assertThat(limiter.pass(other, SharedLimiter.Lane.STREAMS, () -> "sent"))
                .isEqualTo("sent");
        assertThat(limiter.pass(HUB, SharedLimiter.Lane.RENEWALS, () -> "sent")).isEqualTo("sent");
    }
}
