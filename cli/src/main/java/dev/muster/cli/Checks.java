package dev.muster.cli;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Hold;
import dev.muster.discovery.MalformedException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.concurrent.Callable;

/** Readiness checks of another process. A {@link Hold} bounds their time by interrupting them. */
final class Checks {
    private Checks() {}

    static Callable<Boolean> port(Endpoint endpoint) {
        return () -> {
            try (Socket socket = new Socket()) {
                socket.connect(new InetSocketAddress(endpoint.host(), endpoint.port()));
                return true;
            } catch (ConnectException refused) {
                return false;
            }
        };
    }

    static Callable<Boolean> url(String url) {
        HttpRequest request;
        try {
            request = HttpRequest.newBuilder(URI.create(url))
                    .version(HttpClient.Version.HTTP_1_1)
                    .build();
        } catch (IllegalArgumentException e) {
            throw new MalformedException("--check takes a URL such as http://127.0.0.1:8080/health", e);
        }
        HttpClient http = HttpClient.newHttpClient();
        return () -> {
            try {
                int status = http.send(request, HttpResponse.BodyHandlers.discarding())
                        .statusCode();
                return status >= 200 && status < 400;
            } catch (ConnectException refused) {
                return false;
            }
        };
    }
}
