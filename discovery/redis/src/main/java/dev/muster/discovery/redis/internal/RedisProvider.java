package dev.muster.discovery.redis.internal;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.Registry;
import dev.muster.discovery.internal.backend.BackendRegistry;
import dev.muster.discovery.internal.provider.UriOptions;
import dev.muster.discovery.internal.security.SecretFiles;
import dev.muster.discovery.internal.security.Tls;
import dev.muster.discovery.internal.text.Text;
import dev.muster.discovery.spi.RegistryProvider;
import dev.muster.discovery.spi.RegistryUri;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.SocketOptions;
import io.lettuce.core.SslOptions;
import io.lettuce.core.cluster.ClusterClientOptions;
import io.lettuce.core.cluster.ClusterTopologyRefreshOptions;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.resource.ClientResources;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Opens {@code redis://}, {@code redis+cluster://} and {@code redis+sentinel://}. */
public final class RedisProvider implements RegistryProvider {
    private static final int PORT = 6379;
    private static final int SENTINEL_PORT = 26_379;
    private static final int MAX_QUEUED_COMMANDS = 65_536;

    /** One set of daemon threads for every registry in the process, made when first needed. */
    private static final class Shared {
        static final ClientResources RESOURCES = Addresses.configure(ClientResources.builder())
                .ioThreadPoolSize(2)
                .computationThreadPoolSize(2)
                .build();
    }

    @Override
    public Set<String> schemes() {
        return Set.of("redis", "redis+cluster", "redis+sentinel");
    }

    @Override
    public Registry open(RegistryUri uri) {
        boolean sentinel = uri.scheme().equals("redis+sentinel");
        UriOptions options = new UriOptions(
                uri,
                Stream.concat(
                                Stream.of("prefix", "poll", "timeout", "password_file", UriOptions.CACHE_DIR),
                                sentinel ? Stream.of("sentinel_password_file") : Stream.empty())
                        .toArray(String[]::new));
        String prefix = RedisBackend.checkPrefix(options.text("prefix").orElse("muster:"));
        Duration poll = options.duration("poll", RedisBackend.DEFAULT_POLL, Duration.ofMillis(10));
        Duration timeout = options.duration("timeout", Redis.DEFAULT_TIMEOUT, Duration.ofMillis(100));
        List<Endpoint> hosts = uri.hosts(sentinel ? SENTINEL_PORT : PORT);
        String name = "Redis at " + hosts.stream().map(Endpoint::address).collect(Collectors.joining(","));
        return new BackendRegistry(
                new RedisBackend(new Redis(topology(uri, hosts, options, timeout), name, timeout), prefix, poll),
                options.viewCache(uri.path() + "/" + prefix, hosts));
    }

    private static Topology topology(RegistryUri uri, List<Endpoint> hosts, UriOptions options, Duration timeout) {
        Matcher path = checkShape(uri, hosts.size());
        Tls tls = options.tls();
        int database = Integer.parseInt(requireNonNullElse(path.group("database"), "0"));
        ConnectionSettings dialWith = new ConnectionSettings(options.login(), tls != null, database, timeout);
        ClientOptions settings = settings(tls, timeout);
        if (uri.scheme().equals("redis+cluster")) {
            RedisClusterClient client = new SeededClusterClient(Shared.RESOURCES, hosts, dialWith);
            client.setOptions(clusterSettings(settings, timeout));
            return new Cluster(client, () -> client.shutdown(Duration.ZERO, timeout));
        }
        RedisClient client = RedisClient.create(Shared.RESOURCES);
        client.setOptions(settings);
        Runnable shutdown = () -> client.shutdown(Duration.ZERO, timeout);
        if (uri.scheme().equals("redis")) {
            return new NamedServer(client, hosts.get(0), dialWith::at, shutdown);
        }
        Path secret = options.file("sentinel_password_file");
        ConnectionSettings ofSentinels = new ConnectionSettings(
                secret == null ? null : new UriOptions.Login("", SecretFiles.open(secret)),
                tls != null,
                0,
                timeout.dividedBy(2));
        return new Sentinels(
                new Masters(client, dialWith::at),
                hosts,
                ofSentinels::at,
                Text.percentDecode(requireNonNull(path.group("master"))),
                shutdown);
    }

    private static Matcher checkShape(RegistryUri uri, int hosts) {
        Matcher path = Pattern.compile("(?:/(?<master>[^/]+))??(?:/(?<database>[0-9]{1,4}))?")
                .matcher(uri.path());
        boolean fits = hosts > 0
                && path.matches()
                && switch (uri.scheme()) {
                    case "redis" -> hosts == 1 && path.group("master") == null;
                    case "redis+cluster" -> uri.path().isEmpty();
                    default -> path.group("master") != null;
                };
        if (!fits) {
            throw new MalformedException(
                    "a Redis URI is redis://HOST[/DATABASE], redis+cluster://HOST,... or redis+sentinel://HOST,.../MASTER[/DATABASE]");
        }
        return path;
    }

    @SuppressWarnings("deprecation") // Lettuce has every trigger on from version 7, and none before.
    private static ClusterClientOptions clusterSettings(ClientOptions settings, Duration timeout) {
        return ClusterClientOptions.builder(settings)
                .autoReconnect(true)
                .validateClusterNodeMembership(false)
                .topologyRefreshOptions(ClusterTopologyRefreshOptions.builder()
                        .enableAllAdaptiveRefreshTriggers()
                        .adaptiveRefreshTriggersTimeout(timeout)
                        .build())
                .build();
    }

    /** Lettuce must not reconnect and send commands again by itself: {@link Redis} decides that. */
    private static ClientOptions settings(@Nullable Tls tls, Duration timeout) {
        SslOptions.Builder ssl = SslOptions.builder().jdkSslProvider();
        if (tls != null) {
            ssl.sslContext(context -> {
                Optional.ofNullable(tls.keys()).ifPresent(context::keyManager);
                Optional.ofNullable(tls.trust()).ifPresent(context::trustManager);
            });
        }
        return ClientOptions.builder()
                .autoReconnect(false)
                .requestQueueSize(MAX_QUEUED_COMMANDS)
                .sslOptions(ssl.build())
                .socketOptions(SocketOptions.builder().connectTimeout(timeout).build())
                .build();
    }
}
