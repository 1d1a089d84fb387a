package dev.muster.discovery.redis.internal;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.internal.net.ServerAddress;
import dev.muster.discovery.internal.text.Text;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.RedisException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import io.lettuce.core.sentinel.api.StatefulRedisSentinelConnection;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The master that sentinels name. They are asked again every second, because an old master that is still up goes on
 * taking writes for a while after it has been replaced.
 */
final class Sentinels implements Topology {
    private static final Duration ASK_EVERY = Duration.ofSeconds(1);

    private final Masters masters;
    private final List<Endpoint> sentinels;
    private final Function<ServerAddress, RedisURI> sentinelUri;
    private final String name;
    private final Runnable onClose;
    private final PeriodicCheck masterCheck = new PeriodicCheck(ASK_EVERY, this::ask);
    private final ReentrantLock asking = new ReentrantLock();
    private @Nullable StatefulRedisSentinelConnection<String, String> sentinel;
    private int next;
    private volatile boolean closed;
    private volatile @Nullable ServerAddress connected;
    private volatile @Nullable Endpoint named;

    private record Answer(StatefulRedisSentinelConnection<String, String> from, Endpoint master) {}

    Sentinels(
            Masters masters,
            List<Endpoint> sentinels,
            Function<ServerAddress, RedisURI> sentinelUri,
            String name,
            Runnable onClose) {
        this.masters = masters;
        this.sentinels = sentinels;
        this.sentinelUri = sentinelUri;
        this.name = name;
        this.onClose = onClose;
    }

    @Override
    public Session connect() {
        Endpoint master = ask();
        try {
            AddressRace.Winner<StatefulRedisConnection<String, String>> winner =
                    masters.connect(Addresses.resolve(List.of(master)));
            connected = winner.address();
            return new Session(winner.connection(), winner.connection().async());
        } catch (RedisException e) {
            if (!Failures.isRefusal(e)) {
                // This sentinel may be cut off from the others, and have missed a failover.
                leaveSentinel();
            }
            throw e;
        }
    }

    @Override
    public StatefulRedisPubSubConnection<String, String> connectForHints() {
        ServerAddress master = Objects.requireNonNull(connected, "a watch begins with a read");
        return masters.client().connectPubSub(masters.uri().apply(master));
    }

    @Override
    public boolean hasMoved() {
        masterCheck.startIfDue();
        return !Objects.equals(named, connectedMaster());
    }

    private @Nullable Endpoint connectedMaster() {
        ServerAddress address = connected;
        return address == null ? null : address.server();
    }

    private Endpoint ask() {
        asking.lock();
        try {
            Answer answer = askCurrentOrAny();
            sentinel = answer.from();
            named = answer.master();
            if (closed) {
                leaveSentinel();
            }
            return answer.master();
        } finally {
            asking.unlock();
        }
    }

    /** Tries twice: the open connection may be dead, and a process's first handshake may spend its time loading code. */
    private Answer askCurrentOrAny() {
        try {
            return sentinel != null ? ask(sentinel) : askAny();
        } catch (RedisException e) {
            sentinel = null;
            return askAny();
        }
    }

    private Answer askAny() {
        List<ServerAddress> addresses = new ArrayList<>(Addresses.resolve(sentinels));
        Collections.rotate(addresses, -Math.floorMod(next++, addresses.size()));
        return AddressRace.run(
                        addresses,
                        address -> ask(masters.client().connectSentinel(sentinelUri.apply(address))),
                        late -> late.from().close())
                .connection();
    }

    /** Closes the connection if it gives no answer. */
    private Answer ask(StatefulRedisSentinelConnection<String, String> one) {
        try {
            if (one.sync().getMasterAddrByName(name) instanceof InetSocketAddress master) {
                return new Answer(one, Endpoint.of(master.getHostString(), master.getPort()));
            }
            throw new RedisConnectionException("the sentinels know no master named " + Text.quote(name));
        } catch (RuntimeException e) {
            one.close();
            throw e;
        }
    }

    private void leaveSentinel() {
        asking.lock();
        try {
            if (sentinel != null) {
                sentinel.close();
                sentinel = null;
            }
        } finally {
            asking.unlock();
        }
    }

    @Override
    public String master() {
        return "@" + connectedMaster();
    }

    @Override
    public void close() {
        closed = true;
        onClose.run();
    }
}
