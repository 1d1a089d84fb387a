package dev.muster.hub.raft.internal.consensus;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.raft.internal.folder.DataFolder;
import dev.muster.hub.raft.internal.folder.MetadataFiles;
import dev.muster.hub.raft.internal.folder.SnapshotFiles;
import dev.muster.hub.raft.internal.format.Batch;
import dev.muster.hub.raft.internal.state.ReplicatedState;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.ClosedByInterruptException;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.proto.RaftProtos.RaftConfigurationProto;
import org.apache.ratis.protocol.Message;
import org.apache.ratis.protocol.RaftClientRequest;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.protocol.TermIndex;
import org.apache.ratis.server.raftlog.RaftLog;
import org.apache.ratis.server.storage.RaftStorage;
import org.apache.ratis.statemachine.StateMachineStorage;
import org.apache.ratis.statemachine.TransactionContext;
import org.apache.ratis.statemachine.impl.BaseStateMachine;
import org.apache.ratis.thirdparty.com.google.protobuf.ByteString;
import org.apache.ratis.util.LifeCycle;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Ratis's view of the {@link ReplicatedState}. Each opening of the log has a new one, and the state outlasts them. */
final class HubStateMachine extends BaseStateMachine {
    private static final Logger LOG = LoggerFactory.getLogger(HubStateMachine.class);

    /** A snapshot is due when the log has grown by this much, or by the last snapshot's size if that is more. */
    private static final long LEAST_LOG_BYTES = 4 << 20;

    /** About what an entry costs beyond its batch, on disk and in Ratis's index. */
    private static final int ENTRY_OVERHEAD_BYTES = 256;

    /** These run just before each entry is applied, and must not block. */
    final List<Runnable> commitListeners = new CopyOnWriteArrayList<>();

    private final ReplicatedState state;
    private final SnapshotFiles snapshots;
    private final MetadataFiles metadata;
    private final RaftNode.Events events;

    /** Keeps a snapshot that Ratis is installing from meeting one that is being written. */
    private final Object snapshotLock = new Object();

    private long snapshotBytes;
    private long logBytes;

    /** The term of the last entry of members, with which each leader begins. */
    private long membersTerm;

    HubStateMachine(ReplicatedState state, DataFolder folder, RaftNode.Events events) {
        this.state = state;
        this.snapshots = folder.snapshots();
        this.metadata = folder.metadata();
        this.events = events;
    }

    @Override
    public void initialize(RaftServer server, RaftGroupId group, RaftStorage storage) throws IOException {
        super.initialize(server, group, storage);
        new DurableVote(metadata, events).installIn(storage);
        getLifeCycle().startAndTransition(this::loadSnapshot, IOException.class);
    }

    /** Ratis calls this just before it puts a snapshot that it has received in place of the old one. */
    @Override
    public void pause() {
        try {
            metadata.flush();
            snapshots.syncReceived();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        synchronized (snapshotLock) {
            if (getLifeCycle().compareAndTransition(LifeCycle.State.RUNNING, LifeCycle.State.PAUSING)) {
                getLifeCycle().transition(LifeCycle.State.PAUSED);
            }
        }
    }

    @Override
    public void reinitialize() throws IOException {
        snapshots.syncInstalled();
        getLifeCycle().startAndTransition(this::loadSnapshot, IOException.class);
    }

    private void loadSnapshot() throws IOException {
        long index = snapshots.check();
        if (index > state.index()) {
            state.restore(index, snapshots.read());
        }
        if (index >= 0) {
            setLastAppliedTermIndex(
                    requireNonNull(snapshots.getLatestSnapshot()).getTermIndex());
        }
        snapshotBytes = snapshots.latestBytes();
        logBytes = 0;
    }

    @Override
    public StateMachineStorage getStateMachineStorage() {
        return snapshots;
    }

    @Override
    public TransactionContext startTransaction(RaftClientRequest request) {
        ByteString time = ByteString.copyFrom(Batch.encodeTime(state.clock.nanos(), Instant.now()));
        return TransactionContext.newBuilder()
                .setStateMachine(this)
                .setClientRequest(request)
                .setLogData(request.getMessage().getContent().concat(time))
                .build();
    }

    @Override
    public CompletableFuture<Message> applyTransaction(TransactionContext transaction) {
        commitListeners.forEach(Runnable::run);
        LogEntryProto entry = transaction.getLogEntry();
        byte[] batch = entry.getStateMachineLogEntry().getLogData().toByteArray();
        try {
            state.apply(entry.getTerm(), entry.getIndex(), batch);
        } catch (RuntimeException | Error failure) {
            events.cannotApply(entry.getIndex(), failure);
            throw failure;
        }
        logBytes += batch.length + ENTRY_OVERHEAD_BYTES;
        updateLastAppliedTermIndex(entry.getTerm(), entry.getIndex());
        return CompletableFuture.completedFuture(Message.EMPTY);
    }

    @Override
    public void notifyTermIndexUpdated(long term, long index) {
        super.notifyTermIndexUpdated(term, index);
        state.advanceTo(index);
    }

    /** After one that fails, as on a full disk, the next is not tried until the log has grown as much again. */
    @Override
    public long takeSnapshot() {
        TermIndex last = getLastAppliedTermIndex();
        synchronized (snapshotLock) {
            if (logBytes < Math.max(LEAST_LOG_BYTES, snapshotBytes)
                    || last.getIndex() != state.index()
                    || getLifeCycleState() != LifeCycle.State.RUNNING) {
                return RaftLog.INVALID_LOG_INDEX;
            }
            logBytes = 0;
            try {
                metadata.flush();
                snapshots.write(last, state.snapshot());
                snapshotBytes = snapshots.latestBytes();
                return last.getIndex();
            } catch (IOException e) {
                LOG.warn("Could not write a snapshot, so the log goes on growing: {}", Text.describe(e));
                return RaftLog.INVALID_LOG_INDEX;
            }
        }
    }

    /** Ratis has just saved the members itself, but tells nobody if that failed. */
    @Override
    public void notifyConfigurationChanged(long term, long index, RaftConfigurationProto members) {
        membersTerm = term;
        try {
            metadata.saveMembers(LogEntryProto.newBuilder()
                    .setTerm(term)
                    .setIndex(index)
                    .setConfigurationEntry(members)
                    .build());
        } catch (ClosedByInterruptException stopped) {
            Thread.currentThread().interrupt();
        } catch (IOException e) {
            events.logFailed(e);
        }
    }

    @Override
    public void notifyLeaderReady() {
        events.elected(membersTerm);
    }

    @Override
    public void notifyLogFailed(Throwable cause, @Nullable LogEntryProto entry) {
        events.logFailed(cause);
    }
}
