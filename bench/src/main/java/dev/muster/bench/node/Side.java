package dev.muster.bench.node;

import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** One process of one contender: {@code NAME} serves, and {@code NAME SERVER} is its client. */
public final class Side {
    static final String CALLS = "calls";
    static final String LARGE_CALLS = "large calls";
    static final String ROUND_TRIP = "round trip";
    static final String ONE_STREAM = "1 stream";
    static final String MANY_STREAMS = "1,000 streams";
    static final int SMALL_BYTES = 64;

    private static final Duration RUN = Duration.ofSeconds(2);
    private static final int MAX_SAMPLES = 1_000_000;

    private Side() {}

    public static void main(String[] args) throws Exception {
        Contender contender = Contender.named(args[0]);
        if (args.length == 1) {
            Pairs.serveAt(contender.serve());
        } else {
            Contender.Client client = contender.connect(args[1]);
            Pairs.answer(work -> switch (work) {
                case CALLS -> callsPerSecond(client, SMALL_BYTES, 256);
                case LARGE_CALLS -> callsPerSecond(client, 64 << 10, 16);
                case ROUND_TRIP -> medianMicros(client::call);
                case ONE_STREAM -> itemsPerSecond(client, 1);
                case MANY_STREAMS -> itemsPerSecond(client, 1000);
                default -> throw new IllegalArgumentException(work);
            });
        }
    }

    private static double itemsPerSecond(Contender.Client client, int streams) throws Exception {
        long start = System.nanoTime();
        byte[] request = Items.request(RUN);
        long items = 0;
        for (Future<Long> stream :
                Stream.generate(() -> client.stream(request)).limit(streams).toList()) {
            items += stream.get(1, TimeUnit.MINUTES);
        }
        return items * 1e9 / (System.nanoTime() - start);
    }

    static byte[] payload(int length) {
        return payload(length, 0);
    }

    private static byte[] payload(int length, int seed) {
        byte[] bytes = new byte[length];
        new Random(seed).nextBytes(bytes);
        return bytes;
    }

    private static double callsPerSecond(Contender.Client client, int bytes, int inFlight) throws Exception {
        long start = System.nanoTime();
        List<Chain> chains = IntStream.range(0, inFlight)
                .mapToObj(i -> new Chain(client, payload(bytes, i), start + RUN.toNanos()))
                .toList();
        chains.forEach(Chain::next);
        long calls = 0;
        for (Chain chain : chains) {
            calls += chain.answered.get(1, TimeUnit.MINUTES);
        }
        return calls * 1e9 / (System.nanoTime() - start);
    }

    /** Keeps one call in flight until its time is up, and checks each reply. */
    private static final class Chain {
        private final CompletableFuture<Long> answered = new CompletableFuture<>();
        private final Contender.Client client;
        private final byte[] request;
        private final long endNanos;
        private long count;

        Chain(Contender.Client client, byte[] request, long endNanos) {
            this.client = client;
            this.request = request;
            this.endNanos = endNanos;
        }

        void next() {
            client.callAsync(request, this::replied, answered::completeExceptionally);
        }

        private void replied(byte[] reply) {
            count++;
            if (!Arrays.equals(reply, request)) {
                answered.completeExceptionally(new IllegalStateException("a wrong reply"));
            } else if (System.nanoTime() - endNanos < 0) {
                next();
            } else {
                answered.complete(count);
            }
        }
    }

    static double medianMicros(UnaryOperator<byte[]> echo) {
        byte[] request = payload(SMALL_BYTES);
        long[] samples = new long[MAX_SAMPLES];
        long end = System.nanoTime() + RUN.toNanos();
        int count = 0;
        for (long start = System.nanoTime(); start - end < 0 && count < MAX_SAMPLES; start = System.nanoTime()) {
            byte[] reply = echo.apply(request);
            samples[count++] = System.nanoTime() - start;
            if (!Arrays.equals(reply, request)) {
                throw new IllegalStateException("a wrong reply");
            }
        }
        Arrays.sort(samples, 0, count);
        return samples[count / 2] / 1e3;
    }
}
