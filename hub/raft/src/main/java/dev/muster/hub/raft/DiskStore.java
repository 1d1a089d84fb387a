package dev.muster.hub.raft;

import dev.muster.hub.raft.internal.DiskStoreProvider;
import dev.muster.hub.server.HubStartException;
import dev.muster.hub.server.internal.config.DiskOptions;
import dev.muster.hub.server.spi.HubStore;
import java.nio.file.Path;

/** Opens the store of a hub that runs alone, for {@code Hub.Builder.store}. A member of a cluster is set up by its config instead. */
public final class DiskStore {
    private DiskStore() {}

    /**
     * Takes a folder, or makes it. The store serves one hub, which closes it when it stops.
     *
     * @throws HubStartException if the folder cannot be used
     */
    public static HubStore open(Path folder) throws InterruptedException {
        return new DiskStoreProvider().open(DiskOptions.alone(folder));
    }
}
