package dev.muster.discovery;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.TaskQueue;
import dev.muster.discovery.internal.concurrent.Tasks;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.net.URL;
import java.net.URLClassLoader;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Holds and Views share a few threads, and none of them can take those from the others. */
class ThreadsTest {
    private static final Duration LONG = Duration.ofMinutes(1);

    private final MemoryRegistry registry = MemoryRegistry.withoutExpiry();
    private final List<AutoCloseable> opened = new ArrayList<>();
    private final CountDownLatch over = new CountDownLatch(1);

    /** A registrar whose renewals or registrations can be made to hang. */
    private final class Hanging implements Registrar {
        final Set<Lease> renewed = ConcurrentHashMap.newKeySet();
        final AtomicInteger renewalsBegun = new AtomicInteger();
        volatile boolean renewalsHang;
        volatile boolean registrationsHang;

        @Override
        public Lease register(String service, Endpoint endpoint, Duration ttl) {
            hangIf(registrationsHang);
            return registry.register(service, endpoint, ttl);
        }

        @Override
        public Optional<Lease> registerIfAbsent(String service, Endpoint endpoint, Duration ttl) {
            return registry.registerIfAbsent(service, endpoint, ttl);
        }

        @Override
        public void renew(Lease lease) {
            boolean hang = renewalsHang;
            renewalsBegun.incrementAndGet();
            hangIf(hang);
            renewed.add(lease);
        }

        @Override
        public void deregister(Lease lease) {
            registry.deregister(lease);
        }
    }

    private void hangIf(boolean hang) {
        try {
            if (hang) {
                over.await();
            }
        } catch (InterruptedException e) {
            throw Tasks.interrupted(e);
        }
    }

    @AfterEach
    void close() throws Exception {
        over.countDown();
        for (AutoCloseable each : opened) {
            each.close();
        }
    }

    private static ConditionFactory soon() {
        return await().pollInterval(Duration.ofMillis(10)).atMost(LONG);
    }

    private List<Hold> hold(Registrar registrar, int count, UnaryOperator<Hold.Builder> settings) {
        int first = opened.size();
        List<Hold> holds = IntStream.range(first, first + count)
                .mapToObj(i -> Hold.builder(registrar, "s" + i % 1000, Endpoint.of("192.0.2.1", 1 + i))
                        .withdrawalDelay(Duration.ZERO)
                        .onError(failure -> {}))
                .map(builder -> settings.apply(builder).start())
                .toList();
        opened.addAll(holds);
        return holds;
    }

    @Test
    @Tag("long")
    void tenThousandHoldsAndAThousandViewsNeedFewThreadsEvenWhileTheRegistryHangs() throws Exception {
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        int before = threads.getThreadCount();
        threads.resetPeakThreadCount();
        Hanging registrar = new Hanging();
        Duration ttl = Duration.ofSeconds(3);
        List<Hold> holds = new ArrayList<>(hold(registrar, 9000, hold -> hold.ttl(ttl)));
        holds.addAll(hold(registrar, 1000, hold -> hold.ttl(ttl).readyWhen(() -> true)));
        for (int i = 0; i < 1000; i++) {
            opened.add(View.follow(registry, "s" + i).awaitLoaded(LONG));
        }
        soon().until(() -> registrar.renewed.size() == holds.size());

        registrar.renewalsHang = true;
        soon().until(() -> holds.stream().allMatch(hold -> hold.status() == Hold.Status.LOST));
        registrar.renewalsHang = false;
        soon().until(() -> holds.stream().allMatch(hold -> hold.status() == Hold.Status.LISTED));

        assertThat(threads.getPeakThreadCount() - before).isLessThan(300);
    }

    @Test
    void renewalsWaitNeitherForRegistrationsNorForAnotherRegistry() {
        Hanging hung = new Hanging();
        hung.renewalsHang = true;
        hold(hung, 100, hold -> hold).forEach(hold -> hold.update(hold.endpoint()));
        Hanging busy = new Hanging();
        Hold listed = hold(busy, 1, hold -> hold.ttl(Duration.ofDays(1))).get(0);
        busy.registrationsHang = true;
        hold(busy, 100, Hold.Builder::waitForRegistry);

        listed.update(listed.endpoint());

        soon().until(() -> busy.renewed.size() == 1);
    }

