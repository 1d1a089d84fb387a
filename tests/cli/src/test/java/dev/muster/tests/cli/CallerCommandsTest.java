package dev.muster.tests.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpServer;
import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Hold;
import dev.muster.discovery.Withdrawal;
import dev.muster.hub.client.HubClient;
import dev.muster.tests.servers.Child;
import dev.muster.tests.servers.Ports;
import dev.muster.tests.support.ExampleProxy;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The commands that bring the promise to programs that are not Java. */
@Tag("long")
class CallerCommandsTest extends CliFixture {
    private final Semaphore arrived = new Semaphore(0);
    private final CompletableFuture<Boolean> proceed = new CompletableFuture<>();

    /** It answers with its name, and to {@code /slow} only when the test lets it. */
    private Hold provider(String name) throws IOException {
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.setExecutor(Thread::startVirtualThread);
        server.createContext("/", exchange -> {
            try (exchange) {
                if (exchange.getRequestURI().getPath().equals("/slow")) {
                    arrived.release();
                    proceed.join();
                }
                exchange.sendResponseHeaders(200, 0);
                exchange.getResponseBody().write(name.getBytes(UTF_8));
            }
        });
        server.start();
        closing(() -> server.stop(0));
        Endpoint endpoint =
                Endpoint.of("127.0.0.1", server.getAddress().getPort()).withId(name + "; } #");
        Hold hold = Hold.builder(client(), "s", endpoint)
                .withdrawalTimeout(PATIENCE)
                .start();
        closing(() -> hold.withdraw(Duration.ZERO));
        return hold;
    }

    private static String get(int port, String path) throws IOException, InterruptedException {
        try (HttpClient http = HttpClient.newHttpClient()) {
            return http.send(
                            HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
                                    .build(),
                            HttpResponse.BodyHandlers.ofString())
                    .body();
        }
    }

    @Test
    void theProxyDrainsOnSigtermAndStartsAgainFromItsCacheWithNoHub() throws Exception {
        startEmpty();
        provider("a");
        int port = Ports.free();
        Object[] command = {"proxy", "s", "--listen", port, "--cache-dir", folder};
        Child proxy = muster(command);
        assertThat(proxy.awaitLine("proxying")).contains("127.0.0.1:" + port);
        assertThat(fail(1, command)).contains("cannot listen on 127.0.0.1:" + port);

        Future<String> slow = async(() -> get(port, "/slow"));
        arrived.acquire();
        proxy.signal("TERM");
        await().until(() -> Ports.isFree(port));
        proceed.complete(true);
        assertThat(slow.get()).isEqualTo("a");
        assertThat(proxy.awaitExit()).isZero();

        hub.close();
        muster(command).awaitLine("proxying");
        assertThat(get(port, "/")).isEqualTo("a");
    }

    @ParameterizedTest
    @CsvSource({"nginx, nginx.conf", "haproxy, haproxy.cfg"})
    void aWithdrawalWaitsUntilTheExamplesOldWorkersHaveFinished(String program, String config) throws Exception {
        startEmpty();
        Hold old = provider("old");
        ExampleProxy edge = closing(new ExampleProxy(program, config));
        muster(edge.watchArguments("s"));
        await().ignoreExceptions().until(() -> get(edge.port(), "/").equals("old"));

        Future<String> slow = async(() -> get(edge.port(), "/slow"));
        arrived.acquire();
        Future<Withdrawal> withdrawal = async(old::withdraw);
        await().until(() -> get(edge.port(), "/").matches("(?s).*50[23].*"));
        stays(() -> !withdrawal.isDone());
        proceed.complete(true);
        assertThat(slow.get()).isEqualTo("old");
        assertThat(withdrawal.get().outcome()).isEqualTo(Withdrawal.Outcome.CONFIRMED);

        provider("new");
        await().until(() -> get(edge.port(), "/").equals("new"));
    }

    @Test
    void aCommandGetsALineForEachService() throws Exception {
        startEmpty();
        provider("a");
        Child watch = muster("watch", "s", "empty", "--exec", "cat");
        assertThat(watch.awaitLine("\"service\":\"s\"")).contains("\"status\":\"CURRENT\"", "a; } #");
        assertThat(watch.awaitLine("\"service\":\"empty\"")).contains("\"endpoints\":[]");
        assertThat(watch.signal("TERM").awaitExit()).isZero();
    }

    @Test
    void theWrapperStartsItsServerWithNoHubAndListsItLaterAtATenthOfItsWeight() throws Exception {
        int port = Ports.free();
        muster(
                "register",
                "s",
                "127.0.0.1:" + port,
                "--warm-up",
                "1h",
                "--ttl",
                "3s",
                "--",
                "python3",
                "-m",
                "http.server",
                "--bind",
                "127.0.0.1",
                port);
        await().ignoreExceptions().until(() -> !get(port, "/").isEmpty());
        startEmpty();
        HubClient client = client();
        await().until(() -> client.resolve("s")
                .endpoints()
                .equals(List.of(Endpoint.of("127.0.0.1", port).withWeight(10))));
    }
}
