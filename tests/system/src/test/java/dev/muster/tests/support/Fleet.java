package dev.muster.tests.support;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Hold;
import dev.muster.discovery.LeaseExpiredException;
import dev.muster.discovery.Update;
import dev.muster.discovery.View;
import dev.muster.hub.client.HubClient;
import dev.muster.node.runtime.Node;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;

/** Plain endpoints and a node in service {@code s}, and a View of them that notes whatever leaves it. */
public final class Fleet implements AutoCloseable {
    public final View view;
    public final HubClient client;
    private final Deque<AutoCloseable> resources = new ArrayDeque<>();
    private final Set<String> ids = ConcurrentHashMap.newKeySet();
    private final List<String> faults = new CopyOnWriteArrayList<>();
    private final AtomicLong lastRevision = new AtomicLong();
    private final Duration ttl;

    public Fleet(String uri, Duration ttl) throws InterruptedException {
        this.ttl = ttl;
        client = keep(HubClient.connect(uri));
        view = keep(View.builder(keep(HubClient.connect(uri)), "s")
                        .onError(failure -> {})
                        .onChange(this::check)
                        .follow())
                .awaitLoaded(HubFixture.PATIENCE);
        Node node = keep(Node.builder()
                .tcp("127.0.0.1", 0)
                .join(keep(HubClient.connect(uri)))
                .start());
        expect(node.serve("s").endpoint().id());
        IntStream.range(0, 5).forEach(i -> add("h" + i));
    }

    private <T extends AutoCloseable> T keep(T resource) {
        resources.push(resource);
        return resource;
    }

    /** Registers one more, as soon as a hub takes it, and waits until the View has it. */
    public void add(String id) {
        keep(Hold.builder(client, "s", Endpoint.parse("10.0.0.1:80").withId(id))
                .ttl(ttl)
                .waitForRegistry()
                .withdrawalDelay(Duration.ZERO)
                .onError(failure -> {
                    if (failure instanceof LeaseExpiredException) {
                        faults.add(id + " was evicted");
                    }
                })
                .start());
        expect(id);
    }

    private void expect(String id) {
        await().until(() ->
                view.endpoints().stream().anyMatch(endpoint -> endpoint.id().equals(id)));
        ids.add(id);
    }

    private void check(View changed) {
        Set<String> missing = new HashSet<>(ids);
        Update now = changed.current();
        now.endpoints().forEach(endpoint -> missing.remove(endpoint.id()));
        missing.forEach(id -> faults.add(id + " left the View"));
        if (now.revision() < lastRevision.getAndSet(now.revision())) {
            faults.add("the revision fell");
        }
    }

    /** Checks that the View is current, and that for a whole TTL more nobody has been evicted or missed. */
    public void assertUnharmed() {
        await().until(() -> view.status() == View.Status.CURRENT);
        await().during(ttl).failFast(() -> assertThat(faults).isEmpty()).until(() -> true);
        assertThat(client.resolve("s").endpoints()).extracting(Endpoint::id).containsExactlyInAnyOrderElementsOf(ids);
    }

    @Override
    public void close() throws Exception {
        while (!resources.isEmpty()) {
            resources.pop().close();
        }
    }
}
