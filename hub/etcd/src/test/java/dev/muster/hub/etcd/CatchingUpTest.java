package dev.muster.hub.etcd;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Endpoint;
import dev.muster.hub.server.spi.Continuity;
import dev.muster.hub.server.spi.HubStore;
import dev.muster.hub.server.spi.RemovalCause;
import dev.muster.hub.server.spi.StoreEntry;
import dev.muster.hub.server.spi.StoreException;
import dev.muster.hub.server.spi.StoreRecord;
import dev.muster.hub.server.spi.WriteResult;
import dev.muster.node.InstanceId;
import dev.muster.tests.servers.EtcdCluster;
import dev.muster.tests.servers.FaultProxy;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A store that missed changes, or whose etcd lost them. */
class CatchingUpTest extends StoreFixture {
    @ParameterizedTest
    @ValueSource(strings = {"no compaction", "at the delete", "after the delete"})
    void whatWentDuringAGapIsHeardOnceAndTheRestStays(String compaction) throws Exception {
        FaultProxy proxy = proxy();
        HubStore store = open(proxy, "lock_ttl=60s");
        StoreEntry gone = add(store);
        StoreEntry kept = add(store);
        proxy.refuse(true);
        awaitState(store, Continuity.DEGRADED);
        etcd.ctl("del", "/p/i/" + gone.instanceId());
        if (compaction.equals("after the delete")) {
            etcd.ctl("put", "/elsewhere", "");
        }
        if (!compaction.equals("no compaction")) {
            etcd.compact();
        }
        assertThat(store.size()).isEqualTo(2);

        proxy.refuse(false);

        awaitState(store, Continuity.LIVE);
        assertThat(store.list()).containsExactly(kept);
        assertThat(removed).containsExactly(gone.instanceId());
        assertThat(log().contains("loads the prefix again")).isEqualTo(!compaction.equals("no compaction"));
    }

    @Test
    void afterARestoreNothingIsLostNothingReturnsAndIncarnationsStillRise() throws Exception {
        HubStore store = open(uri("lock_ttl=60s"));
        StoreEntry left = add(store);
        StoreEntry old = add(store);
        store.replaceRule("lifted", null, "1");
        etcd.snapshot();
        store.replaceRule("lifted", "1", null);
        store.replaceRule("set", null, "2");
        store.remove(left.instanceId(), left.incarnation(), RemovalCause.WITHDREW);
        IntStream.range(0, 100).forEach(i -> add(store));
        store.setServices(old.instanceId(), old.incarnation(), Map.of("s", Endpoint.parse("10.0.0.1:80")));
        StoreEntry last = add(store);
        List<StoreEntry> before = store.list();

        etcd.restoreSnapshot();
        await().until(() -> log().contains("writes its own entries back") && store.continuity() == Continuity.LIVE);

        assertThat(store.list()).containsExactlyInAnyOrderElementsOf(before);
        assertThat(removed).containsExactly(left.instanceId());
        assertThat(store.rules()).isEqualTo(Map.of("set", "2"));
        assertThat(etcd.revision()).isLessThan(last.incarnation());
        assertThat(((WriteResult.Applied) store.put(record(last.instanceId()), last.incarnation())).incarnation())
                .isGreaterThan(last.incarnation());
        List<StoreRecord> records =
                store.list().stream().map(StoreEntry::record).toList();
        store.close();
        assertThat(open(uri("")).list()).extracting(StoreEntry::record).containsExactlyInAnyOrderElementsOf(records);
    }

    @Test
    void aBackupFromBeforeThisHubFencesItAndAStandbyStartsANewGeneration() throws Exception {
        open(uri("")).close();
        etcd.snapshot();
        HubStore store = open(uri("lock_ttl=60s"));
        IntStream.range(0, 10).forEach(i -> add(store));
        Future<HubStore> standby = async(() -> EtcdStores.standBy(uri("")));
        await().until(() -> log().contains("Standing by"));

        etcd.restoreSnapshot();

        awaitState(store, Continuity.FENCED);
        assertThat(closing(standby.get()).generation()).isNotEqualTo(store.generation());
    }

    @Test
    void aMassExpiryTakesFewTransactions() throws Exception {
        HubStore store = open(uri(""));
        for (Future<StoreEntry> added :
                IntStream.range(0, 640).mapToObj(i -> async(() -> add(store))).toList()) {
            added.get();
        }
        long before = etcd.revision();

        nanos.addAndGet(TTL.toNanos());
        store.reap();

        assertThat(removed).hasSize(640).doesNotHaveDuplicates();
        assertThat(etcd.revision() - before).isLessThan(40);
    }

    @Test
    void aTouchThatRacesAnExpiryEitherSavesTheEntryOrHearsThatItWent() throws Exception {
        FaultProxy proxy = proxy();
        HubStore store = open(proxy, "lock_ttl=60s&timeout=30s");
        StoreEntry entry = add(store);
        FaultProxy.Trap deleting = proxy.trap("/p/s/" + entry.instanceId(), FaultProxy.Fault.HOLD);
        nanos.addAndGet(TTL.toNanos());
        Thread.startVirtualThread(store::reap);
        deleting.awaitSprung();

        Future<WriteResult> touch = async(() -> store.touch(entry.instanceId(), entry.incarnation()));
        await().during(Duration.ofMillis(200)).until(() -> !touch.isDone());
        deleting.release();

        assertThat(touch.get()).isEqualTo(new WriteResult.NotFound());
        assertThat(removed).containsExactly(entry.instanceId());
    }

    @Test
    void aRequestThatEtcdTurnsDownFailsWithItsReasonAndIsNotRepeated() throws Exception {
        etcd = closing(EtcdCluster.start(1, "--max-request-bytes=5000"));
        HubStore store = open(uri(""));
        StoreRecord large = record(InstanceId.random()).toBuilder()
                .extensions(Map.of("blob", '"' + "x".repeat(6000) + '"'))
                .build();

        assertThatThrownBy(() -> add(store, large))
                .isInstanceOf(StoreException.class)
                .hasMessageContaining("too large");

        assertThat(List.of(add(store))).isEqualTo(store.list());
    }

    @Test
    @Tag("long")
    void aFullEtcdIsNamedAndTheStoreIsLiveAgainOnceItIsCleared() throws Exception {
        etcd = closing(EtcdCluster.start(1, "--quota-backend-bytes=3000000"));
        HubStore store = open(uri("lock_ttl=60s"));
        StoreEntry kept = add(store);
        assertThatThrownBy(() -> IntStream.range(0, 500).forEach(i -> etcd.ctl("put", "/other", "x".repeat(100_000))))
                .hasMessageContaining("space exceeded");

        assertThat(store.put(record(InstanceId.random()), HubStore.ABSENT)).isEqualTo(new WriteResult.Indeterminate());
        await().until(() -> log().matches("(?s).*cannot write: [^\\n]*space exceeded.*"));
        assertThat(store.list()).contains(kept);

        etcd.compact();
        etcd.ctl("defrag");
        etcd.ctl("alarm", "disarm");
        awaitState(store, Continuity.LIVE);
        add(store);
    }
}
