package dev.muster.hub.raft.internal;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.hub.raft.internal.consensus.MemberService;
import java.time.Duration;

/** Sends each batch to the leader, again and again, until this hub has applied it. */
record Proposer(Proposals proposals, LeaderCalls leader) {
    private static final Duration TIMEOUT = Duration.ofSeconds(3);

    void run() throws InterruptedException {
        while (true) {
            byte[] batch = proposals.next().bytes;
            LeaderCalls.Sent sent = leader.send(MemberService.Method.APPEND, batch, TIMEOUT);
            Deadline overdue = Deadline.after(TIMEOUT);
            while (!proposals.awaitSettled(LeaderCalls.LOOK)) {
                // A Join that the leader took may have been undone again by the time that this hub loads a snapshot.
                if (leader.isLost(sent) || (sent.answer().isDone() && overdue.hasPassed())) {
                    overdue = Deadline.after(TIMEOUT);
                    sent = leader.send(MemberService.Method.APPEND, batch, TIMEOUT);
                }
            }
        }
    }
}
