package dev.muster.tests.torture.member;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Hold;
import dev.muster.discovery.RegistryException;
import dev.muster.hub.client.HubClient;
import dev.muster.tests.torture.history.Kind;
import dev.muster.tests.torture.history.Services;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;

/** Lists and withdraws a provider's endpoints in {@link Services#CHURN} over and over, while it is told to work. */
final class Churn implements AutoCloseable {
    /**
     * The longest life of each endpoint that is listed at one time. Short lives give many withdrawals. Long ones begin
     * before a caller is cut off and end after its session's grace.
     */
    private static final List<Integer> LIVES_MILLIS = List.of(700, 1500, 9000, 11_000, 12_000, 14_000, 18_000);

    /** Longer than any pick is held. */
    private static final Duration WITHDRAWAL_TIMEOUT = Duration.ofSeconds(3);

    private static final int RETRY_DELAY_MILLIS = 1000;

    private final String name;
    private final String hubUri;
    private final Endpoint address;
    private final Console console;
    private final AtomicInteger listings = new AtomicInteger();
    private final AtomicInteger running = new AtomicInteger();
    private final ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();
    private CountDownLatch stopped = new CountDownLatch(0);

    Churn(String name, String hubUri, Endpoint address, Console console) {
        this.name = name;
        this.hubUri = hubUri;
        this.address = address;
        this.console = console;
    }

    /** Does nothing if it has started already, or is closed. */
    synchronized void start() {
        if (stopped.getCount() > 0 || threads.isShutdown()) {
            return;
        }
        CountDownLatch until = new CountDownLatch(1);
        stopped = until;
        running.incrementAndGet();
        threads.execute(() -> run(until));
    }

    /** Has every endpoint withdrawn, and does not wait for that. */
    synchronized void stop() {
        stopped.countDown();
    }

    boolean isBusy() {
        return running.get() > 0;
    }

    /** Stops for good, and waits for the withdrawals. */
    @Override
    public void close() {
        synchronized (this) {
            stop();
            threads.shutdown();
        }
        threads.close();
    }

    /** The client is its own, so that no pooled connection is left to count as a leak. */
    private void run(CountDownLatch until) {
        String prefix = name + "-" + listings.incrementAndGet();
        try (HubClient hub = HubClient.builder(hubUri).name(name).connect();
                ExecutorService endpoints = Executors.newVirtualThreadPerTaskExecutor()) {
            LIVES_MILLIS.forEach(life -> endpoints.execute(() -> repeat(hub, prefix + "-" + life, life, until)));
        } finally {
            running.decrementAndGet();
        }
    }

    private void repeat(HubClient hub, String firstId, int longestLifeMillis, CountDownLatch until) {
        Random random = new Random(firstId.hashCode());
        String id = firstId;
        try {
            while (until.getCount() > 0) {
                String label = name + "-" + listings.incrementAndGet();
                // Half of the listings take the id of the one before, as a server that restarts does.
                id = random.nextBoolean() ? id : label;
                console.tell(Kind.LISTING, "label", label);
                try (Hold hold = list(hub, id, label)) {
                    var unused = until.await(random.nextInt(longestLifeMillis / 2, longestLifeMillis), MILLISECONDS);
                    ProviderProgram.withdraw(hold, console);
                } catch (RegistryException hubIsAway) {
                    var unused = until.await(RETRY_DELAY_MILLIS, MILLISECONDS);
                }
            }
        } catch (InterruptedException e) {
            throw new IllegalStateException("nothing interrupts this thread", e);
        }
    }

    private Hold list(HubClient hub, String id, String label) {
        return Hold.builder(hub, Services.CHURN, address.withId(id).withMetadata(Services.LABEL, label))
                .ttl(ProviderProgram.TTL)
                .withdrawalTimeout(WITHDRAWAL_TIMEOUT)
                .withdrawalDelay(Duration.ZERO)
                .start();
    }
}
