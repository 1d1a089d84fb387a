package dev.muster.discovery.redis.internal;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.internal.Deadline;
import dev.muster.discovery.internal.Tasks;
import dev.muster.discovery.internal.Text;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.RedisException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import io.lettuce.core.sentinel.api.StatefulRedisSentinelConnection;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The master that sentinels name. They are asked again every second, because an old master that is still up goes on
 * taking writes for a while after it has been replaced.
 */
final class Sentinels implements Topology {
    private static final Logger LOG = LoggerFactory.getLogger(Sentinels.class);
    private static final Duration ASK_EVERY = Duration.ofSeconds(1);

    private final RedisClient client;
    private final List<RedisURI> sentinels;
    private final String name;
    private final Function<Endpoint, RedisURI> server;
    private final Runnable onClose;
    private final ReentrantLock asking = new ReentrantLock();
    private @Nullable StatefulRedisSentinelConnection<String, String> sentinel;
    private int next;
    private volatile boolean closed;
    private volatile Deadline askAgain = Deadline.after(ASK_EVERY);
    private volatile @Nullable Endpoint connected;
    private volatile @Nullable Endpoint named;

    Sentinels(
            RedisClient client,
            List<RedisURI> sentinels,
            String name,
            Function<Endpoint, RedisURI> server,
            Runnable onClose) {
        this.client = client;
        this.sentinels = sentinels;
        this.name = name;
        this.server = server;
        this.onClose = onClose;
    }

    @Override
    public Session connect() {
        Endpoint master = ask();
        StatefulRedisConnection<String, String> connection = client.connect(server.apply(master));
        try {
            if (!connection.sync().role().getFirst().equals("master")) {
                throw new RedisConnectionException(master + ", which the sentinels name, is not a master yet");
            }
        } catch (RuntimeException e) {
            connection.close();
            throw e;
        }
        connected = master;
        return new Session(connection, connection.async());
    }

    @Override
    public StatefulRedisPubSubConnection<String, String> connectForHints() {
        return client.connectPubSub(server.apply(ask()));
    }

    @Override
    public boolean hasMoved() {
        if (askAgain.hasPassed()) {
            askAgain = Deadline.after(Deadline.FOREVER);
            Tasks.start("muster-sentinel", () -> {
                try {
                    ask();
                } catch (RuntimeException e) {
                    LOG.debug("No sentinel answers, so the master is taken to be the same", e);
                } finally {
                    askAgain = Deadline.after(ASK_EVERY);
                }
            });
        }
        return !Objects.equals(named, connected);
    }

    private Endpoint ask() {
        asking.lock();
        try {
            // One more try than there are sentinels, since the open connection may be dead.
            for (int left = sentinels.size(); ; left--) {
                try {
                    Endpoint master = askOne();
                    named = master;
                    return master;
                } catch (RedisException e) {
                    Optional.ofNullable(sentinel).ifPresent(StatefulRedisSentinelConnection::close);
                    sentinel = null;
                    if (left == 0 || closed || Redis.isRefusal(e)) {
                        throw e;
                    }
                }
            }
        } finally {
            asking.unlock();
        }
    }

    private Endpoint askOne() {
        if (sentinel == null) {
            sentinel = client.connectSentinel(sentinels.get(Math.floorMod(next++, sentinels.size())));
        }
        if (sentinel.sync().getMasterAddrByName(name) instanceof InetSocketAddress master) {
            return Endpoint.of(master.getHostString(), master.getPort());
        }
        throw new RedisConnectionException("the sentinels know no master named " + Text.quote(name));
    }

    @Override
    public String master() {
        return "@" + connected;
    }

    @Override
    public void close() {
        closed = true;
        onClose.run();
    }
}
