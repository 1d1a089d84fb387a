package dev.muster.hub.raft.internal.folder;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.text.Text;
import dev.muster.discovery.internal.text.TextFiles;
import dev.muster.hub.raft.internal.format.Snapshot;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.ratis.server.protocol.TermIndex;
import org.apache.ratis.server.storage.RaftStorage;
import org.apache.ratis.server.storage.RaftStorageMetadata;
import org.apache.ratis.util.FileUtils;
import org.apache.ratis.util.SizeInBytes;
import org.jspecify.annotations.Nullable;

/**
 * A hub's folder, held by this process.
 *
 * <pre>
 * muster.json              whose it is, and its format
 * lock
 * raft/CLUSTER/current/    Ratis's log, term and members
 * raft/CLUSTER/sm/         the latest snapshot
 * </pre>
 */
public final class DataFolder implements Closeable {
    private static final String IDENTITY_FILE = "muster.json";
    private static final int LEAST_FREE_BYTES = 4 << 20;

    private final Path path;
    private final boolean temporary;
    private final FolderLock lock;
    private final MetadataFiles metadata = new MetadataFiles(() -> storage().resolve("current"));
    private volatile Identity identity;

    private DataFolder(Path path, boolean temporary, FolderLock lock, Identity identity) {
        this.path = path;
        this.temporary = temporary;
        this.lock = lock;
        this.identity = identity;
    }

