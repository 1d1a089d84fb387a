package dev.muster.hub.raft.internal.consensus;

import dev.muster.hub.raft.internal.folder.MetadataFiles;
import java.io.IOException;
import java.lang.reflect.Field;
import java.nio.channels.ClosedByInterruptException;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.ratis.server.storage.RaftStorage;
import org.apache.ratis.server.storage.RaftStorageMetadata;
import org.apache.ratis.server.storage.RaftStorageMetadataFile;

/** Saves the term and the vote for Ratis, so that a failed write keeps the old ones and is reported. */
record DurableVote(MetadataFiles files, RaftNode.Events events) implements RaftStorageMetadataFile {
    /** Ratis has an interface for this file, but no way to supply one. */
    @SuppressWarnings("unchecked")
    void installIn(RaftStorage storage) {
        try {
            ((AtomicReference<RaftStorageMetadataFile>) field(field(storage, "metaFile"), "ref")).set(this);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("this version of Ratis does not let the hub save its own vote", e);
        }
    }

    private static Object field(Object owner, String name) throws ReflectiveOperationException {
        Field field = owner.getClass().getDeclaredField(name);
        field.setAccessible(true);
        return field.get(owner);
    }

    @Override
    public RaftStorageMetadata getMetadata() throws IOException {
        return files.readVote();
    }

    @Override
    public void persist(RaftStorageMetadata metadata) throws IOException {
        try {
            files.saveVote(metadata);
        } catch (ClosedByInterruptException stopped) {
            throw stopped;
        } catch (IOException e) {
            events.logFailed(e);
            throw e;
        }
    }
}
