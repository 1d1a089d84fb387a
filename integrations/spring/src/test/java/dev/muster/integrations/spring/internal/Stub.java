package dev.muster.integrations.spring.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Hold;
import dev.muster.discovery.Registry;
import dev.muster.discovery.Withdrawal;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/** A provider that answers with its name. {@code /stream} stalls in its body, and {@code /stall} before its headers. */
final class Stub implements AutoCloseable {
    final CountDownLatch stalled = new CountDownLatch(1);
    final CountDownLatch proceed = new CountDownLatch(1);
    private final String name;
    private final HttpServer server;
    private Hold hold;

    Stub(String name) throws IOException {
        this(name, InetAddress.getLoopbackAddress());
    }

    Stub(String name, InetAddress address) throws IOException {
        this.name = name;
        server = HttpServer.create(new InetSocketAddress(address, 0), 0);
        server.setExecutor(Thread::startVirtualThread);
        server.createContext("/", this::answer);
        server.start();
    }

    private void answer(HttpExchange exchange) throws IOException {
        try (exchange) {
            stallOn("/stall", exchange);
            exchange.getResponseHeaders().add("Connection", "close");
            exchange.sendResponseHeaders(200, 0);
            exchange.getResponseBody().write(name.getBytes(UTF_8));
            exchange.getResponseBody().flush();
            stallOn("/stream", exchange);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void stallOn(String path, HttpExchange exchange) throws InterruptedException {
        if (exchange.getRequestURI().getPath().equals(path)) {
            stalled.countDown();
            proceed.await(1, TimeUnit.MINUTES);
        }
    }

    Endpoint endpoint() {
        return Endpoint.of("127.0.0.1", server.getAddress().getPort());
    }

    Stub join(Registry registry, String service, Function<Endpoint, Endpoint> details) {
        hold = Hold.builder(registry, service, details.apply(endpoint()))
                .withdrawalDelay(Duration.ZERO)
                .start();
        return this;
    }

    Withdrawal.Outcome withdraw(Duration timeout) {
        return hold.withdraw(timeout).outcome();
    }

    /** Stops answering, but stays listed. */
    void crash() {
        server.stop(0);
    }

    @Override
    public void close() {
        proceed.countDown();
        if (hold != null) {
            withdraw(Duration.ZERO);
        }
        server.stop(0);
    }
}
