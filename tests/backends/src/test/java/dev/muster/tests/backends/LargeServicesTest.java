package dev.muster.tests.backends;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.sun.management.ThreadMXBean;
import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Lease;
import dev.muster.discovery.Registry;
import dev.muster.discovery.View;
import dev.muster.discovery.Watcher;
import dev.muster.discovery.etcd.EtcdRegistries;
import dev.muster.tests.servers.Certificates;
import dev.muster.tests.servers.EtcdCluster;
import dev.muster.tests.servers.RedisServers;
import dev.muster.tests.servers.Server;
import io.etcd.jetcd.Client;
import java.lang.management.ManagementFactory;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Many endpoints, many services, and the limits that the servers and their clients put on those. */
class LargeServicesTest extends BackendFixture {
    private long bytesToFillAndEmptyAWatchedService(int size) throws InterruptedException {
        Registry registry = open("memory:");
        Watcher watcher = registry.watch("s");
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        long before = threads.getCurrentThreadAllocatedBytes();
        List<Lease> leases = IntStream.range(0, size)
                .mapToObj(i -> registry.register("s", A.withId("e" + i), TTL))
                .toList();
        assertThat(watcher.next(PATIENCE).orElseThrow().endpoints()).hasSize(size);
        leases.forEach(registry::deregister);
        assertThat(watcher.next(PATIENCE).orElseThrow().endpoints()).isEmpty();
        return threads.getCurrentThreadAllocatedBytes() - before;
    }

    @Test
    void tenTimesTheChangesToAWatchedServiceAllocateAboutTenTimesAsMuch() throws Exception {
        long usual = bytesToFillAndEmptyAWatchedService(500);

        assertThat(bytesToFillAndEmptyAWatchedService(5000)).isLessThan(usual * 15);
    }

    @Test
    @Tag("long")
    void moreWatchesThanEtcdAllowsStreamsOverTlsStarveNoRenewal() throws Exception {
        Certificates authority = closing(new Certificates());
        EtcdCluster etcd = closing(EtcdCluster.startWithTls(authority.issue("127.0.0.1")));
        Registry registry = open(
                "etcd://" + etcd.hosts() + "?timeout=15s&" + authority.issue().parameters());
        Lease held = registry.register("held", A, TTL);
        List<View> views = IntStream.range(0, 300)
                .mapToObj(i -> closing(
                        View.builder(registry, "s" + i).onError(errors::add).follow()))
                .toList();
        for (View view : views) {
            view.awaitLoaded(PATIENCE);
        }

        views.forEach(view -> registry.register(view.service(), A, TTL));
        views.forEach(view -> awaitCurrent(view, A));
        registry.renew(held);
        assertThat(errors).isEmpty();
    }

    @Test
    @Tag("long")
    void aClosedViewLeavesNoStreamOpenOnEtcd() throws Exception {
        EtcdCluster etcd = closing(EtcdCluster.start(1));
        HttpClient http = closing(
                HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build());
        HttpRequest metrics = HttpRequest.newBuilder(URI.create("http://" + etcd.hosts() + "/metrics"))
                .build();
        View view = follow(open("etcd://" + etcd.hosts()));
        String streams = "\netcd_debugging_mvcc_watch_stream_total ";
        await().until(() ->
                http.send(metrics, HttpResponse.BodyHandlers.ofString()).body().contains(streams + "1\n"));

        view.close();

        await().until(() ->
                http.send(metrics, HttpResponse.BodyHandlers.ofString()).body().contains(streams + "0\n"));
    }

    @Test
    @Tag("long")
    void aServiceLargerThanAnEtcdClientsMessageLimitIsReadInParts() {
        EtcdCluster etcd = closing(EtcdCluster.start(1));
        Client client = closing(Client.builder()
                .target("ip:///" + etcd.hosts())
                .maxInboundMessageSize(30_000)
                .build());
        Registry registry = closing(EtcdRegistries.over(client, "/muster"));
        List<Endpoint> endpoints = IntStream.range(10, 30)
                .mapToObj(i -> A.withId("e" + i).withMetadata("text", "x".repeat(8000)))
                .toList();
        endpoints.forEach(endpoint -> registry.register("s", endpoint, TTL));

        assertThat(registry.resolve("s").endpoints()).isEqualTo(endpoints);
        assertThat(registry.services()).containsExactly("s");
    }

    @Test
    @Tag("long")
    void redisRefusesToSendAServiceOfOver256MiBAndNeverCopiesIt() {
        RedisServers redis = closing(RedisServers.standalone());
        Server server = redis.servers().getFirst();
        Registry registry = open("redis://" + server.address() + "?timeout=30s");
        String fill = """
                local filler = string.rep('x', 2 ^ 20)
                for i = 1, 256 do redis.call('HSET', KEYS[1], 'e:' .. i, filler, 'l:' .. i, '32503680000000 t') end
                redis.call('HSET', KEYS[1], 'soonest', 0)""";
        redis.cli(server, "eval", fill, 1, "muster:{s}");

        assertThatThrownBy(() -> registry.resolve("s")).hasMessageContaining("over 256 MiB");
        // With "soonest" in the past, this write looks for lapsed leases.
        registry.register("s", A, TTL);

        assertThat(redis.cli(server, "info", "commandstats"))
                .contains("cmdstat_hstrlen")
                .doesNotContain("cmdstat_hgetall");
    }
}
