package dev.muster.discovery.internal;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MalformedException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.URI;
import java.net.UnknownHostException;
import java.net.http.HttpClient;
import java.net.http.HttpConnectTimeoutException;
import java.net.http.HttpRequest;
import java.time.Duration;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/** The JDK's HTTP client, set up alike for the backends that speak HTTP. */
public final class HttpClients {
    private HttpClients() {}

    /** The application's client if there is one, and otherwise a new one with the URI's certificates. */
    public static HttpClient of(@Nullable HttpClient shared, @Nullable Tls tls, Duration connectTimeout) {
        if (shared != null && tls != null && (tls.keys() != null || tls.trust() != null)) {
            throw new MalformedException(
                    "a shared HTTP client has its own certificates: give them to it, and only tls=true here");
        }
        return shared != null ? shared : create(tls == null ? null : tls.context(), connectTimeout);
    }

    public static HttpClient create(@Nullable SSLContext tls, Duration connectTimeout) {
        HttpClient.Builder builder = HttpClient.newBuilder()
                .connectTimeout(connectTimeout)
                .executor(task -> Tasks.start("muster-http", task));
        return (tls == null ? builder : builder.sslContext(tls)).build();
    }

    public static HttpRequest.Builder request(boolean tls, Endpoint server, String path) throws UnknownHostException {
        // A URI's host cannot have an underscore, though a container's name can.
        String host = server.host().contains("_")
                ? InetAddress.getAllByName(server.host())[0].getHostAddress()
                : server.host();
        return HttpRequest.newBuilder(
                        URI.create((tls ? "https://" : "http://") + Hosts.address(host, server.port()) + path))
                .version(HttpClient.Version.HTTP_1_1);
    }

    /** Whether a request that failed so cannot have arrived. */
    public static boolean neverConnected(Throwable failure) {
        return failure instanceof ConnectException
                || failure instanceof HttpConnectTimeoutException
                || failure instanceof UnknownHostException;
    }
}
