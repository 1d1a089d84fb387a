package dev.muster.integrations.spring.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.BalancingPolicy;
import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Hold;
import dev.muster.discovery.Lease;
import dev.muster.discovery.Registry;
import dev.muster.discovery.View;
import dev.muster.discovery.Watcher;
import dev.muster.discovery.Withdrawal;
import dev.muster.tests.servers.Ports;
import java.lang.management.ManagementFactory;
import java.lang.management.MonitorInfo;
import java.lang.management.ThreadInfo;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.cloud.client.ServiceInstance;
import org.springframework.cloud.client.loadbalancer.DefaultResponse;
import reactor.core.publisher.Mono;

class FollowedServicesTest {
    private static final Duration MINUTE = Duration.ofMinutes(1);

    @AutoClose
    final Registry registry = Registry.open("memory:");

    private static MusterProperties.Following oneService(Duration loadTimeout, Duration maxPickTime) {
        return new MusterProperties.Following(
                loadTimeout, MINUTE, maxPickTime, 1, BalancingPolicy.RANDOM, null, MINUTE);
    }

    private static SharedPick choose(FollowedServices services, String service) {
        Instance listed = (Instance) services.instances(service).join().getFirst();
        return Instance.pickOf(listed.withPick().orElseThrow()).orElseThrow();
    }

    @Test
    void atTheLimitAnIdleServiceMakesRoomAndABusyOneDoesNot() {
        registry.register("a", Endpoint.of("127.0.0.1", 1), MINUTE);
        try (FollowedServices services = new FollowedServices(registry, oneService(MINUTE, MINUTE))) {
            SharedPick busy = choose(services, "a");
            busy.begin();
            View first = services.views().getFirst();
            assertThatThrownBy(() -> services.instances("b").join())
                    .hasMessageContaining("muster.discovery.max-services");
            busy.end();
            assertThat(services.instances("b").join()).isEmpty();
            assertThat(services.views()).extracting(View::service).containsOnly("b");
            assertThat(first.status()).isEqualTo(View.Status.CLOSED);
        }
    }

    @Test
    void noPickOrViewIsClosedInsideAMonitorWhichOnJdk21WouldPinAVirtualThread() {
        Lease lease = registry.register("a", Endpoint.of("127.0.0.1", 1), MINUTE);
        Thread requests = Thread.currentThread();
        Map<String, List<MonitorInfo>> monitorsHeld = new HashMap<>();
        Function<Watcher, Object> spied = watcher -> Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {Watcher.class}, (proxy, method, arguments) -> {
                    if (Thread.currentThread().equals(requests)) {
                        ThreadInfo info = ManagementFactory.getThreadMXBean()
                                .getThreadInfo(new long[] {requests.threadId()}, true, false)[0];
                        monitorsHeld.put(method.getName(), List.of(info.getLockedMonitors()));
                    }
                    return method.invoke(watcher, arguments);
                });
        Registry spy = (Registry) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {Registry.class}, (proxy, method, arguments) -> {
                    Object result = method.invoke(registry, arguments);
                    return result instanceof Watcher watcher ? spied.apply(watcher) : result;
                });

        try (FollowedServices services = new FollowedServices(spy, oneService(MINUTE, MINUTE))) {
            SharedPick choice = choose(services, "a");
            choice.begin();
            registry.deregister(lease);
            await().until(() -> services.views().getFirst().endpoints().isEmpty());
            choice.end();
        }

        assertThat(monitorsHeld).isEqualTo(Map.of("release", List.of(), "close", List.of()));
    }

    @Test
    void aRequestThatNeverEndsLetsGoAtTheLimit() {
        var settings = oneService(MINUTE, Duration.ofMillis(50));
        try (FollowedServices services = new FollowedServices(registry, settings);
                Hold hold = Hold.of(registry, "a", Endpoint.of("127.0.0.1", 1))) {
            choose(services, "a").begin();
            assertThat(hold.withdraw().outcome()).isEqualTo(Withdrawal.Outcome.CONFIRMED);
        }
    }

    @Test
    void aRequestIsTrackedThroughAWrapperOfItsInstance() {
        try (FollowedServices services = new FollowedServices(registry, oneService(MINUTE, MINUTE));
                Hold hold = Hold.of(registry, "a", Endpoint.of("127.0.0.1", 1))) {
            Instance chosen = ((Instance) services.instances("a").join().getFirst())
                    .withPick()
                    .orElseThrow();
            ServiceInstance wrapper = (ServiceInstance) Proxy.newProxyInstance(
                    getClass().getClassLoader(),
                    new Class<?>[] {ServiceInstance.class},
                    (proxy, method, arguments) -> method.invoke(chosen, arguments));
            assertThat(Instance.pickOf(wrapper)).isPresent().isEqualTo(Instance.pickOf(chosen));
            Instance.pickOf(chosen).orElseThrow().dispose();
        }
    }

    @Test
    void anEndpointThatLeftSinceItWasListedIsNotChosen() {
        try (FollowedServices services = new FollowedServices(registry, oneService(MINUTE, MINUTE));
                Hold leaving = Hold.of(registry, "a", Endpoint.of("127.0.0.1", 1));
                Hold staying = Hold.of(registry, "a", Endpoint.of("127.0.0.1", 2))) {
            var late = services.instances("a").join().iterator();
            leaving.withdraw();
            var balancer = new PickingLoadBalancer(request -> Mono.just(new DefaultResponse(late.next())));
            ServiceInstance chosen = balancer.choose().block().getServer();
            Instance.pickOf(chosen).orElseThrow().dispose();
            assertThat(chosen.getPort()).isEqualTo(2);
        }
    }

    @Test
    void requestsThatWaitedForTheFirstLoadDoNotWaitForEachOther() {
        CompletableFuture<Boolean> answer = new CompletableFuture<>();
        CompletableFuture<Boolean> over = new CompletableFuture<>();
        AtomicInteger resumed = new AtomicInteger();
        Registry slow = (Registry) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {Registry.class}, (proxy, watch, arguments) -> {
                    if (watch.getName().equals("watch")) {
                        answer.join();
                    }
                    return watch.invoke(registry, arguments);
                });
        try (FollowedServices services = new FollowedServices(slow, oneService(MINUTE, MINUTE))) {
            for (int i = 0; i < 3; i++) {
                var unused = services.instances("a").thenRun(() -> {
                    resumed.incrementAndGet();
                    over.join();
                });
            }
            answer.complete(true);
            await().until(() -> resumed.get() == 3);
        } finally {
            over.complete(true);
        }
    }

    @Test
    void theWaitForARegistryThatIsDownEnds() {
        try (Registry down = Registry.open("hub://127.0.0.1:" + Ports.free());
                FollowedServices services = new FollowedServices(down, oneService(Duration.ofMillis(50), MINUTE))) {
            assertThat(services.instances("a").join()).isEmpty();
            assertThat(services.instances("a")).isDone();
            assertThat(services.instances("not a name").join()).isEmpty();
        }
    }
}
