package dev.muster.hub.raft.internal;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.Tasks;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.raft.internal.consensus.MemberClient;
import dev.muster.hub.raft.internal.consensus.MemberService;
import dev.muster.hub.raft.internal.consensus.RaftNode;
import dev.muster.hub.raft.internal.folder.Peer;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** Calls the leader, which may be this hub. */
record LeaderCalls(
        RaftNode node,
        Peer self,
        MemberService local,
        @Nullable MemberClient remote) {
    /** How often to look whether the leader has changed. */
    static final Duration LOOK = Duration.ofMillis(20);

    /** A call, and whom it went to. */
    record Sent(Optional<Peer> leader, CompletableFuture<byte[]> answer) {}

    Sent send(MemberService.Method method, byte[] request, Duration timeout) {
        Optional<Peer> leader = node.leader();
        return new Sent(
                leader,
                leader.map(peer -> peer.id().equals(self.id())
                                ? local.answer(method, request)
                                : requireNonNull(remote).call(peer, method, request, timeout))
                        .orElseGet(() -> CompletableFuture.failedFuture(new IOException("the cluster has no leader"))));
    }

    /** Whether the call has failed, or has no answer from a hub that no longer leads. */
    boolean isLost(Sent sent) {
        return sent.answer.isCompletedExceptionally()
                || (!sent.answer.isDone() && !node.leader().equals(sent.leader));
    }

    /** Waits for the answer, though not for a leader that has been replaced. */
    byte[] call(MemberService.Method method, byte[] request, Duration timeout)
            throws IOException, InterruptedException {
        Deadline deadline = Deadline.after(timeout);
        Sent sent = send(method, request, timeout);
        while (true) {
            try {
                return sent.answer.get(LOOK.toNanos(), NANOSECONDS);
            } catch (ExecutionException e) {
                throw new IOException(Text.describe(Tasks.rootCause(e)), e);
            } catch (TimeoutException e) {
                if (deadline.hasPassed() || isLost(sent)) {
                    throw new IOException("the leader did not answer", e);
                }
            }
        }
    }
}