    @Test
    void aRenewalDoesNotWaitForHoldsWhoseLeasesHaveLapsed() {
        AtomicLong nanos = new AtomicLong();
        Hanging registrar = new Hanging();
        Duration ttl = Duration.ofDays(1);
        Hold healthy = hold(registrar, 1, hold -> hold.ttl(ttl)).get(0);
        hold(registrar, 100, hold -> hold.ttl(ttl).clock(nanos::get));
        registrar.renewalsHang = true;
        nanos.set(ttl.toNanos());
        soon().until(() -> registrar.renewalsBegun.get() >= 32);
        registrar.renewalsHang = false;

        healthy.update(healthy.endpoint());

        soon().until(() -> !registrar.renewed.isEmpty());
        assertThat(registrar.renewed).extracting(Lease::endpoint).containsExactly(healthy.endpoint());
    }

    @Test
    void aReadinessCheckIsNotTimedWhileItWaitsForAThread() {
        TaskQueue queue = new TaskQueue("test", 1);
        Duration period = Duration.ofMillis(200);
        Readiness readiness = new Readiness(() -> true, period, MonotonicClock.system(), queue, failure -> {});
        soon().until(readiness::checkNow);
        queue.execute(() -> hangIf(true));

        Deadline wellPastTheTimeout = Deadline.after(period.multipliedBy(2));
        soon().until(() -> {
            readiness.step(() -> {});
            return wellPastTheTimeout.hasPassed();
        });

        assertThat(readiness.isReady()).isTrue();
    }

    @Test
    void callbacksAndChecksHaveTheClassLoaderOfTheThreadThatStartedTheirHoldOrView() throws Exception {
        ClassLoader applications = new URLClassLoader(new URL[0]);
        Map<String, ClassLoader> seen = new ConcurrentHashMap<>();
        Thread starter = new Thread(() -> {
            hold(
                    registry,
                    1,
                    hold -> hold.waitForRegistry()
                            .readyWhen(() -> note(seen, "check"))
                            .onStatus(status -> note(seen, "status")));
            opened.add(View.builder(registry, "s")
                    .onChange(view -> note(seen, "change"))
                    .follow());
        });
        starter.setContextClassLoader(applications);
        starter.start();
        starter.join();

        soon().until(() -> seen.size() == 3);
        assertThat(seen.values()).containsOnly(applications);
    }

    private static boolean note(Map<String, ClassLoader> seen, String caller) {
        seen.put(caller, Thread.currentThread().getContextClassLoader());
        return true;
    }

    @Test
    void callbacksThatBlockHoldUpNoOtherHoldOrView() throws Exception {
        AtomicInteger blocked = new AtomicInteger();
        Runnable block = () -> {
            blocked.incrementAndGet();
            hangIf(true);
        };
        hold(registry, 20, hold -> hold.waitForRegistry().onStatus(status -> block.run()));
        for (int i = 0; i < 20; i++) {
            opened.add(View.builder(registry, "s").onChange(view -> block.run()).follow());
        }
        soon().until(() -> blocked.get() == 40);

        Hold hold = hold(registry, 1, Hold.Builder::waitForRegistry).get(0);
        try (View view = View.follow(registry, hold.service())) {
            soon().until(() -> view.endpoints().contains(hold.endpoint()));
            assertThat(hold.withdraw().outcome()).isEqualTo(Withdrawal.Outcome.CONFIRMED);
        }
    }

    @Test
    void aPooledThreadKeepsNothingOfTheThreadThatStartedIt() throws Exception {
        ThreadLocal<String> local = new InheritableThreadLocal<>();
        Set<Object> seen = ConcurrentHashMap.newKeySet();
        Semaphore started = new Semaphore(0);
        int tasks = Thread.activeCount() + 1;
        Thread starter = new Thread(() -> {
            local.set("the application's");
            for (int i = 0; i < tasks; i++) {
                Tasks.start("test", () -> {
                    seen.add(Thread.currentThread().getContextClassLoader());
                    seen.add(String.valueOf(local.get()));
                    started.release();
                    hangIf(true);
                });
            }
        });
        starter.setContextClassLoader(new URLClassLoader(new URL[0]));
        starter.start();
        started.acquire(tasks);

        assertThat(seen).containsOnly(Tasks.class.getClassLoader(), "null");
    }
}
