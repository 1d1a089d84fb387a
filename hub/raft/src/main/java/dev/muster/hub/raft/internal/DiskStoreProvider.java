package dev.muster.hub.raft.internal;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.raft.internal.consensus.MemberClient;
import dev.muster.hub.raft.internal.folder.DataFolder;
import dev.muster.hub.raft.internal.folder.Identity;
import dev.muster.hub.raft.internal.format.Snapshot;
import dev.muster.hub.server.HubStartException;
import dev.muster.hub.server.internal.cluster.ReplicatedStore;
import dev.muster.hub.server.internal.config.DiskOptions;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Opens the store of {@code store: disk}. */
public final class DiskStoreProvider implements ReplicatedStore.Provider {
    @Override
    public ReplicatedStore open(DiskOptions options) throws InterruptedException {
        Snapshot seed = options.restore().map(Backups::read).orElse(null);
        DiskOptions.Cluster cluster = options.cluster();
        String address = cluster == null
                ? null
                : requireNonNull(cluster.members().get(options.name())).address();
        try {
            DataFolder folder = DataFolder.open(options.folder(), options.name(), address);
            Neighbours neighbours =
                    cluster == null ? null : new Neighbours(folder, cluster, new MemberClient(cluster.listener()));
            RaftStore store = new RaftStore(folder, options, neighbours);
            try {
                prepare(folder, neighbours, seed);
            } catch (IOException | InterruptedException | RuntimeException e) {
                store.close();
                throw e;
            }
            return store;
        } catch (IOException e) {
            throw unusable(options.folder(), e);
        }
    }

    private static void prepare(DataFolder folder, @Nullable Neighbours neighbours, @Nullable Snapshot seed)
            throws IOException, InterruptedException {
        Identity identity = folder.identity();
        if (identity.cluster() == null) {
            if (neighbours == null || seed != null) {
                folder.assignTo(UUID.randomUUID(), List.of(identity.self()), seed);
            }
            return;
        }
        if (seed != null) {
            throw new IOException(
                    "it is not empty, so nothing was restored (once a hub has been restored, leave out --restore)");
        }
        if (neighbours != null) {
            Survey survey = neighbours.survey(List.of());
            Optional<UUID> other = survey.otherCluster();
            if (other.isPresent()) {
                throw new IOException(Neighbours.ofAnotherCluster(survey, other.get()));
            }
        }
        folder.checkAndRepair();
    }

    static HubStartException unusable(Optional<Path> folder, IOException cause) {
        return new HubStartException(
                "cannot use the folder " + folder.map(Path::toString).orElse("for temporary files") + ": "
                        + Text.describe(cause)
                        + ". Choose another with --data (data), or keep nothing with --store memory",
                cause);
    }
}
