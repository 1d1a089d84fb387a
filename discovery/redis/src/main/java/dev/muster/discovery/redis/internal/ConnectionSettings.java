package dev.muster.discovery.redis.internal;

import dev.muster.discovery.internal.net.Hosts;
import dev.muster.discovery.internal.net.ServerAddress;
import dev.muster.discovery.internal.provider.UriOptions;
import io.lettuce.core.RedisCredentials;
import io.lettuce.core.RedisCredentialsProvider;
import io.lettuce.core.RedisURI;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The login and the settings with which each server is dialled. */
record ConnectionSettings(UriOptions.@Nullable Login login, boolean tls, int database, Duration timeout) {
    /** Lettuce logs a URI when it cannot connect, with a star for each character of the password. */
    private static final class UriWithHiddenLogin extends RedisURI {
        @Override
        public String toString() {
            return Hosts.address(getHost(), getPort());
        }
    }

    ConnectionSettings withoutLogin() {
        return new ConnectionSettings(null, tls, database, timeout);
    }

    @SuppressWarnings("deprecation") // Its successor is missing from the older Lettuce that an application may have.
    RedisURI at(ServerAddress server) {
        RedisURI uri = new UriWithHiddenLogin();
        uri.setHost(Addresses.uriHost(server));
        uri.setPort(server.port());
        uri.setSsl(tls);
        uri.setDatabase(database);
        uri.setTimeout(timeout);
        if (login != null) {
            // Lettuce asks at each handshake, so every new connection has the current password.
            String user = login.user().isEmpty() ? null : login.user();
            uri.setCredentialsProvider(RedisCredentialsProvider.from(
                    () -> RedisCredentials.just(user, login.password().get())));
        }
        return uri;
    }
}
