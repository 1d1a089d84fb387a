package dev.muster.discovery.redis.internal;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.internal.net.ServerAddress;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The server that a name leads to. Of several addresses a master is preferred, since a name may cover its replicas too. */
final class NamedServer implements Topology {
    private static final Duration RESOLVE_EVERY = Duration.ofSeconds(2);

    private final RedisClient client;
    private final Endpoint server;
    private final Function<ServerAddress, RedisURI> uri;
    private final Masters masters;
    private final Runnable onClose;
    private final PeriodicCheck nameCheck = new PeriodicCheck(RESOLVE_EVERY, this::checkName);
    private volatile @Nullable ServerAddress connected;
    private volatile boolean knownMaster;
    private volatile boolean moved;

    NamedServer(RedisClient client, Endpoint server, Function<ServerAddress, RedisURI> uri, Runnable onClose) {
        this.client = client;
        this.server = server;
        this.uri = uri;
        this.masters = new Masters(client, uri);
        this.onClose = onClose;
    }

    @Override
    public Session connect() {
        ServerAddress last = connected;
        List<ServerAddress> resolved = ServerAddress.resolve(server);
        // A failure of DNS is no reason to give up a server that may still be there.
        List<ServerAddress> addresses = resolved.isEmpty() && last != null ? List.of(last) : resolved;
        if (addresses.isEmpty()) {
            throw Addresses.unresolved(server);
        }
        AddressRace.Winner<StatefulRedisConnection<String, String>> winner = connectToBest(addresses.stream()
                .sorted(Comparator.comparing(address -> !address.equals(last)))
                .toList());
        connected = winner.address();
        moved = false;
        return new Session(winner.connection(), winner.connection().async());
    }

    /** Falls back to a replica, which can still answer lookups. */
    private AddressRace.Winner<StatefulRedisConnection<String, String>> connectToBest(List<ServerAddress> addresses) {
        knownMaster = false;
        if (addresses.size() == 1) {
            return connectToAny(addresses);
        }
        try {
            var master = masters.connect(addresses);
            knownMaster = true;
            return master;
        } catch (RedisConnectionException noMaster) {
            return connectToAny(addresses);
        }
    }

    private AddressRace.Winner<StatefulRedisConnection<String, String>> connectToAny(List<ServerAddress> addresses) {
        return AddressRace.run(
                addresses, address -> client.connect(uri.apply(address)), StatefulRedisConnection::close);
    }

    @Override
    public StatefulRedisPubSubConnection<String, String> connectForHints() {
        return client.connectPubSub(uri.apply(requireNonNull(connected, "a watch begins with a read")));
    }

    @Override
    public boolean hasMoved() {
        nameCheck.startIfDue();
        return moved;
    }

    /** Notes a move when a master answers elsewhere, and the server in use has left the name or may be a replica. */
    private void checkName() {
        ServerAddress current = connected;
        List<ServerAddress> addresses = Addresses.resolve(List.of(server));
        if (current != null && (!addresses.contains(current) || (!knownMaster && addresses.size() > 1))) {
            masters.connect(addresses).connection().close();
            moved = current.equals(connected);
        }
    }

    @Override
    public void close() {
        onClose.run();
    }
}
