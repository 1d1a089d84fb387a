package dev.muster.discovery.redis.internal;

import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.api.StatefulRedisClusterConnection;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;

/** A cluster. Lettuce follows its redirects, and any node hears every hint. */
public record Cluster(RedisClusterClient client, Runnable onClose) implements Topology {
    @Override
    public Session connect() {
        client.refreshPartitions();
        StatefulRedisClusterConnection<String, String> connection = client.connect();
        return new Session(connection, connection.async());
    }

    @Override
    public StatefulRedisPubSubConnection<String, String> connectForHints() {
        return client.connectPubSub();
    }

    @Override
    public boolean isSharded() {
        return true;
    }

    @Override
    public void close() {
        onClose.run();
    }
}
