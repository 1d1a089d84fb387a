package dev.muster.examples.grpc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.ClientCalls;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;

/** Calls "greeter" from four threads, with no retry, until Enter. Prints each answer and failure the first time. */
public final class Caller {
    private static final int THREADS = 4;
    private static final Duration PAUSE_AFTER_FAILURE = Duration.ofMillis(100);

    private final ManagedChannel channel = ManagedChannelBuilder.forTarget("muster:///greeter")
            .usePlaintext()
            .disableRetry()
            .build();
    private final Set<String> printed = ConcurrentHashMap.newKeySet();
    private final LongAdder answered = new LongAdder();
    private final LongAdder failed = new LongAdder();
    private volatile boolean stopping;

    private Caller() {}

    public static void main(String[] args) throws IOException, InterruptedException {
        new Caller().run();
    }

    private void run() throws IOException, InterruptedException {
        ExecutorService threads = Executors.newFixedThreadPool(THREADS);
        for (int i = 0; i < THREADS; i++) {
            threads.execute(this::keepCalling);
        }
        try {
            new BufferedReader(new InputStreamReader(System.in, UTF_8)).readLine();
        } finally {
            stopping = true;
            threads.shutdown();
        }
        threads.awaitTermination(1, MINUTES);
        channel.shutdown();
        System.out.println(answered + " answered, " + failed + " failed");
    }

    private void keepCalling() {
        while (!stopping) {
            try {
                CallOptions options = CallOptions.DEFAULT.withDeadlineAfter(30, SECONDS);
                printOnce(ClientCalls.blockingUnaryCall(channel, Greeter.GREET, options, "world"));
                answered.increment();
            } catch (StatusRuntimeException e) {
                printOnce("failed: " + e.getMessage());
                failed.increment();
                LockSupport.parkNanos(PAUSE_AFTER_FAILURE.toNanos());
            }
        }
    }

    private void printOnce(String line) {
        if (printed.add(line)) {
            System.out.println(line);
        }
    }
}
