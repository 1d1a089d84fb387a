package dev.muster.hub.raft.internal;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.raft.internal.folder.DataFolder;
import dev.muster.hub.raft.internal.folder.SnapshotFiles;
import dev.muster.hub.raft.internal.format.Snapshot;
import dev.muster.hub.raft.internal.format.SnapshotFormat;
import dev.muster.hub.raft.internal.state.NoHub;
import dev.muster.hub.raft.internal.state.ReplicatedState;
import dev.muster.hub.server.HubStartException;
import dev.muster.hub.server.internal.store.EntryTable;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The registrations, on their way out of one cluster or into a new one. */
final class Backups {
    private Backups() {}

    /** In pieces, so that a large one needs no large array. */
    static List<byte[]> encode(Snapshot backup) {
        List<byte[]> pieces = new ArrayList<>();
        OutputStream collector = new OutputStream() {
            @Override
            public void write(int value) {
                pieces.add(new byte[] {(byte) value});
            }

            @Override
            public void write(byte[] bytes, int offset, int length) {
                pieces.add(Arrays.copyOfRange(bytes, offset, offset + length));
            }
        };
        try {
            SnapshotFormat.write(collector, backup);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return pieces;
    }

    /** Reads a backup, or the folder of a hub that has stopped, and changes neither. */
    static Snapshot read(Path source) {
        NoHub nobody = new NoHub();
        ReplicatedState state = new ReplicatedState(new EntryTable(), nobody, () -> 0, nobody);
        try {
            if (Files.isDirectory(source)) {
                replay(source, state);
            } else {
                state.restore(0, SnapshotFormat.read(source));
            }
        } catch (IOException | MalformedException e) {
            throw new HubStartException("cannot restore from " + source + ": " + Text.describe(e), e);
        }
        return state.backup();
    }

    /** The folder does not say which entries were committed, so all count. That keeps every one that was acknowledged and reached it. */
    private static void replay(Path source, ReplicatedState state) throws IOException {
        try (DataFolder folder = DataFolder.openToRead(source)) {
            SnapshotFiles snapshots = folder.snapshots();
            long index = snapshots.check();
            if (index >= 0) {
                state.restore(index, snapshots.read());
            }
            folder.log().read(index, entry -> {
                if (entry.hasStateMachineLogEntry()) {
                    state.apply(
                            entry.getTerm(),
                            entry.getIndex(),
                            entry.getStateMachineLogEntry().getLogData().toByteArray());
                }
            });
        }
    }
}
