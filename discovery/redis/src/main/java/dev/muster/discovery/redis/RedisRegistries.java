package dev.muster.discovery.redis;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.Registry;
import dev.muster.discovery.internal.backend.BackendRegistry;
import dev.muster.discovery.redis.internal.Cluster;
import dev.muster.discovery.redis.internal.Redis;
import dev.muster.discovery.redis.internal.RedisBackend;
import dev.muster.discovery.redis.internal.Standalone;
import dev.muster.discovery.redis.internal.Topology;
import io.lettuce.core.RedisClient;
import io.lettuce.core.cluster.RedisClusterClient;

/** For an application that already has a Lettuce client. A registry opens its own connections, and closes only those. */
public final class RedisRegistries {
    private RedisRegistries() {}

    /** A registry whose keys start with {@code prefix}, on the server or the sentinels that the client was created for. */
    public static Registry over(RedisClient client, String prefix) {
        return over(new Standalone(requireNonNull(client), () -> {}), prefix);
    }

    /** The same on a cluster. */
    public static Registry over(RedisClusterClient client, String prefix) {
        return over(Cluster.borrowing(requireNonNull(client), RedisBackend.checkPrefix(prefix)), prefix);
    }

    private static Registry over(Topology topology, String prefix) {
        return new BackendRegistry(new RedisBackend(
                new Redis(topology, "Redis", Redis.DEFAULT_TIMEOUT),
                RedisBackend.checkPrefix(prefix),
                RedisBackend.DEFAULT_POLL));
    }
}
