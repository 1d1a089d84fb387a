package dev.muster.hub.etcd;

import dev.muster.hub.server.spi.HubStore;
import dev.muster.hub.testkit.HubStoreContract;
import dev.muster.tests.servers.EtcdCluster;
import java.util.Optional;
import java.util.UUID;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;

@Tag("long")
class StoreOnOldestEtcdTest extends HubStoreContract {
    private static EtcdCluster etcd;

    @BeforeAll
    static void startEtcd() {
        etcd = EtcdCluster.startOldest();
    }

    @AfterAll
    static void stopEtcd() {
        Optional.ofNullable(etcd).ifPresent(EtcdCluster::close);
    }

    @Override
    protected HubStore open() throws InterruptedException {
        return EtcdStores.connect("etcd://" + etcd.hosts() + "/" + UUID.randomUUID());
    }
}
