package dev.muster.hub.raft.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.discovery.MonotonicClock;
import dev.muster.hub.raft.internal.state.NoHub;
import dev.muster.hub.server.internal.cluster.ReplicatedStore;
import dev.muster.hub.server.internal.config.DiskOptions;
import dev.muster.hub.server.spi.HubStore;
import dev.muster.hub.testkit.HubStoreContract;
import java.time.Duration;
import java.util.Optional;

class RaftStoreTest extends HubStoreContract {
    @Override
    protected HubStore open() throws InterruptedException {
        ReplicatedStore store = new DiskStoreProvider()
                .open(new DiskOptions(Optional.empty(), "hub", Optional.empty(), Duration.ofMinutes(1), null));
        store.start(new NoHub(), MonotonicClock.system());
        assertThat(store.awaitLoaded(Duration.ofMinutes(1))).isTrue();
        return store;
    }
}
