package dev.muster.hub.raft.internal.folder;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.raft.internal.format.Snapshot;
import dev.muster.hub.raft.internal.format.SnapshotFormat;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.stream.Stream;
import org.apache.ratis.server.protocol.TermIndex;
import org.apache.ratis.server.storage.FileInfo;
import org.apache.ratis.server.storage.RaftStorage;
import org.apache.ratis.statemachine.SnapshotInfo;
import org.apache.ratis.statemachine.SnapshotRetentionPolicy;
import org.apache.ratis.statemachine.StateMachineStorage;
import org.apache.ratis.statemachine.impl.SimpleStateMachineStorage;
import org.apache.ratis.statemachine.impl.SingleFileSnapshotInfo;
import org.jspecify.annotations.Nullable;

/** The latest snapshot, where Ratis looks for one to send and puts one that it has received. */
public final class SnapshotFiles implements StateMachineStorage {
    private final Path folder;
    private volatile @Nullable SingleFileSnapshotInfo latest;

    SnapshotFiles(Path folder) {
        this.folder = folder;
    }

    /** Looks for the latest snapshot, and returns its index, or -1 if there is none. Throws if it is damaged. */
    public long check() throws IOException {
        SingleFileSnapshotInfo found = find();
        latest = found;
        if (found == null) {
            return -1;
        }
        try {
            SnapshotFormat.check(pathOf(found));
        } catch (MalformedException e) {
            throw new IOException(pathOf(found).getFileName() + ": " + Text.describe(e), e);
        }
        return found.getIndex();
    }

    private @Nullable SingleFileSnapshotInfo find() throws IOException {
        try (Stream<Path> files = Files.isDirectory(folder) ? Files.list(folder) : Stream.empty()) {
            return files.filter(file -> SimpleStateMachineStorage.SNAPSHOT_REGEX
                            .matcher(file.getFileName().toString())
                            .matches())
                    .map(file -> info(file, SimpleStateMachineStorage.getTermIndexFromSnapshotFile(file.toFile())))
                    .max(Comparator.comparingLong(SnapshotInfo::getIndex))
                    .orElse(null);
        }
    }

    private static SingleFileSnapshotInfo info(Path file, TermIndex last) {
        return new SingleFileSnapshotInfo(new FileInfo(file, null), last);
    }

    private static Path pathOf(SingleFileSnapshotInfo snapshot) {
        return snapshot.getFile().getPath();
    }

    /** The latest that {@link #check} found. */
    public Snapshot read() throws IOException {
        return SnapshotFormat.read(pathOf(requireNonNull(latest)));
    }

    /** Where Ratis keeps a snapshot while it is receiving it. */
    Path receivingFolder() {
        return folder.resolveSibling("tmp");
    }

    /** Ratis leaves a snapshot that it has received to the system's cache. */
    public void syncReceived() throws IOException {
        try (Stream<Path> received = Files.exists(receivingFolder()) ? Files.walk(receivingFolder()) : Stream.empty()) {
            for (Path path : received.toList()) {
                DurableFiles.sync(path);
            }
        }
    }

    /** Ratis installs a snapshot by renaming its folder. */
    public void syncInstalled() throws IOException {
        DurableFiles.sync(requireNonNull(folder.getParent()));
    }

    public long latestBytes() {
        SingleFileSnapshotInfo current = latest;
        return current == null ? 0 : pathOf(current).toFile().length();
    }

    /** Replaces every earlier snapshot. */
    public void write(TermIndex last, Snapshot snapshot) throws IOException {
        Path file = Files.createDirectories(folder)
                .resolve(SimpleStateMachineStorage.getSnapshotFileName(last.getTerm(), last.getIndex()));
        DurableFiles.replace(file, out -> SnapshotFormat.write(out, snapshot));
        latest = info(file, last);
        try (Stream<Path> files = Files.list(folder)) {
            for (Path older : files.filter(other -> !other.equals(file)).toList()) {
                Files.delete(older);
            }
        }
    }

    @Override
    public @Nullable SnapshotInfo getLatestSnapshot() {
        return latest;
    }

    @Override
    public void init(RaftStorage storage) {}

    @Override
    public void format() {}

    @Override
    public void cleanupOldSnapshots(SnapshotRetentionPolicy policy) {}
}
