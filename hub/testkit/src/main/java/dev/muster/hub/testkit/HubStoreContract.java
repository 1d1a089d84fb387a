package dev.muster.hub.testkit;

import static dev.muster.hub.server.spi.HubStore.ABSENT;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.discovery.Endpoint;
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
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The tests that every {@link HubStore} passes. Extend it in a JUnit test and say how to open an empty store. */
public abstract class HubStoreContract {
    /** Two instance ids with one worker id. */
    public static final List<InstanceId> COLLIDING_IDS = List.of(
            InstanceId.parse("b93942ea-7b73-8267-3b52-96093bbc56af"),
            InstanceId.parse("b93942ea-7b73-8266-3a52-96093bbc56af"));

    private static final Duration TTL = Duration.ofSeconds(30);
    private static final Map<String, Endpoint> SERVICES =
            Map.of("router", Endpoint.parse("[2001:db8::1]:80").withMetadata("zone", "é"));

    private final InstanceId id = InstanceId.random();
    private final AtomicLong nanos = new AtomicLong();
    private final List<StoreChange> heard = new CopyOnWriteArrayList<>();
    private HubStore store;

    protected HubStoreContract() {}

    /** A new, empty store that no hub has. The suite closes it. */
    protected abstract HubStore open() throws Exception;

    @BeforeEach
    final void openStore() throws Exception {
        store = open();
    }

    @AfterEach
    final void closeStore() {
        store.close();
    }

    @Test
    final void aNewStoreIsLiveAndEmpty() {
        assertThat(store.continuity()).isEqualTo(Continuity.LIVE);
        assertThat(store.generation()).isNotEmpty();
        assertAbsent();
    }

    @Test
    final void incarnationsRiseAcrossReplacementAndRemoval() {
        long first = put(record(id), ABSENT);
        long second = put(record(id), first);
        store.remove(id, second, RemovalCause.WITHDREW);
        long third = put(record(id), ABSENT);
        assertThat(List.of(ABSENT, first, second, third)).isSorted().doesNotHaveDuplicates();
    }

    @Test
    final void aPutThatExpectsAnEntryFindsNone() {
        assertThat(store.put(record(id), 7)).isEqualTo(new WriteResult.Stale(ABSENT));
        assertAbsent();
    }

    @Test
    final void aPutThatExpectsNoEntryNamesTheCurrentOne() {
        long current = put(record(id), ABSENT);
        assertThat(store.put(record(id), ABSENT)).isEqualTo(new WriteResult.Stale(current));
    }

    @Test
    final void aPutThatExpectsAReplacedIncarnationChangesNothing() {
        long old = put(record(id), ABSENT);
        StoreRecord kept = record(id);
        long current = put(kept, old);
        assertThat(store.put(record(id), old)).isEqualTo(new WriteResult.Stale(current));
        assertPresent(kept, current);
    }

    @Test
    final void changesToAnAbsentEntryAreNotFound() {
        assertThat(changes(1)).containsOnly(new WriteResult.NotFound());
        long incarnation = put(record(id), ABSENT);
        store.remove(id, incarnation, RemovalCause.WITHDREW);
        assertThat(changes(incarnation)).containsOnly(new WriteResult.NotFound());
    }

    @Test
    final void changesNeedTheCurrentIncarnation() {
        long old = put(record(id), ABSENT);
        StoreRecord kept = record(id);
        long current = put(kept, old);
        assertThat(changes(old)).containsOnly(new WriteResult.Stale(current));
        assertPresent(kept, current);
        assertThat(changes(current)).containsOnly(new WriteResult.Applied(current));
        assertAbsent();
    }

    @Test
    final void attachingReportsEveryEntry() {
        StoreRecord one = record(id);
        StoreRecord other = record(InstanceId.random());
        List<StoreChange> loaded = List.of(
                new StoreChange.Loaded(new StoreEntry(one, put(one, ABSENT))),
                new StoreChange.Loaded(new StoreEntry(other, put(other, ABSENT))));
        attach();
        assertThat(heard).containsExactlyInAnyOrderElementsOf(loaded);
    }

    @Test
    final void aRecordKeepsItsNamespace() {
        StoreRecord staged = record(id).toBuilder().namespace("staging").build();
        long incarnation = put(staged, ABSENT);
        assertPresent(staged, incarnation);
    }

