package dev.muster.tests.etcd;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Lease;
import dev.muster.discovery.View;
import dev.muster.tests.servers.EtcdCluster;
import dev.muster.tests.servers.FaultProxy;
import dev.muster.tests.support.Events;
import dev.muster.tests.support.Fleet;
import dev.muster.tests.support.HubFixture;
import dev.muster.tests.support.Owner;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A hub whose etcd stops, forgets or cannot be reached. */
@Tag("long")
class EtcdTroubleTest extends HubFixture {
    static final Duration TTL = Duration.ofSeconds(2);

    EtcdCluster etcd;

    int members() {
        return 1;
    }

    @BeforeEach
    void startEtcd() {
        etcd = closing(EtcdCluster.start(members()));
    }

    Fleet fleetOn(String hosts) throws InterruptedException {
        set("store", "etcd://" + hosts + "/hub?lock_ttl=30s", "node_port", 0);
        startEmpty();
        closing(hub);
        return closing(new Fleet(uri(), TTL));
    }

    void awaitNotReady() {
        await().until(() -> open.get("/v1/ready").status() == 503);
    }

    @Test
    void whileEtcdIsDownForThreeTtlsLookupsGoOnAndThenNobodyAliveIsEvicted() throws Exception {
        Fleet fleet = fleetOn(etcd.hosts());
        Events watch = closing(open.events("/v1/services/s/watch"));
        watch.next("initial");

        etcd.killAll();

        watch.next("disconnected");
        open.get("/v1/services/s/endpoints/watch").isError(503, "unavailable").says("degraded");
        View latecomer = closing(
                        View.builder(client(), "s").onError(failure -> {}).follow())
                .awaitLoaded(PATIENCE);
        stays(TTL.multipliedBy(3), () -> listedIds("s").size() == 6);
        assertThat(List.of(fleet.view, latecomer))
                .allMatch(view ->
                        view.status() == View.Status.STALE && view.endpoints().size() == 6);
        etcd.startAll();
        fleet.add("afterwards");
        fleet.assertUnharmed();
        await().until(() -> latecomer.status() == View.Status.CURRENT
                && latecomer.endpoints().size() == 7);
    }

    @Test
    void aStandbyWhoseFirstWriteIsLostStandsByAgainAndThenServes() throws Exception {
        FaultProxy proxy = closing(new FaultProxy(etcd.members().getFirst().port()));
        FaultProxy.Trap trap = proxy.trap("\"pinned\":true", FaultProxy.Fault.BLACK_HOLE);
        set("standby", true, "step_timeout_ms", 1500, "node_port", 0);
        set("store", "etcd://127.0.0.1:" + proxy.port() + "/hub?lock_ttl=5s");

        startEmpty();
        closing(hub);

        trap.awaitSprung();
        open.get("/v1/ready").is(200);
        assertThat(control.get("/v1/instances").json().get("instances")).hasSize(1);
    }

    @Test
    void aRemovalThatWasCompactedAwayStillReachesViews() throws Exception {
        FaultProxy proxy = closing(new FaultProxy(etcd.members().getFirst().port()));
        Fleet fleet = fleetOn("127.0.0.1:" + proxy.port());
        Owner removed = plain("s", "'id':'a','host':'10.0.0.1','port':80,'ttl_ms':600000");
        await().until(() -> fleet.view.endpoints().size() == 7);
        proxy.refuse(true);
        awaitNotReady();
        etcd.ctl("del", "/hub/i/" + removed.id());
        etcd.compact();

        proxy.refuse(false);

        fleet.add("c");
        assertThat(fleet.view.endpoints()).extracting(Endpoint::id).doesNotContain("a");
        removed.heartbeat().isError(404, "not_found");
        fleet.assertUnharmed();
    }

    @Test
    void aRestoreOfAnOlderSnapshotLosesNobodyAndNewIncarnationsAreNotTakenForStale() throws Exception {
        Fleet fleet = fleetOn(etcd.hosts());
        etcd.snapshot();
        IntStream.range(0, 20).forEach(i -> fleet.add("later " + i));
        Lease lease = fleet.client.register("other", Endpoint.parse("10.0.0.1:80"), Duration.ofMinutes(10));
        long revision = fleet.client.resolve("s").revision();

        etcd.restoreSnapshot();

        fleet.add("afterwards");
        Lease updated = fleet.client.update(lease, lease.endpoint().withWeight(1));
        assertThat(fleet.client.resolve("other").endpoints()).containsExactly(updated.endpoint());
        fleet.client.deregister(updated);
        assertThat(listedIds("other")).isEmpty();
        assertThat(fleet.client.resolve("s").revision()).isGreaterThan(revision);
        fleet.assertUnharmed();
    }
}
