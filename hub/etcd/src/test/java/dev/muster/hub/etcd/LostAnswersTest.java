package dev.muster.hub.etcd;

import static dev.muster.hub.server.spi.HubStore.ABSENT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Endpoint;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.server.spi.Continuity;
import dev.muster.hub.server.spi.HubStore;
import dev.muster.hub.server.spi.RemovalCause;
import dev.muster.hub.server.spi.StoreEntry;
import dev.muster.hub.server.spi.StoreRecord;
import dev.muster.hub.server.spi.WriteResult;
import dev.muster.node.InstanceId;
import dev.muster.tests.servers.FaultProxy;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.Future;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Writes whose request or answer a proxy drops or holds up. */
class LostAnswersTest extends StoreFixture {
    private final InstanceId id = InstanceId.random();
    private final StoreRecord record = record(id);
    private FaultProxy proxy;
    private HubStore store;

    @BeforeEach
    void openThroughAProxy() throws InterruptedException {
        proxy = proxy();
        store = open(proxy, "timeout=2s&lock_ttl=60s");
    }

    private String stored() {
        return etcd.ctl("get", "--prefix", "/p/i/") + etcd.ctl("get", "--prefix", "/p/s/");
    }

    private void staysStored(String expected) {
        await().during(Duration.ofMillis(700))
                .failFast(() -> !stored().equals(expected))
                .until(() -> true);
    }

    @Test
    void aPutWhoseAnswerIsDroppedAppliesOnceAndSaysSo() throws Exception {
        FaultProxy.Trap trap = proxy.trap(record.op().toString(), FaultProxy.Fault.DROP_ANSWER);

        StoreEntry written = add(store, record);

        trap.awaitSprung();
        assertThat(store.list()).containsExactly(written);
        assertThat(etcd.ctl("get", "/p/i/" + id, "-w", "json"))
                .contains("\"mod_revision\":" + written.incarnation() + ",\"version\":1,");
    }

    @Test
    void aRemoveWhoseAnswerIsDroppedIsHeardOnce() throws Exception {
        StoreEntry entry = add(store, record);
        FaultProxy.Trap trap = proxy.trap("/p/s/" + id, FaultProxy.Fault.DROP_ANSWER);

        assertThat(store.remove(id, entry.incarnation(), RemovalCause.WITHDREW))
                .isEqualTo(new WriteResult.Applied(entry.incarnation()));

        trap.awaitSprung();
        assertThat(removed).containsExactly(id);
        assertThat(causes).containsExactly(RemovalCause.WITHDREW);
    }

    @Test
    @Tag("long")
    void anExpiryAfterARemoveThatNeverAppliedIsStillAnExpiry() throws Exception {
        StoreEntry entry = add(store, record);
        FaultProxy.Trap trap = proxy.trap("/p/s/" + id, FaultProxy.Fault.HOLD);
        Future<WriteResult> remove = async(() -> store.remove(id, entry.incarnation(), RemovalCause.WITHDREW));
        trap.awaitSprung();
        proxy.refuse(true);
        assertThat(remove.get()).isEqualTo(new WriteResult.Indeterminate());
        proxy.refuse(false);
        awaitState(store, Continuity.LIVE);

        nanos.addAndGet(TTL.toNanos());
        store.reap();

        await().untilAsserted(() -> assertThat(causes).containsExactly(RemovalCause.EXPIRED));
    }

    @Test
    @Tag("long")
    void aPutThatAppliedUnheardIsFoundByTheReadBack() throws Exception {
        FaultProxy.Trap trap = proxy.trap(record.op().toString(), FaultProxy.Fault.STRAGGLE);
        Future<WriteResult> put = async(() -> store.put(record, ABSENT));
        trap.awaitSprung();
        proxy.blackHole(true);
        trap.release();
        assertThat(put.get()).isEqualTo(new WriteResult.Indeterminate());
        assertThat(stored()).contains(record.op().toString());

        proxy.blackHole(false);
        awaitState(store, Continuity.LIVE);

        assertThat(store.resolve(id, record.op())).hasValue(store.get(id).incarnation());
    }

    @Test
    void aPutThatIsDelayedPastItsReadBackNeverApplies() throws Exception {
        FaultProxy.Trap trap = proxy.trap(record.op().toString(), FaultProxy.Fault.STRAGGLE);
        Future<WriteResult> put = async(() -> store.put(record, ABSENT));
        trap.awaitSprung();
        proxy.blackHole(true);
        assertThat(put.get()).isEqualTo(new WriteResult.Indeterminate());
        proxy.blackHole(false);
        awaitState(store, Continuity.LIVE);
        assertThat(store.resolve(id, record.op())).isEmpty();
        assertThat(etcd.ctl("get", "/p/op/" + record.op())).isNotEmpty();

        trap.release();

        staysStored("");
        assertThat(store.size()).isZero();
    }

    @Test
    void aDelayedChangeOfServicesCannotUndoALaterOne() throws Exception {
        long incarnation = add(store, record).incarnation();
        FaultProxy.Trap trap = proxy.trap("earlier", FaultProxy.Fault.STRAGGLE);
        store.setServices(id, incarnation, Map.of("earlier", Endpoint.parse("10.0.0.1:80")));
        trap.awaitSprung();
        awaitState(store, Continuity.LIVE);
        assertThat(store.setServices(id, incarnation, Map.of("later", Endpoint.parse("10.0.0.1:80"))))
                .isEqualTo(new WriteResult.Applied(incarnation));
        String settled = stored();

        trap.release();

        staysStored(settled);
        assertThat(store.get(id).record().services()).containsOnlyKeys("later");
    }

    @Test
    @Tag("long")
    void aWriteThatNeverLeftFailsForCertain() {
        proxy.refuse(true);
        awaitState(store, Continuity.DEGRADED);

        assertThatThrownBy(() -> store.put(record, ABSENT)).isInstanceOf(HubException.class);

        proxy.refuse(false);
        awaitState(store, Continuity.LIVE);
        staysStored("");
    }

    @Test
    @Tag("long")
    void aWriteBehindASlowCommitIsRefusedAndTheLogSaysWhy() throws Exception {
        FaultProxy.Trap trap = proxy.trap(record.op().toString(), FaultProxy.Fault.HOLD);
        Future<WriteResult> slow = async(() -> store.put(record, ABSENT));
        trap.awaitSprung();
        Future<WriteResult> behind = async(() -> store.put(record(InstanceId.random()), ABSENT));
        await().during(Duration.ofMillis(1600)).until(() -> !slow.isDone());
        trap.release();

        assertThatThrownBy(behind::get).hasMessageContaining("an earlier request to etcd took too long");
        assertThat(store.list()).extracting(StoreEntry::instanceId).containsExactly(id);
        assertThat(log()).contains("A commit held up the hub's writes");
    }
}
