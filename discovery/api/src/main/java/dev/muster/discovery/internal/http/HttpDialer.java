package dev.muster.discovery.internal.http;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.concurrent.TaskQueue;
import dev.muster.discovery.internal.concurrent.Tasks;
import dev.muster.discovery.internal.net.Hosts;
import dev.muster.discovery.internal.net.ServerAddress;
import dev.muster.discovery.internal.security.CertificateNames;
import dev.muster.discovery.internal.security.ReloadedTrust;
import dev.muster.discovery.internal.security.Tls;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.ProxySelector;
import java.net.URI;
import java.net.UnknownHostException;
import java.net.http.HttpClient;
import java.net.http.HttpConnectTimeoutException;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.channels.UnresolvedAddressException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import org.jspecify.annotations.Nullable;

/**
 * The JDK's HTTP client, made to reach any address of a server. By itself it dials only a name's first address, and takes no
 * name with an underscore or, over TLS, a trailing dot. Such requests go through further clients, made when first needed.
 * Thread-safe.
 */
public final class HttpDialer {
    /** The JDK refuses the header unless {@code jdk.httpclient.allowRestrictedHeaders} names it. */
    private static final boolean CAN_SET_HOST = canSetHost();

    private static final int MAX_FURTHER_CLIENTS = 16;

    private final boolean owned;
    private final boolean secure;
    private final @Nullable Tls files;
    private final Duration connectTimeout;
    private final Executor executor = new TaskQueue("muster-http", 32);
    private volatile ClosableClient byName;

    /** By the address or the name that each is for, with the least recently used first. */
    private final Map<String, ClosableClient> further = new LinkedHashMap<>(MAX_FURTHER_CLIENTS, 1, true);

    /** Clients that take no more requests, and stop once those that they have are done. */
    private final List<ClosableClient> retired = new ArrayList<>();

    private boolean closed;

    private HttpDialer(
            @Nullable HttpClient shared, @Nullable SSLContext tls, @Nullable Tls files, Duration connectTimeout) {
        this.owned = shared == null;
        this.secure = tls != null || files != null;
        this.files = files;
        this.connectTimeout = connectTimeout;
        this.byName = shared != null ? ClosableClient.shared(shared) : ClosableClient.build(builder(tls));
    }

    /** Over the application's client if there is one, and otherwise over a new one with the URI's certificates. */
    public static HttpDialer of(@Nullable HttpClient shared, @Nullable Tls tls, Duration connectTimeout) {
        if (shared != null && tls != null && (tls.keys() != null || tls.trust() != null)) {
            throw new MalformedException(
                    "a shared HTTP client has its own certificates: give them to it, and only tls=true here");
        }
        return new HttpDialer(shared, tls == null || shared != null ? null : tls.context(), tls, connectTimeout);
    }

    public static HttpDialer withContext(SSLContext tls, Duration connectTimeout) {
        return new HttpDialer(null, tls, null, connectTimeout);
    }

    /** Whether a request that failed so cannot have arrived. */
    public static boolean neverConnected(Throwable failure) {
        return failure instanceof ConnectException
                || failure instanceof HttpConnectTimeoutException
                || failure instanceof UnknownHostException;
    }

    /** The end of a message for a failure to connect: its cause, where that is not simply that nothing listens. */
    public static String whyNotConnected(Throwable failure) {
        Throwable cause = Tasks.rootCause(failure);
        return cause instanceof UnknownHostException || cause instanceof UnresolvedAddressException
                ? ": its name does not resolve"
                : "";
    }

    public boolean isSecure() {
        return secure;
    }

    /** Whether the {@code Host} header has the server's name whichever of its addresses is dialled. */
    boolean alwaysSendsTheName() {
        return !secure || CAN_SET_HOST;
    }

    /** Completes the request with its URI, and blocks until the answer's head has come. */
    public <T> HttpResponse<T> send(
            ServerAddress to, String path, HttpRequest.Builder request, HttpResponse.BodyHandler<T> handler)
            throws IOException, InterruptedException {
        String name = to.server().host();
        request.version(HttpClient.Version.HTTP_1_1);
        URI named = uri(name, to.port(), path);
        boolean canName = named.getHost() != null && !(secure && name.endsWith("."));
        if (canName && (isFirstAddress(to) || proxyFor(named).isPresent())) {
            return begin(() -> byName, request.uri(named), handler).send();
        }
        InetAddress ip = InetAddress.getAllByName(to.host())[0];
        if (canName && !secure) {
            // Every server takes a request in the form meant for a proxy, and in that form the Host header keeps the
            // name.
            InetSocketAddress address = new InetSocketAddress(ip, to.port());
            UnaryOperator<HttpClient.Builder> viaAddress = builder -> builder.proxy(ProxySelector.of(address));
            return begin(() -> further(address.toString(), viaAddress), request.uri(named), handler)
                    .send();
        }
        if (CAN_SET_HOST) {
            request.header("host", Hosts.addressWithoutDot(name, to.port()));
        }
        request.uri(uri(ip.getHostAddress(), to.port(), path));
        return begin(() -> further(name, builder -> asFor(name, named, builder)), request, handler)
                .send();
    }

