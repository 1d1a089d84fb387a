package dev.muster.cli;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.muster.cli.proxy.ProxyServer;
import dev.muster.cli.proxy.ProxySettings;
import dev.muster.discovery.BalancingPolicy;
import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.Registry;
import dev.muster.discovery.Selection;
import dev.muster.discovery.View;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "proxy",
        description =
                "Passes what a local port gets on to a service, so that a program in any language loses no request in a deploy.",
        footer = {
            "  muster proxy greeter --listen 9000 --prefer zone=a",
            "  muster proxy database --listen 127.0.0.1:5432 --tcp"
        })
final class ProxyCommand extends Subcommand {
    private static final Duration LOAD_TIMEOUT = Duration.ofSeconds(5);

    @Parameters(paramLabel = "SERVICE", description = "The service's name.")
    String service = "";

    @Option(
            names = "--listen",
            required = true,
            paramLabel = "[HOST:]PORT",
            description = "Where to listen. With no host, that is 127.0.0.1.")
    String listen = "";

    @Option(names = "--tcp", description = "Passes connections on unread, in place of HTTP/1.1 requests.")
    boolean tcp;

    @Option(
            names = "--balance",
            paramLabel = "POLICY",
            description = "random (the default), round-robin or least-loaded.")
    String balance = "random";

    @Option(
            names = "--hash-header",
            paramLabel = "NAME",
            description = "Sends requests with the same value of this header to the same endpoint.")
    @Nullable
    String hashHeader;

    @Option(
            names = "--where",
            paramLabel = "K=V",
            description = "Calls only the endpoints with this metadata; may be repeated.")
    List<String> where = new ArrayList<>();

    @Option(
            names = "--prefer",
            paramLabel = "K=V",
            description = "Prefers the endpoints with this metadata; may be repeated.")
    List<String> prefer = new ArrayList<>();

    @Mixin
    UpstreamTlsOptions tls = new UpstreamTlsOptions();

    @Mixin
    CacheOption cache = new CacheOption();

    @Option(
            names = "--connect-timeout",
            paramLabel = "TIME",
            description = "How long an endpoint has to accept before another is tried (default 2s).")
    Duration connectTimeout = Duration.ofSeconds(2);

    @Option(
            names = "--idle-timeout",
            paramLabel = "TIME",
            description = "How long an HTTP request or connection may carry nothing (default 5m).")
    Duration idleTimeout = Duration.ofMinutes(5);

    @Option(
            names = "--drain-timeout",
            paramLabel = "TIME",
            description = "How long open connections have after SIGTERM (default 25s).")
    Duration drainTimeout = Duration.ofSeconds(25);

    @Option(names = "--max-connections", paramLabel = "N", description = "The most clients at once (default 10000).")
    int maxConnections = 10_000;

    @Override
    public Integer call() throws InterruptedException, IOException {
        ProxySettings settings = settings();
        CompletableFuture<Boolean> stop = Termination.requested(drainTimeout);
        CompletableFuture<Boolean> loaded = new CompletableFuture<>();
        try (Registry registry = shared.openRegistry(cache.folder());
                View view = View.builder(registry, service)
                        .onChange(changed -> loaded.complete(true))
                        .onError(new ErrorLog(this::log))
                        .follow();
                ProxyServer proxy = new ProxyServer(select(view), settings)) {
            CompletableFuture.anyOf(loaded.completeOnTimeout(false, LOAD_TIMEOUT.toMillis(), MILLISECONDS), stop)
                    .join();
            proxy.accept();
            out().println("proxying " + NetUtil.toSocketAddressString(proxy.address()) + " to " + service);
            stop.join();
            int cut = proxy.drain(drainTimeout);
            out().println(cut == 0 ? "drained" : "stopped, with " + cut + " still open after --drain-timeout");
            return cut == 0 ? 0 : 1;
        }
    }

    private Selection select(View view) {
        Selection selection = view.where(endpoint -> endpoint.port() > 0).using(BalancingPolicy.parse(balance));
        for (Map.Entry<String, String> pair : Pairs.parse("--where", where).entrySet()) {
            selection = selection.where(pair.getKey(), pair.getValue());
        }
        for (String text : prefer) {
            Map.Entry<String, String> pair = Pairs.parse("--prefer", text);
            selection = selection.prefer(pair.getKey(), pair.getValue());
        }
        return selection;
    }

    private ProxySettings settings() {
        if (tcp && hashHeader != null) {
            throw new MalformedException("--tcp reads no headers, so it takes no --hash-header");
        }
        if (maxConnections < 1) {
            throw new MalformedException("--max-connections must be 1 or more");
        }
        return new ProxySettings(
                listenAddress(),
                tcp,
                hashHeader,
                tls.settings(),
                checkTimeout("--connect-timeout", connectTimeout),
                checkTimeout("--idle-timeout", idleTimeout),
                maxConnections);
    }

    private InetSocketAddress listenAddress() {
        Endpoint given = Endpoint.parse(listen.matches(":?[0-9]+") ? "127.0.0.1:" + listen.replace(":", "") : listen);
        InetSocketAddress address = new InetSocketAddress(given.host(), given.port());
        if (address.isUnresolved()) {
            throw new MalformedException("--listen names the host " + given.host() + ", which has no address");
        }
        return address;
    }

    private static Duration checkTimeout(String option, Duration time) {
        if (time.toMillis() < 1 || time.compareTo(Duration.ofDays(1)) > 0) {
            throw new MalformedException(option + " must be from 1ms to 1d");
        }
        return time;
    }
}
