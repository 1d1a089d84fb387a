package dev.muster.discovery.redis.internal;

import io.lettuce.core.RedisClient;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;

/** The server that the application's own client is set up for. */
public record Standalone(RedisClient client, Runnable onClose) implements Topology {
    @Override
    public Session connect() {
        StatefulRedisConnection<String, String> connection = client.connect();
        return new Session(connection, connection.async());
    }

    @Override
    public StatefulRedisPubSubConnection<String, String> connectForHints() {
        return client.connectPubSub();
    }

    @Override
    public void close() {
        onClose.run();
    }
}