    @Test
    final void aRuleChangesOnlyFromTheValueExpectedAndEachChangeIsReported() {
        String key = "static/default/db/é ../\"";
        assertThat(store.replaceRule(key, null, "first")).isInstanceOf(WriteResult.Applied.class);
        attach();

        assertThat(store.replaceRule(key, null, "other")).isInstanceOf(WriteResult.Stale.class);
        assertThat(store.replaceRule(key, "first", "second é")).isInstanceOf(WriteResult.Applied.class);
        assertThat(store.replaceRule(key, "first", null)).isInstanceOf(WriteResult.Stale.class);
        assertThat(store.rules()).isEqualTo(Map.of(key, "second é"));
        assertThat(store.replaceRule(key, "second é", null)).isInstanceOf(WriteResult.Applied.class);

        assertThat(store.rules()).isEmpty();
        assertThat(heard)
                .containsExactly(
                        new StoreChange.RuleChanged(key, "first"),
                        new StoreChange.RuleChanged(key, "second é"),
                        new StoreChange.RuleChanged(key, null));
    }

    @Test
    final void aStoreServesOneHub() {
        attach();
        assertThatThrownBy(this::attach).isInstanceOf(IllegalStateException.class);
    }

    @Test
    final void theListenerHearsEachChangeOnceAndInOrderBeforeTheCallReturns() {
        attach();
        StoreEntry first = putEntry(ABSENT);
        assertThat(heard).containsExactly(new StoreChange.Written(null, first));
        StoreEntry second = putEntry(first.incarnation());
        StoreEntry joined =
                new StoreEntry(second.record().toBuilder().services(SERVICES).build(), second.incarnation());
        store.setServices(id, second.incarnation(), SERVICES);
        store.touch(id, second.incarnation());
        store.depart("staging", "router", "earlier");
        changes(first.incarnation());
        store.remove(id, second.incarnation(), RemovalCause.FAILED_PROBES);
        changes(second.incarnation());

        assertThat(heard)
                .containsExactly(
                        new StoreChange.Written(null, first),
                        new StoreChange.Written(first, second),
                        new StoreChange.Written(second, joined),
                        new StoreChange.Departed("staging", "router", "earlier"),
                        new StoreChange.Removed(joined, RemovalCause.FAILED_PROBES));
    }

    @Test
    @Timeout(30)
    final void theListenerCanReadTheStoreAndFindsTheChangeMade() {
        List<Integer> sizes = new CopyOnWriteArrayList<>();
        store.attach(change -> sizes.add(store.list().size()), nanos::get);
        store.remove(id, put(record(id), ABSENT), RemovalCause.WITHDREW);
        assertThat(sizes).containsExactly(1, 0);
    }

    @Test
    final void aTouchThatCannotBlockRenewsTheCurrentIncarnationOrSaysThatItDidNot() {
        attach();
        long old = put(record(id), ABSENT);
        long current = put(record(id), old);
        pass(TTL.minusMillis(1));
        assertThat(store.tryTouch(id, old)).isFalse();
        boolean renewed = store.tryTouch(id, current);
        pass(Duration.ofMillis(1));
        assertThat(store.size()).isEqualTo(renewed ? 1 : 0);
    }

    @Test
    final void everyFieldOfARecordComesBack() {
        StoreRecord full = record(id).toBuilder()
                .epoch(UUID.randomUUID())
                .digests("a".repeat(64), "b".repeat(64))
                .attempt("c".repeat(64), 3)
                .extensions(Map.of("ledger", "null", "quota", "{\"slots\":18446744073709551615}"))
                .services(SERVICES)
                .plainId("one")
                .build();
        assertPresent(full, put(full, ABSENT));
    }

    @Test
    final void aReplacementShowsInEveryReadAndDropsTheOldServices() {
        long old = put(record(id).toBuilder().services(SERVICES).build(), ABSENT);
        PeerInfo moved = PeerInfo.of(id, WorkerAddress.fromBytes(new byte[] {1, (byte) 200}));
        StoreRecord replacement =
                StoreRecord.builder(moved, UUID.randomUUID(), TTL).build();
        assertPresent(replacement, put(replacement, old));
    }

    @Test
    final void servicesChangeWithoutANewIncarnation() {
        StoreRecord record = record(id);
        long incarnation = put(record, ABSENT);
        store.setServices(id, incarnation, SERVICES);
        assertPresent(record.toBuilder().services(SERVICES).build(), incarnation);
        store.setServices(id, incarnation, Map.of());
        assertPresent(record, incarnation);
    }

    @Test
    final void resolveKnowsOnlyTheCurrentRecordsOp() {
        StoreRecord first = record(id);
        StoreRecord second = record(id);
        long replaced = put(first, ABSENT);
        assertThat(store.resolve(id, first.op())).hasValue(replaced);
        assertThat(store.resolve(id, UUID.randomUUID())).isEmpty();
        long current = put(second, replaced);
        assertThat(store.resolve(id, first.op())).isEmpty();
        store.remove(id, current, RemovalCause.WITHDREW);
        assertThat(store.resolve(id, second.op())).isEmpty();
    }

