package dev.muster.discovery.redis.internal;

import io.lettuce.core.cluster.ClusterClientOptions;
import io.lettuce.core.cluster.ClusterTopologyRefreshOptions.RefreshTrigger;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.api.StatefulRedisClusterConnection;
import io.lettuce.core.cluster.event.MovedRedirectionEvent;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import java.time.Duration;

/** A cluster. Lettuce follows its redirects, and any node hears every hint. */
public record Cluster(RedisClusterClient client, Runnable onClose) implements Topology {
    private static final Duration BETWEEN_REFRESHES = Duration.ofSeconds(1);

    /**
     * On an application's own client. Before version 7, Lettuce by default never learns that a slot has moved: it goes on
     * sending each command to the old node, and so fails once that node is shut down. A redirect of a key that starts with
     * {@code prefix} then makes it read the slots again.
     */
    @SuppressWarnings("deprecation") // The successor of EventBus.get is missing from the Lettuce that needs this.
    public static Cluster borrowing(RedisClusterClient client, String prefix) {
        if (client.getOptions() instanceof ClusterClientOptions options
                && options.getTopologyRefreshOptions()
                        .getAdaptiveRefreshTriggers()
                        .contains(RefreshTrigger.MOVED_REDIRECT)) {
            return new Cluster(client, () -> {});
        }
        PeriodicCheck refresh = new PeriodicCheck(BETWEEN_REFRESHES, client::refreshPartitions);
        var redirects = client.getResources().eventBus().get().subscribe(event -> {
            if (event instanceof MovedRedirectionEvent moved
                    && String.valueOf(moved.getKey()).startsWith(prefix)) {
                refresh.startIfDue();
            }
        });
        return new Cluster(client, redirects::dispose);
    }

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
