package dev.muster.hub.etcd;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.muster.hub.protocol.HubException;
import dev.muster.hub.server.spi.Continuity;
import dev.muster.hub.server.spi.HubStore;
import dev.muster.hub.server.spi.StoreEntry;
import dev.muster.hub.server.spi.StoreException;
import dev.muster.hub.server.spi.StoreRecord;
import dev.muster.hub.server.spi.WriteResult;
import dev.muster.node.InstanceId;
import dev.muster.tests.servers.FaultProxy;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** One hub to a prefix, and records that outlive it. */
class PrefixOwnershipTest extends StoreFixture {
    @Test
    void aSecondStoreIsRefusedButAStandbyWaitsAndFindsEverything() throws Exception {
        HubStore first = open(uri("lock_ttl=2s"));
        StoreEntry entry = add(first);
        Future<HubStore> standby = async(() -> EtcdStores.standBy(uri("")));

        assertThatThrownBy(() -> open(uri("lock_ttl=2s")))
                .isInstanceOf(StoreException.class)
                .hasMessageContaining("another hub holds the prefix \"/p/\"");
        assertThat(standby).isNotDone();
        first.close();

        HubStore second = closing(standby.get());
        assertThat(second.list()).containsExactly(entry);
        assertThat(second.generation()).isEqualTo(first.generation());
        assertThat(first.continuity()).isNotEqualTo(Continuity.LIVE);
    }

    @Test
    void aStoreThatIsCutOffStopsBeingLiveBeforeAnotherCanStartAndCommitsNothing() throws Exception {
        FaultProxy proxy = proxy();
        HubStore first = open(proxy, "lock_ttl=2s&timeout=60s");
        StoreRecord late = record(InstanceId.random());
        FaultProxy.Trap trap = proxy.trap(late.op().toString(), FaultProxy.Fault.STRAGGLE);
        Future<WriteResult> put = async(() -> first.put(late, HubStore.ABSENT));
        trap.awaitSprung();
        proxy.blackHole(true);

        await().until(() -> etcd.ctl("get", "/p/hub").isEmpty());
        assertThat(first.continuity()).isEqualTo(Continuity.DEGRADED);

        HubStore second = open(uri(""));
        trap.release();
        proxy.blackHole(false);
        proxy.refuse(true);
        proxy.refuse(false);
        awaitState(first, Continuity.FENCED);
        assertThat(put.get()).isEqualTo(new WriteResult.Indeterminate());
        assertThatThrownBy(() -> add(first)).isInstanceOf(HubException.class);
        StoreEntry own = add(second);
        assertThat(second.list()).containsExactly(own);
    }

    @Test
    void aLockThatIsDeletedOrRewrittenFences() throws Exception {
        HubStore first = open(uri("lock_ttl=60s"));
        etcd.ctl("del", "/p/hub");
        awaitState(first, Continuity.FENCED);

        HubStore second = open(uri("lock_ttl=60s"));
        first.close();
        add(second);
        etcd.ctl("put", "/p/hub", etcd.ctl("get", "/p/hub", "--print-value-only"));
        awaitState(second, Continuity.FENCED);
    }

    @Test
    @Tag("long")
    void recordsLastWhileAnyHubRenewsThemAndThenGoWithTheirGeneration() throws Exception {
        String uri = uri("lock_ttl=2s&custody_ttl=6s");
        HubStore first = open(uri);
        StoreEntry entry = add(first);
        first.close();

        HubStore second = open(uri);
        await().during(Duration.ofSeconds(7)).until(() -> second.list().equals(List.of(entry)));
        second.close();
        await().until(() ->
                etcd.ctl("get", "--prefix", "/p/", "--keys-only").strip().equals("/p/b"));

        assertThat(open(uri).generation()).isNotEqualTo(first.generation());
    }

    @Test
    void aStandbyOutwaitsAnEtcdThatIsDownAndEndsOnAnInterrupt() throws Exception {
        etcd.killAll();
        assertThatThrownBy(() -> open(uri("")))
                .isInstanceOf(StoreException.class)
                .hasMessageContainingAll(etcd.hosts(), "out of reach", "refused");
        Future<HubStore> standby = async(() -> EtcdStores.standBy(uri("")));
        await().until(() -> log().contains("Standing by"));
        etcd.startAll();
        assertThat(closing(standby.get()).continuity()).isEqualTo(Continuity.LIVE);

        Thread.currentThread().interrupt();
        assertThatThrownBy(() -> EtcdStores.standBy(uri(""))).isInstanceOf(InterruptedException.class);
    }
}
