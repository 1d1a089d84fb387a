package dev.muster.hub.etcd.internal;

import dev.muster.discovery.etcd.internal.EtcdUri;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.spi.RegistryUri;
import java.time.Duration;

/** What a store's URI says. */
record StoreUri(EtcdUri etcd, Keys keys, Duration lockTtl, Duration custodyTtl) {
    static StoreUri of(RegistryUri uri) {
        EtcdUri etcd = new EtcdUri(uri, "lock_ttl", "custody_ttl");
        Duration lockTtl = etcd.options().duration("lock_ttl", Duration.ofSeconds(10), Duration.ofSeconds(2));
        // The records must outlast a dead hub's lock, though their last renewal may be a third of their TTL old.
        Duration least = lockTtl.multipliedBy(3);
        Duration custodyTtl =
                etcd.options().duration("custody_ttl", Deadline.longer(Duration.ofMinutes(5), least), least);
        return new StoreUri(etcd, new Keys(etcd.prefix("/velo-hub/default")), lockTtl, custodyTtl);
    }
}
