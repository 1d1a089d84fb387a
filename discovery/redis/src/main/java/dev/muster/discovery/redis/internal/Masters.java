package dev.muster.discovery.redis.internal;

import dev.muster.discovery.internal.net.ServerAddress;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.output.ArrayOutput;
import io.lettuce.core.protocol.CommandType;
import java.util.List;
import java.util.function.Function;

/** Finds the master among the addresses of a name. */
record Masters(RedisClient client, Function<ServerAddress, RedisURI> uri) {
    /** Throws if no master answers. */
    AddressRace.Winner<StatefulRedisConnection<String, String>> connect(List<ServerAddress> addresses) {
        return AddressRace.run(addresses, this::connectIfMaster, StatefulRedisConnection::close);
    }

    private StatefulRedisConnection<String, String> connectIfMaster(ServerAddress address) {
        StatefulRedisConnection<String, String> connection = client.connect(uri.apply(address));
        try {
            if (!isMaster(connection.sync())) {
                throw new RedisConnectionException(address + " is not a master");
            }
            return connection;
        } catch (RuntimeException e) {
            connection.close();
            throw e;
        }
    }

    /** HELLO needs no right, where ROLE is among the dangerous commands. Before Redis 6.2 only ROLE tells. */
    private static boolean isMaster(RedisCommands<String, String> commands) {
        try {
            return commands.dispatch(CommandType.HELLO, new ArrayOutput<>(StringCodec.UTF8))
                    .contains("master");
        } catch (RedisCommandExecutionException older) {
            return commands.role().get(0).equals("master");
        }
    }
}
