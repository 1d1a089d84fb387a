package dev.muster.tests.frontends;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.function.IntSupplier;

/** Answers every request on loopback with one text. */
final class TextServer implements AutoCloseable {
    private final HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);

    TextServer(IntSupplier status, String text) throws IOException {
        server.createContext("/", exchange -> {
            try (exchange) {
                exchange.sendResponseHeaders(status.getAsInt(), 0);
                exchange.getResponseBody().write(text.getBytes(UTF_8));
            }
        });
        server.start();
    }

    int port() {
        return server.getAddress().getPort();
    }

    @Override
    public void close() {
        server.stop(0);
    }
}
