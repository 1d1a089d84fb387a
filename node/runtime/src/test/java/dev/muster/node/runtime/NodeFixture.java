package dev.muster.node.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.muster.node.CallException;
import dev.muster.node.CallException.Outcome;
import dev.muster.node.Message;
import dev.muster.node.Operation;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;

/** Nodes on loopback that are shut down when the test ends. */
abstract class NodeFixture {
    static final Operation<String, String> WORK = Operation.text("work");
    static final Duration MOMENT = Duration.ofMillis(300);

    static {
        Awaitility.setDefaultTimeout(Duration.ofSeconds(30));
        Awaitility.setDefaultPollInterval(Duration.ofMillis(10));
    }

    final CountDownLatch release = new CountDownLatch(1);
    final AtomicInteger started = new AtomicInteger();
    private final List<Node> nodes = new ArrayList<>();

    static Node.Builder loopback() {
        return Node.builder().tcp("127.0.0.1", 0);
    }

    Node start(Node.Builder builder) {
        nodes.add(builder.start());
        return nodes.getLast();
    }

    Node node() {
        return start(loopback());
    }

    /** A handler that waits for {@link #release}. */
    String blocked(Message<String> request) throws InterruptedException {
        started.incrementAndGet();
        release.await();
        return request.body();
    }

    static CallException failure(Outcome expected, Future<?> call) {
        CallException failure = (CallException)
                catchThrowableOfType(ExecutionException.class, call::get).getCause();
        assertThat(failure.outcome()).as(failure.getMessage()).isEqualTo(expected);
        return failure;
    }

    static <T> Future<T> async(Callable<T> task) {
        FutureTask<T> result = new FutureTask<>(task);
        Thread.startVirtualThread(result);
        return result;
    }

    @AfterEach
    void closeNodes() {
        release.countDown();
        nodes.forEach(Node::close);
    }
}
