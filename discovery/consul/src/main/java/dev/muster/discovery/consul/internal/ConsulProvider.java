package dev.muster.discovery.consul.internal;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.Registry;
import dev.muster.discovery.internal.backend.BackendRegistry;
import dev.muster.discovery.internal.http.HttpDialer;
import dev.muster.discovery.internal.provider.UriOptions;
import dev.muster.discovery.internal.security.SecretFiles;
import dev.muster.discovery.internal.security.Tls;
import dev.muster.discovery.spi.RegistryProvider;
import dev.muster.discovery.spi.RegistryUri;
import java.net.http.HttpClient;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Opens {@code consul://}. */
public final class ConsulProvider implements RegistryProvider {
    private static final int PORT = 8500;
    private static final Duration LEAST_REAP_AFTER = Duration.ofMinutes(1);

    /** A third of the connections that an agent allows one address by default. */
    private static final int DEFAULT_MAX_WATCHES = 64;

    @Override
    public Set<String> schemes() {
        return Set.of("consul");
    }

    @Override
    public Registry open(RegistryUri uri) {
        return open(uri, null);
    }

    public static Registry open(RegistryUri uri, @Nullable HttpClient shared) {
        List<Endpoint> hosts = uri.hosts(PORT);
        if (!uri.scheme().equals("consul") || hosts.size() != 1 || !uri.path().isEmpty()) {
            throw new MalformedException(
                    "a Consul URI is consul://HOST[:PORT], with one agent, since a registration lives on its agent");
        }
        if (uri.userInfo().isPresent()) {
            throw new MalformedException("a Consul URI has no user or password: give a token with ?token_file=PATH");
        }
        UriOptions options = new UriOptions(
                uri,
                "token_file",
                "datacenter",
                "reap_after",
                "wait",
                "poll",
                "max_watches",
                "timeout",
                UriOptions.CACHE_DIR);
        Duration timeout = options.duration("timeout", Duration.ofSeconds(4), Duration.ofMillis(100));
        Duration reapAfter = options.duration("reap_after", LEAST_REAP_AFTER, LEAST_REAP_AFTER);
        Duration wait = options.duration("wait", Duration.ofSeconds(10), Duration.ofMillis(100));
        Duration poll = options.duration("poll", Duration.ofSeconds(1), Duration.ofMillis(10));
        WatchSlots slots = new WatchSlots(options.number("max_watches", DEFAULT_MAX_WATCHES));
        Tls tls = options.tls();
        Path tokenFile = options.file("token_file");
        Supplier<String> token = tokenFile == null ? () -> "" : SecretFiles.open(tokenFile, ConsulProvider::readToken);
        Agent.Clients clients =
                new Agent.Clients(HttpDialer.of(shared, tls, timeout), HttpDialer.of(shared, tls, timeout));
        Agent agent = new Agent(clients, hosts.get(0), token, timeout, slots);
        Catalog catalog = new Catalog(agent, options.text("datacenter").orElse(null));
        return new BackendRegistry(
                new ConsulBackend(agent, catalog, new ConsulWatch.Settings(catalog, slots, wait, poll), reapAfter),
                options.viewCache(options.text("datacenter").orElse(""), hosts));
    }

    private static String readToken(List<String> lines) {
        String token = SecretFiles.onlyLine(lines);
        if (!token.matches("[!-~]+")) {
            throw new MalformedException("Consul's token is ASCII on one line, with no spaces");
        }
        return token;
    }
}
