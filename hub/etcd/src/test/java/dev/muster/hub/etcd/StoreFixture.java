package dev.muster.hub.etcd;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import dev.muster.hub.server.spi.Continuity;
import dev.muster.hub.server.spi.HubStore;
import dev.muster.hub.server.spi.RemovalCause;
import dev.muster.hub.server.spi.StoreChange;
import dev.muster.hub.server.spi.StoreEntry;
import dev.muster.hub.server.spi.StoreRecord;
import dev.muster.hub.server.spi.WriteResult;
import dev.muster.node.InstanceId;
import dev.muster.node.PeerInfo;
import dev.muster.node.WorkerAddress;
import dev.muster.tests.servers.EtcdCluster;
import dev.muster.tests.servers.FaultProxy;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicLong;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** Stores on a real etcd, with what their hooks heard and what they logged. */
abstract class StoreFixture {
    static final Duration TTL = Duration.ofSeconds(30);

    static {
        Awaitility.setDefaultTimeout(Duration.ofSeconds(30));
        Awaitility.setDefaultPollInterval(Duration.ofMillis(10));
    }

    final AtomicLong nanos = new AtomicLong();
    final List<InstanceId> removed = new CopyOnWriteArrayList<>();
    final List<RemovalCause> causes = new CopyOnWriteArrayList<>();
    private final Deque<AutoCloseable> resources = new ArrayDeque<>();
    private final ByteArrayOutputStream log = new ByteArrayOutputStream();
    EtcdCluster etcd;

    @BeforeEach
    void captureLogAndStartEtcd() {
        PrintStream original = System.err;
        System.setErr(new PrintStream(log, true, UTF_8));
        closing(() -> {
            System.setErr(original);
            original.print(log());
        });
        etcd = closing(startEtcd());
    }

    EtcdCluster startEtcd() {
        return EtcdCluster.start(1, "--heartbeat-interval=20", "--election-timeout=200");
    }

    String log() {
        return log.toString(UTF_8);
    }

    <T extends AutoCloseable> T closing(T resource) {
        resources.push(resource);
        return resource;
    }

    String uri(String parameters) {
        return "etcd://" + etcd.hosts() + "/p?" + parameters;
    }

    FaultProxy proxy() {
        return closing(new FaultProxy(etcd.members().getFirst().port()));
    }

    HubStore open(FaultProxy proxy, String parameters) throws InterruptedException {
        return open("etcd://127.0.0.1:" + proxy.port() + "/p?" + parameters);
    }

    HubStore open(String uri) throws InterruptedException {
        HubStore store = closing(EtcdStores.connect(uri));
        store.attach(
                change -> {
                    if (change instanceof StoreChange.Removed removal) {
                        removed.add(removal.before().instanceId());
                        causes.add(removal.cause());
                    }
                },
                nanos::get);
        return store;
    }

    static StoreRecord record(InstanceId id) {
        return StoreRecord.builder(PeerInfo.of(id, WorkerAddress.EMPTY), UUID.randomUUID(), TTL)
                .build();
    }

    static StoreEntry add(HubStore store) {
        return add(store, record(InstanceId.random()));
    }

    static StoreEntry add(HubStore store, StoreRecord record) {
        return new StoreEntry(record, ((WriteResult.Applied) store.put(record, HubStore.ABSENT)).incarnation());
    }

    static void awaitState(HubStore store, Continuity continuity) {
        await().until(() -> store.continuity() == continuity);
    }

    static <T> Future<T> async(Callable<T> task) {
        FutureTask<T> result = new FutureTask<>(task);
        Thread.startVirtualThread(result);
        return result;
    }

    @AfterEach
    void closeEverything() throws Exception {
        while (!resources.isEmpty()) {
            resources.pop().close();
        }
    }
}
