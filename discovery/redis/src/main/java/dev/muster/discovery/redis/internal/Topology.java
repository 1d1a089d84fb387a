package dev.muster.discovery.redis.internal;

import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.cluster.api.async.RedisClusterAsyncCommands;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;

/** How to reach the master, or the masters. Connecting blocks, and fails with what Lettuce throws. */
public interface Topology {
    /** A connection, and the commands that a server and a cluster have in common. */
    record Session(StatefulConnection<String, String> connection, RedisClusterAsyncCommands<String, String> commands) {}

    /** Finds the masters afresh. */
    Session connect();

    StatefulRedisPubSubConnection<String, String> connectForHints();

    /** Whether a session on which one command failed may still serve others. */
    default boolean isSharded() {
        return false;
    }

    /** Whether the master is known to have changed since {@link #connect}. Does not block. */
    default boolean hasMoved() {
        return false;
    }

    /** Names the master that the last {@link #connect} chose, where there is a choice. */
    default String master() {
        return "";
    }

    void close();
}
