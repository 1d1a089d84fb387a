package dev.muster.tests.backends;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Hold;
import dev.muster.discovery.Registry;
import dev.muster.discovery.View;
import dev.muster.tests.servers.ConsulAgents;
import dev.muster.tests.servers.EtcdCluster;
import dev.muster.tests.servers.FaultProxy;
import dev.muster.tests.servers.RedisServers;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Many Holds and Views need few threads on every backend, while it answers, while it is silent and as it returns. */
@Tag("long")
class ThreadCountTest extends BackendFixture {
    private static final int SERVICES = 500;

    /** These are enough to occupy every thread that a registry has for renewals. */
    private static final int HOLDS = 80;

    /** This is less than one thread for each View or service. */
    private static final int MAX_THREADS = 400;

    private FaultProxy proxy(int port) {
        return closing(new FaultProxy(port));
    }

    private static void awaitAll(List<View> views, Predicate<View> condition) {
        await().atMost(PATIENCE.multipliedBy(2)).until(() -> views.stream().allMatch(condition));
    }

    private void needsFewThreads(String uri, FaultProxy... proxies) {
        // The pool's idle threads count as used, or those of an earlier test would hide this one's.
        long before = Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> !thread.getName().startsWith("muster-"))
                .count();
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        threads.resetPeakThreadCount();
        Registry registry = Registry.open(uri);
        List<Hold> holds = new ArrayList<>();
        List<View> views = new ArrayList<>();
        for (int i = 0; i < SERVICES; i++) {
            views.add(closing(
                    View.builder(registry, "s" + i).onError(failure -> {}).follow()));
        }
        for (int i = 0; i < HOLDS; i++) {
            holds.add(closing(Hold.builder(registry, "s" + i, A)
                    .ttl(TTL)
                    .waitForRegistry()
                    .onError(failure -> {})
                    .start()));
        }
        List<View> ofHolds = views.subList(0, HOLDS);
        // It is closed before the Holds, which then do not wait for their withdrawals.
        closing(registry);
        awaitAll(views, view -> view.status() == View.Status.CURRENT);
        awaitAll(ofHolds, view -> view.endpoints().contains(A));

        List.of(proxies).forEach(proxy -> proxy.blackHole(true));
        holds.forEach(hold -> hold.update(A.withWeight(1)));
        awaitAll(views, view -> view.status() == View.Status.STALE);
        List.of(proxies).forEach(proxy -> proxy.blackHole(false));
        awaitAll(views, view -> view.status() == View.Status.CURRENT);
        awaitAll(ofHolds, view -> view.endpoints().contains(A.withWeight(1)));

        assertThat(threads.getPeakThreadCount() - before).isLessThan(MAX_THREADS);
    }

    @Test
    void onTheHub() {
        startEmpty();
        FaultProxy reads = proxy(open.number());
        FaultProxy writes = proxy(control.number());
        needsFewThreads("hub://127.0.0.1:" + reads.port() + "?control=" + writes.port(), reads, writes);
    }

    @Test
    void onEtcd() {
        FaultProxy proxy =
                proxy(closing(EtcdCluster.start(1)).members().getFirst().port());
        needsFewThreads("etcd://127.0.0.1:" + proxy.port(), proxy);
    }

    @Test
    void onRedis() {
        FaultProxy proxy =
                proxy(closing(RedisServers.standalone()).servers().getFirst().port());
        needsFewThreads("redis://127.0.0.1:" + proxy.port(), proxy);
    }

    @Test
    void onConsul() {
        FaultProxy proxy =
                proxy(closing(ConsulAgents.start(1)).agents().getFirst().port());
        needsFewThreads("consul://127.0.0.1:" + proxy.port() + "?wait=2s", proxy);
    }
}