    /** Chooses the client under the lock, so that it cannot stop before it knows of the request. */
    private synchronized <T> ClosableClient.Exchange<T> begin(
            Supplier<ClosableClient> client, HttpRequest.Builder request, HttpResponse.BodyHandler<T> handler)
            throws IOException {
        if (closed) {
            throw new IOException("closed");
        }
        return client.get().begin(request.build(), handler);
    }

    /** Whether the JDK would dial this address if it were given the name. */
    private static boolean isFirstAddress(ServerAddress to) {
        String name = to.server().host();
        try {
            return to.host().equals(name)
                    || InetAddress.getAllByName(name)[0].equals(InetAddress.getAllByName(to.host())[0]);
        } catch (UnknownHostException e) {
            return false;
        }
    }

    private URI uri(String host, int port, String path) {
        return URI.create((secure ? "https://" : "http://") + Hosts.address(host, port) + path);
    }

    private ClosableClient further(String key, UnaryOperator<HttpClient.Builder> setUp) {
        ClosableClient client = further.computeIfAbsent(key, absent -> {
            HttpClient.Builder builder = builder(null);
            byName.http.authenticator().ifPresent(builder::authenticator);
            return ClosableClient.build(setUp.apply(builder));
        });
        if (further.size() > MAX_FURTHER_CLIENTS) {
            retired.add(
                    requireNonNull(further.remove(further.keySet().iterator().next())));
            retired.removeIf(ClosableClient::retire);
        }
        return client;
    }

    /** Has a client take the proxy, and check the certificate, as for the name, though its URIs hold an IP address. */
    private HttpClient.Builder asFor(String name, URI named, HttpClient.Builder builder) {
        builder.proxy(proxyFor(named).map(ProxySelector::of).orElse(HttpClient.Builder.NO_PROXY));
        if (!secure) {
            return builder;
        }
        String certified = Hosts.certificateName(name);
        SSLParameters parameters = byName.http.sslParameters();
        if (!CertificateNames.isBeyondTheJdk(certified)) {
            // An engine would ask for the name by itself only if it had a dot.
            parameters.setServerNames(List.of(new SNIHostName(certified)));
        }
        return builder.sslContext(contextFor(certified)).sslParameters(parameters);
    }

    private SSLContext contextFor(String name) {
        if (!CertificateNames.isBeyondTheJdk(name)) {
            return NamedTlsContext.of(byName.http.sslContext(), name);
        }
        return files != null && files.trust() instanceof ReloadedTrust trust
                ? new Tls(files.keys(), trust.expecting(name)).context()
                : byName.http.sslContext();
    }

    private Optional<InetSocketAddress> proxyFor(URI named) {
        return byName.http
                .proxy()
                .or(() -> Optional.ofNullable(ProxySelector.getDefault()))
                .flatMap(selector -> selector.select(named).stream().findFirst())
                .filter(proxy -> proxy.type() == Proxy.Type.HTTP)
                .map(proxy -> (InetSocketAddress) proxy.address());
    }

    private HttpClient.Builder builder(@Nullable SSLContext tls) {
        HttpClient.Builder builder =
                HttpClient.newBuilder().connectTimeout(connectTimeout).executor(executor);
        if (!secure) {
            // Left alone, it would load the default TLS context, which slows a small program's start.
            return builder.sslContext(new SSLContext(null, null, "none") {}).sslParameters(new SSLParameters());
        }
        return tls == null ? builder : builder.sslContext(tls);
    }

    /**
     * Gives up the idle connections, each of which would cost a request its whole timeout if it had died unnoticed. The
     * JDK's client can do that only by being replaced, so one that the application shares keeps them.
     */
    public synchronized void useNewConnections() {
        if (!closed) {
            retired.addAll(further.values());
            further.clear();
            if (owned) {
                retired.add(byName);
                byName = ClosableClient.build(builder(secure ? byName.http.sslContext() : null));
            }
            retired.removeIf(ClosableClient::retire);
        }
    }

    /** Fails the requests that are under way. A client that the application shares stays open. */
    public synchronized void close() {
        closed = true;
        byName.close();
        further.values().forEach(ClosableClient::close);
        retired.forEach(ClosableClient::close);
    }

    private static boolean canSetHost() {
        try {
            HttpRequest.newBuilder().header("host", "name");
            return true;
        } catch (IllegalArgumentException restricted) {
            return false;
        }
    }
}