    @Test
    final void aPutThatResolveDidNotFindNeverApplies() {
        StoreRecord late = record(id);
        assertThat(store.resolve(id, late.op())).isEmpty();
        assertThat(store.put(late, ABSENT)).isNotInstanceOf(WriteResult.Applied.class);
        assertAbsent();
    }

    @Test
    final void anEntryExpiresByItsOwnTtlSinceTheLastTouch() {
        attach();
        long incarnation = put(record(id), ABSENT);
        PeerInfo patient = PeerInfo.of(InstanceId.random(), WorkerAddress.EMPTY);
        put(
                StoreRecord.builder(patient, UUID.randomUUID(), TTL.multipliedBy(10))
                        .build(),
                ABSENT);
        pass(TTL.minusMillis(1));
        assertThat(store.touch(id, incarnation)).isEqualTo(new WriteResult.Applied(incarnation));
        pass(TTL.minusMillis(1));
        StoreEntry expiring = requireNonNull(store.get(id));
        pass(Duration.ofMillis(1));
        assertThat(heard).endsWith(new StoreChange.Removed(expiring, RemovalCause.EXPIRED));
        assertThat(store.list()).extracting(StoreEntry::instanceId).containsExactly(patient.instanceId());
    }

    @Test
    final void aTtlStartsAfreshWhenAHubAttaches() {
        put(record(id), ABSENT);
        pass(TTL.multipliedBy(5));
        attach();
        pass(TTL.minusMillis(1));
        assertThat(store.size()).isOne();
        pass(Duration.ofMillis(1));
        assertAbsent();
    }

    @Test
    final void aPinnedEntryNeverExpires() {
        attach();
        StoreRecord pinned = record(id).toBuilder().pinned(true).build();
        long incarnation = put(pinned, ABSENT);
        pass(TTL.multipliedBy(100));
        assertPresent(pinned, incarnation);
    }

    @Test
    final void aWorkerIdHasOneHolder() {
        InstanceId holder = COLLIDING_IDS.get(0);
        InstanceId rival = COLLIDING_IDS.get(1);
        long incarnation = put(record(holder), ABSENT);
        assertThat(store.put(record(rival), ABSENT)).isEqualTo(new WriteResult.Conflict(holder));
        assertThat(store.get(rival.workerId())).isEqualTo(store.get(holder));
        store.remove(holder, incarnation, RemovalCause.WITHDREW);
        assertThat(store.put(record(rival), ABSENT)).isInstanceOf(WriteResult.Applied.class);
    }

    @Test
    final void ofTwoRacingPutsWithOneWorkerIdOneWins() throws Exception {
        try (ExecutorService threads = Executors.newFixedThreadPool(2)) {
            for (int round = 0; round < 50; round++) {
                List<Callable<WriteResult>> puts = COLLIDING_IDS.stream()
                        .<Callable<WriteResult>>map(rival -> () -> store.put(record(rival), ABSENT))
                        .toList();
                assertThat(threads.invokeAll(puts))
                        .extracting(Future::resultNow)
                        .filteredOn(WriteResult.Applied.class::isInstance)
                        .hasSize(1);
                store.list()
                        .forEach(entry -> store.remove(entry.instanceId(), entry.incarnation(), RemovalCause.WITHDREW));
            }
        }
    }

    private static StoreRecord record(InstanceId instance) {
        return StoreRecord.builder(instance, UUID.randomUUID(), TTL).build();
    }

    private long put(StoreRecord record, long expected) {
        WriteResult result = store.put(record, expected);
        assertThat(result).isInstanceOf(WriteResult.Applied.class);
        return ((WriteResult.Applied) result).incarnation();
    }

    private List<WriteResult> changes(long incarnation) {
        return List.of(
                store.touch(id, incarnation),
                store.setServices(id, incarnation, SERVICES),
                store.remove(id, incarnation, RemovalCause.WITHDREW));
    }

    private StoreEntry putEntry(long expected) {
        StoreRecord record = record(id);
        return new StoreEntry(record, put(record, expected));
    }

    private void attach() {
        store.attach(heard::add, nanos::get);
    }

    private void pass(Duration time) {
        nanos.addAndGet(time.toNanos());
        store.reap();
    }

    private void assertPresent(StoreRecord record, long incarnation) {
        StoreEntry expected = new StoreEntry(record, incarnation);
        assertThat(store.get(id)).isEqualTo(expected);
        assertThat(store.get(id.workerId())).isEqualTo(expected);
        assertThat(store.list()).containsExactly(expected);
        assertThat(store.size()).isOne();
    }

    private void assertAbsent() {
        assertThat(store.get(id)).isNull();
        assertThat(store.get(id.workerId())).isNull();
        assertThat(store.list()).isEmpty();
        assertThat(store.size()).isZero();
    }
}
