package dev.muster.hub.server.internal.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.discovery.Endpoint;
import dev.muster.hub.server.spi.HubStore;
import dev.muster.hub.server.spi.MemoryStore;
import dev.muster.hub.server.spi.RemovalCause;
import dev.muster.hub.server.spi.StoreEntry;
import dev.muster.hub.server.spi.StoreRecord;
import dev.muster.node.InstanceId;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Map;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class CatalogTest {
    private static final ServiceKey S = ServiceKey.of("s");
    private static final ServiceSnapshot.Order BY_ID = ServiceSnapshot.Order.BY_ENDPOINT;

    private final Catalog catalog = new Catalog(0);
    private final MemoryStore store = new MemoryStore();
    private final Queue<Runnable> tasks = new ArrayDeque<>();

    CatalogTest() {
        store.attach(catalog::apply, () -> 0);
    }

    private void put(String service, String id, String text) {
        InstanceId instance = PlainIds.of(ServiceKey.of(service), id);
        StoreEntry prior = store.get(instance);
        store.put(
                StoreRecord.builder(instance, UUID.randomUUID(), Duration.ofSeconds(1))
                        .plainId(id)
                        .services(Map.of(service, Endpoint.of("h", 1).withId(id).withMetadata("k", text)))
                        .build(),
                prior == null ? HubStore.ABSENT : prior.incarnation());
    }

    private void remove(String id, RemovalCause cause) {
        StoreEntry entry = store.get(PlainIds.of(S, id));
        store.remove(entry.instanceId(), entry.incarnation(), cause);
    }

    private void runTasks() {
        while (!tasks.isEmpty()) {
            tasks.remove().run();
        }
    }

    @Test
    void readersOfOneRevisionShareASnapshotAndWhatIsEncodedFromIt() {
        put("s", "a", "1");
        Function<ServiceSnapshot, Object> encoder = snapshot -> new Object();
        ServiceSnapshot first = catalog.snapshot(S, BY_ID);
        put("other", "a", "1");
        assertThat(catalog.snapshot(S, BY_ID).encoded(encoder)).isSameAs(first.encoded(encoder));

        put("s", "b", "1");
        assertThat(first.members()).hasSize(1);
        assertThat(catalog.snapshot(S, BY_ID).members())
                .hasSize(2)
                .first()
                .isSameAs(first.members().getFirst());
    }

    @Test
    void anOldSnapshotRetainsWhatItsServiceHasDiscardedAndNoMoreThanItHolds() {
        put("s", "a", "x".repeat(8000));
        put("s", "b", "x".repeat(8000));
        ServiceSnapshot old = catalog.snapshot(S, BY_ID);
        assertThat(old.retainedBytes()).isZero();
        put("s", "c", "");
        assertThat(old.retainedBytes()).isBetween(1L, 100L);
        remove("a", RemovalCause.EXPIRED);
        assertThat(old.retainedBytes()).isBetween(16_000L, 30_000L);
        IntStream.range(0, 100).forEach(n -> put("s", "b", "x".repeat(8000)));
        assertThat(old.retainedBytes()).isBetween(32_000L, 60_000L);
    }

    @Test
    void onlyWhatLeftOnPurposeAndHasNotReturnedHasDeparted() {
        Stream.of("withdrew", "expired", "later", "back").forEach(id -> put("s", id, ""));
        remove("withdrew", RemovalCause.WITHDREW);
        remove("expired", RemovalCause.EXPIRED);
        remove("later", RemovalCause.FAILED_PROBES);
        remove("back", RemovalCause.WITHDREW);
        put("s", "back", "");
        store.depart("default", "s", "later");
        store.depart("default", "s", "back");
        assertThat(catalog.departedSince(S, 0L)).containsExactly("later", "withdrew");
    }

    @Test
    void aServiceOfTheSameNameInAnotherNamespaceIsAnotherService() {
        put("s", "a", "");
        assertThat(catalog.snapshot(new ServiceKey("staging", "s"), BY_ID).members())
                .isEmpty();
        assertThat(catalog.services("a")).isEmpty();
        assertThat(catalog.services(ServiceKey.DEFAULT_NAMESPACE)).containsExactly(S);
        remove("a", RemovalCause.EXPIRED);
        assertThat(catalog.services(ServiceKey.DEFAULT_NAMESPACE)).isEmpty();
    }

    @Test
    void aWaitForARevisionEndsAtOnceOrWithTheNextChangeAndLeavesNothingBehind() {
        put("s", "a", "1");
        assertThat(catalog.awaitRevision(S, 0, tasks::add)).isCompleted();
        CompletableFuture<ServiceSnapshot> next = catalog.awaitRevision(S, 1, tasks::add);
        CompletableFuture<ServiceSnapshot> abandoned = catalog.awaitRevision(S, 99, tasks::add);
        put("s", "a", "1");
        put("other", "a", "1");
        runTasks();
        assertThat(next).isNotDone();

        put("s", "a", "2");
        runTasks();
        assertThat(next.resultNow().revision()).isEqualTo(3);

        abandoned.cancel(false);
        put("s", "a", "3");
        assertThat(tasks).isEmpty();
    }
}
