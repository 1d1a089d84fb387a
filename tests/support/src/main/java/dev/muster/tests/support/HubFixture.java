package dev.muster.tests.support;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.awaitility.Awaitility.await;

import dev.muster.hub.client.HubClient;
import dev.muster.hub.server.Extension;
import dev.muster.hub.server.Hub;
import dev.muster.hub.server.HubConfig;
import dev.muster.hub.server.spi.HubStore;
import dev.muster.hub.server.spi.MemoryStore;
import dev.muster.hub.server.spi.RemovalCause;
import dev.muster.hub.testkit.FaultStore;
import dev.muster.node.InstanceId;
import dev.muster.tests.servers.FaultProxy;
import dev.muster.tests.servers.Ports;
import dev.muster.tests.servers.Scratch;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;

/** A test with a real hub on loopback, which can be stopped and started again at the same ports. */
public abstract class HubFixture {
    public static final Duration PATIENCE = Duration.ofSeconds(30);

    static {
        Awaitility.setDefaultTimeout(PATIENCE);
        Awaitility.setDefaultPollDelay(Duration.ZERO);
        Awaitility.setDefaultPollInterval(Duration.ofMillis(10));
    }

    protected final Port open = new Port(Ports.free());
    protected final Port control = new Port(Ports.free());
    protected final AtomicLong nanos = new AtomicLong();
    protected HubConfig config = HubConfig.defaults()
            .withPorts(open.number(), control.number())
            .with("warm_up_ms", 0)
            .with("node_port", "off");
    protected FaultStore store = new FaultStore();
    protected Hub hub;
    private HubStore real;

    private final Deque<AutoCloseable> resources = new ArrayDeque<>();

    /** Sets config keys, given as alternating names and values, for the next start. */
    protected void set(Object... keysAndValues) {
        for (int i = 0; i < keysAndValues.length; i += 2) {
            config = config.with((String) keysAndValues[i], keysAndValues[i + 1]);
        }
    }

    /** Makes the next hub run on the memory store. There is then no {@link #store} to set faults on. */
    protected final void useMemoryStore() {
        useStore(new MemoryStore());
    }

    protected final void useStore(HubStore other) {
        real = other;
        store = null;
    }

    /** The store that the hub runs on, whichever kind it is. */
    protected HubStore records() {
        return store != null ? store : real;
    }

    /** Removes an owner's entry from the store, as if its TTL had run out. */
    protected void expire(Owner owner) {
        if (store != null) {
            store.expire(owner.instanceId());
        } else {
            real.remove(owner.instanceId(), real.get(owner.instanceId()).incarnation(), RemovalCause.EXPIRED);
        }
    }

    /** A hub on {@link #records}, whose time moves only by {@link #pass}. */
    protected Hub.Builder builder(Extension<?, ?>... extensions) {
        Hub.Builder builder = Hub.builder(config).store(records()).clock(nanos::get);
        Stream.of(extensions).forEach(builder::extension);
        return builder;
    }

    protected void start(Extension<?, ?>... extensions) {
        hub = builder(extensions).serve();
    }

    /** A hub as users get it: the memory store, and real time. */
    protected void startEmpty() {
        hub = Hub.builder(config).serve();
    }

    /** Starts the members a, b and c of a cluster, on real time. The first is {@link #hub}. It needs muster-hub-raft. */
    protected List<Hub> startCluster() throws InterruptedException, ExecutionException {
        Scratch data = closing(new Scratch());
        List<String> names = List.of("a", "b", "c");
        List<String> addresses =
                names.stream().map(name -> name + "=127.0.0.1:" + Ports.free()).toList();
        List<Future<Hub>> starting = names.stream()
                .map(name -> (name.equals("a") ? config : config.withPorts(0, 0))
                        .with("name", name)
                        .with("data", data.path(name).toString())
                        .with("cluster", addresses))
                .map(member -> async(Hub.builder(member)::serve))
                .toList();
        List<Hub> members = new ArrayList<>();
        for (Future<Hub> member : starting) {
            members.add(closing(member.get()));
        }
        hub = members.getFirst();
        return members;
    }

    /** Stops the hub and starts another on its records, as on a durable store. */
    protected void restartWithRecords(Extension<?, ?>... extensions) {
        hub.close();
        store = FaultStore.copyOf(records());
        start(extensions);
    }

    protected void pass(Duration time) {
        nanos.addAndGet(time.toNanos());
    }

    /** Waits while a second at most creeps by on the clock, for whatever must retry a request that met a dead connection. */
    protected static void withinASecondOf(AtomicLong clock, Callable<Boolean> condition) {
        long limit = clock.get() + SECONDS.toNanos(1);
        await().until(() -> {
            clock.updateAndGet(now -> Math.min(limit, now + MILLISECONDS.toNanos(2)));
            return condition.call();
        });
    }

    protected Owner newOwner() {
        return new Owner(control, InstanceId.random().toString(), null);
    }

    /** Registers a plain endpoint from the fields of its body. */
    protected Owner plain(String service, String fields) {
        Answer answer = control.post("/v1/services/" + service + "/endpoints", "{" + fields + "}")
                .is(200);
        return new Owner(control, answer.field("instance_id"), answer.field("credential"));
    }

    protected List<String> listedIds(String service) {
        return open.get("/v1/services/" + service + "/endpoints")
                .is(200)
                .json()
                .get("endpoints")
                .findValuesAsString("id");
    }

    protected String uri() {
        return "hub://127.0.0.1:" + open.number();
    }

    protected HubClient client() {
        return closing(HubClient.connect(uri()));
    }

    /** Proxies for both listeners, and the URI that goes through them. */
    public record Proxies(FaultProxy open, FaultProxy control) {
        public String uri() {
            return "hub://127.0.0.1:" + open.port() + "?control=" + control.port();
        }

        public void refuse(boolean refuse) {
            open.refuse(refuse);
            control.refuse(refuse);
        }
    }

    protected Proxies proxies() {
        return new Proxies(closing(new FaultProxy(open.number())), closing(new FaultProxy(control.number())));
    }

    protected HubClient client(Proxies proxies) {
        return closing(HubClient.connect(proxies.uri()));
    }

    /** Closes a resource when the test ends, before those given earlier and before the hub. */
    protected synchronized <T extends AutoCloseable> T closing(T resource) {
        resources.push(resource);
        return resource;
    }

    /** What is logged from now on. */
    protected Supplier<String> captureLog() {
        PrintStream original = System.err;
        ByteArrayOutputStream log = new ByteArrayOutputStream();
        System.setErr(new PrintStream(log, true, UTF_8));
        closing(() -> System.setErr(original));
        return () -> log.toString(UTF_8);
    }

    protected static <T> Future<T> async(Callable<T> task) {
        FutureTask<T> result = new FutureTask<>(task);
        Thread.startVirtualThread(result);
        return result;
    }

    /** Checks that something goes on being true for a while. */
    protected static void stays(Duration period, Callable<Boolean> condition) {
        await().failFast(() -> !condition.call()).during(period).until(condition);
    }

    protected static void stays(Callable<Boolean> condition) {
        stays(Duration.ofMillis(300), condition);
    }

    @AfterEach
    public void closeEverything() throws Exception {
        try (Hub last = hub) {
            while (!resources.isEmpty()) {
                resources.pop().close();
            }
        }
    }
}
