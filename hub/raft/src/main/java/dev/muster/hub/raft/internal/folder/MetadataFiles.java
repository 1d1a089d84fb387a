package dev.muster.hub.raft.internal.folder;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Properties;
import java.util.function.Supplier;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.server.storage.RaftStorageMetadata;
import org.jspecify.annotations.Nullable;

/**
 * The files with a member's term and vote, and with the members, in Ratis's format. Ratis puts a new copy of either in place even
 * if writing it has failed, so a full disk would leave it empty. Thread-safe.
 */
public final class MetadataFiles {
    static final String VOTE = "raft-meta";
    static final String MEMBERS = "raft-meta.conf";

    private final Supplier<Path> folder;
    private @Nullable LogEntryProto unsavedMembers;

    MetadataFiles(Supplier<Path> folder) {
        this.folder = folder;
    }

    public synchronized RaftStorageMetadata readVote() throws IOException {
        byte[] bytes = Files.readAllBytes(folder.get().resolve(VOTE));
        try {
            Properties vote = new Properties();
            vote.load(new ByteArrayInputStream(bytes));
            return RaftStorageMetadata.valueOf(
                    Long.parseLong(vote.getProperty("term")), RaftPeerId.valueOf(vote.getProperty("votedFor", "")));
        } catch (IllegalArgumentException e) {
            throw new IOException("it is damaged: its log's file " + VOTE + " is unreadable", e);
        }
    }

    public synchronized void saveVote(RaftStorageMetadata metadata) throws IOException {
        Properties vote = new Properties();
        vote.setProperty("term", Long.toString(metadata.getTerm()));
        vote.setProperty("votedFor", metadata.getVotedFor().toString());
        DurableFiles.replace(folder.get().resolve(VOTE), out -> vote.store(out, null));
    }

    /** If it fails, {@link #flush} tries again. */
    public synchronized void saveMembers(LogEntryProto members) throws IOException {
        unsavedMembers = members;
        flush();
    }

    /** Until this has returned, only the log may have the latest members. */
    public synchronized void flush() throws IOException {
        if (unsavedMembers != null) {
            DurableFiles.replace(folder.get().resolve(MEMBERS), unsavedMembers::writeTo);
            unsavedMembers = null;
        }
    }
}
