package dev.muster.cli.proxy;

import java.net.InetSocketAddress;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * How a {@link ProxyServer} works.
 *
 * @param tcp whether to pass connections on unread, in place of HTTP requests
 * @param hashHeader the request header whose value is the key for consistent hashing
 * @param idleTimeout the longest time that an HTTP connection may carry nothing
 */
public record ProxySettings(
        InetSocketAddress listen,
        boolean tcp,
        @Nullable String hashHeader,
        UpstreamTls tls,
        Duration connectTimeout,
        Duration idleTimeout,
        int maxConnections) {}
