package dev.muster.hub.raft.internal;

import static dev.muster.tests.support.HubFixture.PATIENCE;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.muster.hub.client.HubClient;
import dev.muster.hub.raft.internal.folder.DataFolder;
import dev.muster.hub.server.Hub;
import dev.muster.hub.server.HubConfig;
import dev.muster.hub.server.HubStartException;
import dev.muster.tests.servers.FaultProxy;
import dev.muster.tests.servers.Ports;
import dev.muster.tests.support.Answer;
import dev.muster.tests.support.Owner;
import dev.muster.tests.support.Port;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;

/** Hubs on the disk store in this process, each of which can be stopped and started again. */
abstract class DiskFixture {
    @TempDir
    Path root;

    final List<TestHub> hubs = new ArrayList<>();
    private final Deque<AutoCloseable> resources = new ArrayDeque<>();

    final class TestHub {
        final String name;
        final Port open = new Port(Ports.free());
        final Port control = new Port(Ports.free());
        final int clusterPort = Ports.free();

        /** All that other members send to this one. Cutting it leaves the hub able to ask, but not to hear. */
        final FaultProxy inbound = closing(new FaultProxy(clusterPort));

        Path data;
        HubConfig config;
        private FutureTask<Hub> starting;
        private Thread starter;

        TestHub(String name) {
            this.name = name;
            data = root.resolve(name);
            config = HubConfig.defaults()
                    .withPorts(open.number(), control.number())
                    .with("warm_up_ms", 0)
                    .with("node_port", "off");
            hubs.add(this);
        }

        String address() {
            return "127.0.0.1:" + inbound.port();
        }

        TestHub set(Object... keysAndValues) {
            for (int i = 0; i < keysAndValues.length; i += 2) {
                config = config.with((String) keysAndValues[i], keysAndValues[i + 1]);
            }
            return this;
        }

        TestHub memberOf(List<TestHub> members) {
            return set(
                    "name",
                    name,
                    "cluster_port",
                    clusterPort,
                    "cluster",
                    members.stream().map(hub -> hub.name + "=" + hub.address()).toList());
        }

        Hub.Builder builder() {
            return Hub.builder(config.with("data", data.toString()));
        }

        /** Returns without waiting for it. */
        TestHub launch() {
            return launch(builder());
        }

        TestHub launch(Hub.Builder builder) {
            starting = new FutureTask<>(builder::serve);
            starter = Thread.ofPlatform().daemon().start(starting);
            return this;
        }

        Hub hub() throws Exception {
            return starting.get(90, SECONDS);
        }

        TestHub start() throws Exception {
            launch().hub();
            return this;
        }

        boolean isStarting() {
            return !starting.isDone();
        }

        void stop() throws Exception {
            if (starting != null) {
                starter.interrupt();
                starter.join();
                if (starting.state() == Future.State.SUCCESS) {
                    starting.resultNow().close();
                }
                starting = null;
                await().atMost(PATIENCE)
                        .until(() -> Ports.isFree(open.number()) && Ports.isFree(clusterPort) && isUnlocked());
            }
        }

        private boolean isUnlocked() {
            try (DataFolder folder = DataFolder.openToRead(data)) {
                return true;
            } catch (IOException e) {
                return !e.getMessage().contains("using it");
            }
        }

        void restart() throws Exception {
            stop();
            start();
        }

        Owner register(String service, String id) {
            return register(service, id, "");
        }

        Owner register(String service, String id, String moreFields) {
            String body = "{'host':'127.0.0.1','port':1,'id':'" + id + "'"
                    + (moreFields.contains("ttl_ms") ? "" : ",'ttl_ms':600000") + moreFields + "}";
            Answer answer =
                    control.post("/v1/services/" + service + "/endpoints", body).is(200);
            return new Owner(control, answer.field("instance_id"), answer.field("credential"));
        }

        /** The same owner, asking this hub. */
        Owner as(Owner owner) {
            return new Owner(control, owner.id(), owner.credential());
        }

        Answer withdraw(Owner owner, String service, int timeoutMillis) {
            return as(owner)
                    .send(
                            "POST",
                            "/v1/services/" + service + "/instances/" + owner.id() + "/withdraw?timeout_ms="
                                    + timeoutMillis);
        }

        Answer list(String service) {
            return open.get("/v1/services/" + service + "/endpoints").is(200);
        }

        List<String> ids(String service) {
            return list(service).json().get("endpoints").findValuesAsString("id");
        }

        String uri() {
            return "hub://127.0.0.1:" + open.number();
        }

        HubClient client(String caller) {
            return closing(HubClient.connect(uri() + "?name=" + caller));
        }

        /** Writes enough for a snapshot, and for the log before it to be dropped. */
        void churn(int mebibytes) {
            String metadata = ",'metadata':{'k':'" + "x".repeat(8000) + "'}";
            IntStream.range(0, mebibytes * 128).forEach(i -> register("churn", "c" + i % 4, metadata));
        }

        List<Path> files() throws IOException {
            try (Stream<Path> all = Files.walk(data)) {
                return all.filter(Files::isRegularFile).sorted().toList();
            }
        }

        List<Path> files(String prefix) throws IOException {
            return files().stream()
                    .filter(file -> file.getFileName().toString().startsWith(prefix))
                    .toList();
        }

        Map<Path, ByteBuffer> contents() throws IOException {
            Map<Path, ByteBuffer> contents = new TreeMap<>();
            for (Path file : files()) {
                contents.put(file, ByteBuffer.wrap(Files.readAllBytes(file)));
            }
            return contents;
        }

        /** Checks that the hub does not start, says why, and leaves its folder as it was. */
        void refusesToStart(String why) throws IOException {
            Map<Path, ByteBuffer> before = contents();
            assertThatThrownBy(() -> builder().serve().close())
                    .isInstanceOf(HubStartException.class)
                    .hasMessageContainingAll(why, data.toString(), "--data", "--store memory");
            assertThat(contents()).isEqualTo(before);
        }
    }

    List<TestHub> members(String... names) {
        List<TestHub> members = Stream.of(names).map(TestHub::new).toList();
        members.forEach(member -> member.memberOf(members));
        return members;
    }

    static List<TestHub> start(List<TestHub> members) throws Exception {
        members.forEach(TestHub::launch);
        for (TestHub member : members) {
            member.hub();
        }
        return members;
    }

    static ConditionFactory soon() {
        return await().atMost(Duration.ofMinutes(1)).pollDelay(Duration.ZERO).pollInterval(Duration.ofMillis(20));
    }

    static <T> Future<T> async(Callable<T> task) {
        FutureTask<T> result = new FutureTask<>(task);
        Thread.startVirtualThread(result);
        return result;
    }

    <T extends AutoCloseable> T closing(T resource) {
        resources.push(resource);
        return resource;
    }

    @AfterEach
    void stopAll() throws Exception {
        while (!resources.isEmpty()) {
            resources.pop().close();
        }
        for (Future<?> stop : hubs.stream()
                .map(hub -> async(() -> {
                    hub.stop();
                    return true;
                }))
                .toList()) {
            stop.get();
        }
    }
}