    /**
     * Takes a folder, or makes it. One that it refuses is left as it was.
     *
     * @param given empty for a temporary one
     * @param address null for a hub that runs alone
     */
    public static DataFolder open(Optional<Path> given, String name, @Nullable String address) throws IOException {
        Path path = given.isPresent() ? given.get().toAbsolutePath() : Files.createTempDirectory("muster-data-");
        if (Files.exists(path) && !Files.isDirectory(path)) {
            throw new IOException("it is a file");
        }
        if (!Files.exists(path)) {
            Files.createDirectories(
                    path, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
            DurableFiles.sync(requireNonNull(path.getParent()));
        }
        // A folder that is not this release's gets no lock file.
        readIdentity(path);
        FolderLock lock = FolderLock.take(path);
        try {
            DataFolder folder = new DataFolder(path, given.isEmpty(), lock, identify(path, name, address));
            if (folder.identity.cluster() == null) {
                // The hub may have stopped in the middle of assignTo.
                FileUtils.deleteFully(folder.raftFolder());
            }
            return folder;
        } catch (IOException | RuntimeException e) {
            lock.close();
            throw e;
        }
    }

    /** Takes a folder in order to read it, whoever's it is. */
    public static DataFolder openToRead(Path path) throws IOException {
        Identity identity = readIdentity(path)
                .filter(found -> found.cluster() != null)
                .orElseThrow(() -> new IOException("it holds no hub's state"));
        return new DataFolder(path, false, FolderLock.take(path), identity);
    }

    private static Identity identify(Path path, String name, @Nullable String address) throws IOException {
        Identity found = readIdentity(path).orElse(null);
        if (found != null
                && Objects.equals(found.self().address(), address)
                && (address == null || found.self().name().equals(name))) {
            return found;
        }
        if (found != null && found.cluster() != null) {
            throw new IOException("it belongs to "
                    + describe(found.self().name(), found.self().address()) + ", and this is " + describe(name, address)
                    + " (to take its registrations, give it to --restore, with a new folder)");
        }
        Identity fresh = new Identity(Peer.random(name, address), null, List.of());
        write(path, fresh);
        return fresh;
    }

    private static String describe(String name, @Nullable String address) {
        return address == null ? "a hub that runs alone" : "the member " + name + "=" + address + " of a cluster";
    }

    private static Optional<Identity> readIdentity(Path path) throws IOException {
        Path file = path.resolve(IDENTITY_FILE);
        if (!Files.exists(file)) {
            if (Files.exists(path.resolve("raft"))) {
                throw new IOException("it is damaged: " + IDENTITY_FILE + " is missing");
            }
            return Optional.empty();
        }
        try {
            return Optional.of(Identity.read(Json.parse(TextFiles.read(file, 1 << 20, TextFiles::decode))));
        } catch (MalformedException e) {
            throw new IOException(IDENTITY_FILE + ": " + Text.describe(e), e);
        }
    }

    private static void write(Path path, Identity identity) throws IOException {
        DurableFiles.replace(
                path.resolve(IDENTITY_FILE), out -> out.write((Json.text(identity.tree()) + "\n").getBytes(UTF_8)));
    }

    public Path path() {
        return path;
    }

    public Identity identity() {
        return identity;
    }

    /** The folder in which Ratis has one for each cluster. */
    public Path raftFolder() {
        return path.resolve("raft");
    }

    private Path storage() {
        return raftFolder().resolve(requireNonNull(identity.cluster()).toString());
    }

    public LogFiles log() {
        return new LogFiles(storage().resolve("current"), identity.self().address() == null);
    }

    public MetadataFiles metadata() {
        return metadata;
    }

    public SnapshotFiles snapshots() {
        return new SnapshotFiles(storage().resolve("sm"));
    }

    /**
     * Gives an empty folder to a cluster. The log's files come first, so that from here on their absence is damage, and never a
     * member that may vote afresh.
     *
     * @param seed the state to begin with, if any
     */
    public void assignTo(UUID cluster, List<Peer> founders, @Nullable Snapshot seed) throws IOException {
        FileUtils.deleteFully(raftFolder());
        Path storage = raftFolder().resolve(cluster.toString());
        try (RaftStorage raft = RaftStorage.newBuilder()
                .setDirectory(storage.toFile())
                .setOption(RaftStorage.StartupOption.FORMAT)
                .setStorageFreeSpaceMin(SizeInBytes.ZERO)
                .build()) {
            raft.initialize();
        }
        if (seed != null) {
            new SnapshotFiles(storage.resolve("sm")).write(TermIndex.valueOf(0, 1), seed);
        }
        for (Path made : List.of(storage.resolve("current"), storage, raftFolder())) {
            DurableFiles.sync(made);
        }
        Identity assigned = new Identity(identity.self(), cluster, founders);
        write(path, assigned);
        identity = assigned;
    }

    /** Throws unless there is room to go on. A quota or a failed disk shows only in a real write. */
    public void checkWritable() throws IOException {
        if (Files.getFileStore(path).getUsableSpace() < LEAST_FREE_BYTES) {
            throw new IOException("under 4 MiB are free");
        }
        Path probe = path.resolve("probe.tmp");
        DurableFiles.replace(probe, out -> out.write(new byte[LEAST_FREE_BYTES / 2]));
        Files.delete(probe);
    }

    /** Throws if anything is damaged but the last write, and then changes nothing. That write it undoes. */
    public void checkAndRepair() throws IOException {
        long snapshotIndex = snapshots().check();
        AtomicReference<TermIndex> last = new AtomicReference<>(TermIndex.valueOf(0, -1));
        Optional<LogFiles.TornWrite> torn = log().read(snapshotIndex, entry -> last.set(TermIndex.valueOf(entry)));
        TermIndex end = requireNonNull(last.get());
        if (metadata.readVote().getTerm() < end.getTerm()) {
            // Ratis goes on taking entries in a term that it could not save. An earlier leader must not overwrite them.
            metadata.saveVote(RaftStorageMetadata.valueOf(end.getTerm(), null));
        }
        metadata.flush();
        if (torn.isPresent()) {
            torn.get().undo();
        }
        if (end.getIndex() < snapshotIndex) {
            // The hub stopped while it installed a snapshot. Ratis would go on writing to the old log, and find a gap.
            log().delete();
        }
        FileUtils.deleteFully(snapshots().receivingFolder());
    }

    @Override
    public void close() throws IOException {
        lock.close();
        if (temporary) {
            FileUtils.deleteFully(path);
        }
    }
}
