package dev.muster.hub.raft.internal.consensus;

import java.util.concurrent.CompletableFuture;

/** What one member answers to another, beside Raft's own messages. */
public interface MemberService {
    enum Method {
        /** Asks whose folder it has. */
        DESCRIBE,
        /** Gives its empty folder to the caller's cluster. */
        INVITE,
        /** To the leader: a batch for the log. */
        APPEND,
        /** To the leader: the caller is alive, and has these renewals. */
        CHECK_IN,
        /** To the leader: other members. */
        CHANGE_MEMBERS
    }

    /** It must not wait for another member. */
    CompletableFuture<byte[]> answer(Method method, byte[] request);
}
