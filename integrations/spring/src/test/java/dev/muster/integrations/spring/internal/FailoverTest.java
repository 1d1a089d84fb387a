package dev.muster.integrations.spring.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Registry;
import dev.muster.tests.servers.Ports;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.http.HttpClient;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.ApplicationContext;
import org.springframework.http.client.JdkClientHttpRequestFactory;
import org.springframework.http.client.reactive.JdkClientHttpConnector;
import org.springframework.web.client.RestClient;
import org.springframework.web.reactive.function.client.WebClient;

/** Which requests go on to another instance, with Spring's own retries off. */
@Tag("long")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class FailoverTest {
    @AutoClose
    final Apps apps = new Apps();

    final ApplicationContext caller = apps.start(List.of(Apps.Caller.class), "muster.discovery.hash-header=User");
    final Registry registry = caller.getBean(Registry.class);
    final AtomicInteger ran = new AtomicInteger();

    @BeforeAll
    void followRedirects() {
        HttpClient http = apps.keep(HttpClient.newBuilder()
                .followRedirects(HttpClient.Redirect.ALWAYS)
                .build());
        caller.getBean("rest", RestClient.Builder.class).requestFactory(new JdkClientHttpRequestFactory(http));
        caller.getBean(WebClient.Builder.class).clientConnector(new JdkClientHttpConnector(http));
    }

    private void list(String service, int port, int weight) {
        registry.register(service, Endpoint.of("127.0.0.1", port).withWeight(weight), Duration.ofHours(1));
    }

    /** It echoes a body, drops the connection for {@code drop}, and for {@code redirect} names a port that is closed. */
    private int provider() throws IOException {
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", exchange -> {
            try (exchange) {
                String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
                ran.incrementAndGet();
                if (body.equals("redirect")) {
                    exchange.getResponseHeaders().add("Location", "http://127.0.0.1:" + Ports.free());
                    exchange.sendResponseHeaders(303, -1);
                } else if (!body.equals("drop")) {
                    exchange.sendResponseHeaders(200, 0);
                    exchange.getResponseBody()
                            .write((body + " at " + exchange.getLocalAddress().getPort()).getBytes(UTF_8));
                }
            }
        });
        server.start();
        apps.keep(() -> server.stop(0));
        return server.getAddress().getPort();
    }

    private String post(String client, String service, String body) {
        String url = "http://" + service + "/";
        return client.equals("rest")
                ? caller.getBean("rest", RestClient.Builder.class)
                        .build()
                        .post()
                        .uri(url)
                        .header("User", body)
                        .body(body)
                        .retrieve()
                        .body(String.class)
                : caller.getBean(WebClient.Builder.class)
                        .build()
                        .post()
                        .uri(url)
                        .header("User", body)
                        .bodyValue(body)
                        .retrieve()
                        .bodyToMono(String.class)
                        .block();
    }

    @ParameterizedTest
    @ValueSource(strings = {"rest", "web"})
    void aPostThatWasNeverSentGoesOnPastMoreDeadInstancesThanCanBeSidelined(String client) throws IOException {
        IntStream.range(0, 4).forEach(i -> list("dead-" + client, Ports.free(), 60_000));
        list("dead-" + client, provider(), 1);
        for (int i = 0; i < 5; i++) {
            assertThat(post(client, "dead-" + client, "order")).startsWith("order at");
        }
    }

    @Test
    void eachTryPassesTheInterceptorsAfreshEvenIfOneCallsAnotherService() throws IOException {
        list("tokens", provider(), 100);
        list("intercepted", Ports.free(), 60_000);
        list("intercepted", provider(), 1);
        RestClient client = caller.getBean("rest", RestClient.Builder.class)
                .clone()
                .requestInterceptor((request, body, next) -> {
                    request.getHeaders().add("Token", post("rest", "tokens", "token"));
                    byte[] signed = ("signed "
                                    + request.getHeaders()
                                            .getValuesAsList("Token")
                                            .size())
                            .getBytes(UTF_8);
                    request.getHeaders().setContentLength(signed.length);
                    return next.execute(request, signed);
                })
                .build();
        assertThat(client.post()
                        .uri("http://intercepted/")
                        .body("order")
                        .retrieve()
                        .body(String.class))
                .startsWith("signed 1 at");
    }

    @ParameterizedTest
    @CsvSource({"rest, drop", "web, drop", "rest, redirect", "web, redirect"})
    void aPostThatRanIsNotRepeated(String client, String body) throws IOException {
        list(body + client, provider(), 100);
        list(body + client, provider(), 100);
        ran.set(0);
        assertThatThrownBy(() -> post(client, body + client, body)).isInstanceOf(RuntimeException.class);
        assertThat(ran).hasValue(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"rest", "web"})
    void whenAllAreDownTheCallerGetsTheFailureToConnect(String client) {
        IntStream.range(0, 3).forEach(i -> list("all-" + client, Ports.free(), 100));
        assertThatThrownBy(() -> post(client, "all-" + client, "order")).matches(ConnectFailures::isOne);
    }

    @ParameterizedTest
    @ValueSource(strings = {"rest", "web"})
    void aHeaderKeepsItsRequestsOnOneInstance(String client) throws IOException {
        for (int i = 0; i < 3; i++) {
            list("keyed-" + client, provider(), 100);
        }
        assertThat(IntStream.range(0, 24)
                        .mapToObj(i -> post(client, "keyed-" + client, "user" + i / 6))
                        .distinct())
                .hasSize(4);
    }
}
