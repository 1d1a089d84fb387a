package dev.muster.tests.etcd;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Hold;
import dev.muster.discovery.View;
import dev.muster.hub.client.HubClient;
import dev.muster.node.runtime.Node;
import dev.muster.tests.servers.EtcdCluster;
import dev.muster.tests.support.Answer;
import dev.muster.tests.support.HubFixture;
import dev.muster.tests.support.HubProcess;
import dev.muster.tests.support.Owner;
import dev.muster.tests.support.Port;
import java.io.IOException;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Registrants that find a new hub on their store. */
class ReturningTest extends HubFixture {
    private static final Endpoint A = Endpoint.parse("10.0.0.1:80");

    @Test
    void aWatchThatFindsANewHubBringsItsClientsRegistrantsBackWithNoRenewalDue() throws Exception {
        set("ttl_ms", 3_600_000, "heartbeat_interval_ms", 3_600_000);
        start();
        HubClient client = client();
        closing(Hold.builder(client, "s", A).ttl(Duration.ofHours(1)).start());
        closing(Node.builder().tcp("127.0.0.1", 0).join(client).start());
        closing(View.follow(client, "s")).awaitLoaded(PATIENCE);
        List<UUID> writes =
                store.list().stream().map(entry -> entry.record().op()).toList();

        restartWithRecords();

        await().until(() -> store.size() == 2
                && store.list().stream()
                        .noneMatch(entry -> writes.contains(entry.record().op())));
    }

    @Test
    void aHeartbeatKeepsAReservedEntryOnlyWithItsCredential() {
        start();
        Owner owner = plain("s", "'id':'owner','host':'a','port':1");
        Owner other = plain("s", "'id':'other','host':'a','port':1");
        restartWithRecords();
        pass(Duration.ofSeconds(9));

        owner.heartbeat().isError(409, "recovered");
        other.with(UUID.randomUUID().toString()).heartbeat().isError(409, "recovered");
        pass(Duration.ofSeconds(9));

        await().until(() -> listedIds("s").equals(List.of("owner")));
        stays(() -> listedIds("s").size() == 1);
    }

    @Test
    @Tag("long")
    void timeStandsStillWhileACrowdReturnsAndThenRunsAgain() throws Exception {
        start();
        plain("s", "'id':'slow','host':'a','port':1");
        List<String> credentials = inParallel(3000, 8, i -> register(control, i, null));
        restartWithRecords();
        AtomicInteger back = new AtomicInteger();

        inParallel(3000, 8, i -> {
            String credential = register(control, i, credentials.get(i));
            if (back.incrementAndGet() == 2900) {
                pass(Duration.ofSeconds(11));
            }
            return credential;
        });

        stays(Duration.ofSeconds(2), () -> listedIds("s").size() == 1);
        pass(Duration.ofSeconds(11));
        await().until(() -> listedIds("s").isEmpty());
    }

    @Test
    @Tag("long")
    void tenThousandThatReturnAtOnceEachOnItsOwnConnectionAllGetBackIn() throws Exception {
        int count = 10_000;
        Object[] flags = {"--store", "etcd://" + closing(EtcdCluster.start(1)).hosts()};
        // In a process of its own, since one may not have the files for both ends of every connection.
        HubProcess served = closing(new HubProcess()).start(flags).awaitReady();
        List<String> credentials = inParallel(count, 32, i -> register(served.control, i, null));
        served.process().signal("TERM").awaitExit();
        served.start(flags).awaitReady();
        HubClient client = closing(HubClient.connect(HubProcess.uri(served)));
        AtomicInteger smallest = new AtomicInteger(count);
        View view = closing(View.builder(client, "s0")
                        .onChange(changed ->
                                smallest.accumulateAndGet(changed.endpoints().size(), Math::min))
                        .follow())
                .awaitLoaded(PATIENCE);

        List<String> fresh = inParallel(count, count, i -> register(served.control, i, credentials.get(i)));

        assertThat(fresh).doesNotContainAnyElementsOf(Set.copyOf(credentials));
        assertThat(client.status().registrations()).isEqualTo(count);
        assertThat(smallest).hasValue(count / 10);
        assertThat(view.endpoints()).hasSize(count / 10);
    }

    /** Follows the protocol: after a 503 it tries again, and any other refusal is an eviction. */
    private static String register(Port control, int index, String credential) throws IOException {
        String body = "{\"id\":\"e%d\",\"host\":\"10.0.0.1\",\"port\":80,\"ttl_ms\":600000}".formatted(index);
        String request = "POST /v1/services/s" + index % 10
                + "/endpoints HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nContent-Type: application/json\r\n"
                + (credential == null ? "" : "x-velo-hub-credential: " + credential + "\r\n") + "Content-Length: "
                + body.length() + "\r\n\r\n" + body;
        String answer = "";
        for (int tries = 0; tries < 20 && (tries == 0 || answer.startsWith("HTTP/1.1 503")); tries++) {
            try (Socket socket = control.open(request)) {
                answer = new String(socket.getInputStream().readAllBytes(), UTF_8);
            }
        }
        assertThat(answer).startsWith("HTTP/1.1 200");
        return Answer.parse(answer.substring(answer.indexOf('{')))
                .get("credential")
                .asString();
    }

    private interface Task {
        String run(int index) throws Exception;
    }

    private static List<String> inParallel(int count, int atOnce, Task task) throws Exception {
        try (ExecutorService threads =
                Executors.newFixedThreadPool(atOnce, Thread.ofVirtual().factory())) {
            List<String> results = new ArrayList<>();
            for (Future<String> result : threads.invokeAll(IntStream.range(0, count)
                    .<Callable<String>>mapToObj(i -> () -> task.run(i))
                    .toList())) {
                results.add(result.get());
            }
            return results;
        }
    }
}
