package dev.muster.hub.raft.internal.consensus;

import java.io.IOException;
import org.apache.ratis.grpc.server.GrpcLogAppender;
import org.apache.ratis.proto.RaftProtos.AppendEntriesRequestProto;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.leader.FollowerInfo;
import org.apache.ratis.server.leader.LeaderState;
import org.apache.ratis.server.raftlog.RaftLogIOException;
import org.jspecify.annotations.Nullable;

/**
 * Sends the log to one follower, and tells it of each commit at once. Ratis leaves that to the next entry or heartbeat, for which
 * the follower's writers and watchers would wait up to half an election timeout.
 */
final class PromptAppender extends GrpcLogAppender {
    private final HubStateMachine machine;
    private volatile long commitSent = -1;

    PromptAppender(RaftServer.Division server, LeaderState leader, FollowerInfo follower) {
        super(server, leader, follower);
        machine = (HubStateMachine) server.getStateMachine();
    }

    @Override
    public void run() throws IOException {
        Runnable wake = this::notifyLogAppender;
        machine.commitListeners.add(wake);
        try {
            super.run();
        } finally {
            machine.commitListeners.remove(wake);
        }
    }

    /** An entry that waits to be sent carries the commit by itself. */
    @Override
    public long getHeartbeatWaitTimeMs() {
        boolean isDue =
                getRaftLog().getLastCommittedIndex() > commitSent && !hasAppendEntries() && !hasPendingDataRequests();
        return isDue ? 0 : super.getHeartbeatWaitTimeMs();
    }

    /** A follower takes no commit from a heartbeat that was made while entries were on their way to it. */
    @Override
    public @Nullable AppendEntriesRequestProto newAppendEntriesRequest(long callId, boolean heartbeat)
            throws RaftLogIOException {
        boolean wasIdle = !hasPendingDataRequests();
        AppendEntriesRequestProto request = super.newAppendEntriesRequest(callId, heartbeat);
        if (request != null && (wasIdle || request.getEntriesCount() > 0)) {
            commitSent = request.getLeaderCommit();
        }
        return request;
    }
}
