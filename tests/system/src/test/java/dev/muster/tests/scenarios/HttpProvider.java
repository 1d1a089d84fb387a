package dev.muster.tests.scenarios;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.sun.net.httpserver.HttpServer;
import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Hold;
import dev.muster.discovery.Registry;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;

/** A plain HTTP server that prints the id of each call it runs, and on SIGTERM withdraws and then dies at once. */
public final class HttpProvider {
    private HttpProvider() {}

    public static void main(String[] args) throws IOException {
        System.setProperty("sun.net.httpserver.nodelay", "true");
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 512);
        server.setExecutor(Executors.newVirtualThreadPerTaskExecutor());
        server.createContext("/", exchange -> {
            try (exchange) {
                LockSupport.parkNanos(MILLISECONDS.toNanos(Long.parseLong(args[2])));
                System.out.println("ran " + exchange.getRequestURI().getQuery());
                exchange.sendResponseHeaders(204, -1);
            }
        });
        server.start();
        Hold hold = Hold.builder(
                        Registry.open(args[0]),
                        "orders",
                        Endpoint.of("127.0.0.1", server.getAddress().getPort()))
                .withdrawalTimeout(Duration.parse(args[1]))
                .start();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            System.out.println("left " + hold.withdraw());
            Runtime.getRuntime().halt(0);
        }));
        System.out.println("listed");
    }
}
