package dev.muster.integrations.spring.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Registry;
import dev.muster.discovery.Withdrawal;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.cloud.client.ServiceInstance;
import org.springframework.cloud.client.discovery.DiscoveryClient;
import org.springframework.cloud.client.loadbalancer.LoadBalancerClient;
import org.springframework.cloud.openfeign.FeignClientBuilder;
import org.springframework.context.ApplicationContext;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestTemplate;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;

/** When a withdrawal waits for a request, and when it must not, for each kind of client. */
@Tag("long")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class PicksTest {
    private static final Duration BRIEFLY = Duration.ofMillis(300);
    private static final Duration AMPLY = Duration.ofSeconds(20);

    @AutoClose
    final Apps apps = new Apps();

    private final Map<Boolean, ApplicationContext> callers = new HashMap<>();
    private final AtomicInteger names = new AtomicInteger();
    private ApplicationContext caller;
    private String service;
    private Stub stub;

    public interface Greeter {
        @GetMapping("/{path}")
        String get(@PathVariable("path") String path);

        @DeleteMapping("/stall")
        String delete();
    }

    private void given(boolean retries) throws IOException {
        caller = callers.computeIfAbsent(
                retries,
                on -> apps.start(
                        List.of(Apps.Caller.class, Apps.InMemory.class),
                        "muster.discovery.sideline=1m",
                        "spring.cloud.loadbalancer.retry.enabled=" + on));
        service = "s" + names.incrementAndGet();
        stub = join("one");
    }

    private Stub join(String name) throws IOException {
        return apps.keep(new Stub(name)).join(caller.getBean(Registry.class), service, e -> e);
    }

    private Flux<String> web(String path) {
        return caller.getBean("web", WebClient.Builder.class)
                .build()
                .get()
                .uri("http://" + service + "/" + path)
                .retrieve()
                .bodyToFlux(byte[].class)
                .map(bytes -> new String(bytes, UTF_8));
    }

    @SuppressWarnings("removal") // RestTemplate is still in wide use.
    private String call(String client, String path) {
        String url = "http://" + service + "/" + path;
        return switch (client) {
            case "rest" -> Apps.get(caller, url);
            case "template" -> caller.getBean(RestTemplate.class).getForObject(url, String.class);
            case "web" -> web(path).collect(Collectors.joining()).block();
            default ->
                new FeignClientBuilder(caller)
                        .forType(Greeter.class, service)
                        .build()
                        .get(path);
        };
    }

    @ParameterizedTest
    @CsvSource({
        "rest,stream,false",
        "rest,stream,true",
        "template,stream,false",
        "web,stream,false",
        "web,stream,true",
        "web,stall,false",
        "feign,stall,false"
    })
    void aWithdrawalWaitsForARequestInProgress(String client, String path, boolean retries) throws Exception {
        given(retries);
        var answer = CompletableFuture.supplyAsync(() -> call(client, path), Thread::startVirtualThread);
        assertThat(stub.stalled.await(1, TimeUnit.MINUTES)).isTrue();
        // Longer than an unused choice lasts.
        assertThat(stub.withdraw(Duration.ofMillis(2500))).isEqualTo(Withdrawal.Outcome.TIMED_OUT);
        stub.proceed.countDown();
        assertThat(answer.get()).isEqualTo("one");
    }

    @ParameterizedTest
    @CsvSource({"rest,false", "template,false", "web,false", "web,true", "feign,false"})
    void aFinishedRequestLetsGo(String client, boolean retries) throws IOException {
        given(retries);
        assertThat(call(client, "hello")).isEqualTo("one");
        assertThat(stub.withdraw(AMPLY)).isEqualTo(Withdrawal.Outcome.CONFIRMED);
    }

    @ParameterizedTest
    @ValueSource(strings = {"rest", "template", "web", "feign"})
    void aRefusedConnectionSidelinesAndLetsGo(String client) throws IOException {
        given(false);
        stub.crash();
        assertThatThrownBy(() -> call(client, "hello")).isInstanceOf(RuntimeException.class);
        Stub other = join("two");
        DiscoveryClient discovery = caller.getBean(DiscoveryClient.class);
        await().untilAsserted(() -> assertThat(discovery.getInstances(service))
                .extracting(ServiceInstance::getPort)
                .containsOnly(other.endpoint().port()));
        assertThat(call(client, "hello")).isEqualTo("two");
        assertThat(stub.withdraw(AMPLY)).isEqualTo(Withdrawal.Outcome.CONFIRMED);
    }

    @ParameterizedTest
    @CsvSource({"rest,true", "web,true", "feign,true", "template,false", "web,false", "feign,false"})
    void aRetryGoesElsewhereAndBothLetGo(String client, boolean springRetries) throws IOException {
        given(springRetries);
        Stub other = join("two");
        stub.crash();
        assertThat(List.of(call(client, "hello"), call(client, "hello"))).containsOnly("two");
        assertThat(List.of(stub.withdraw(AMPLY), other.withdraw(AMPLY))).containsOnly(Withdrawal.Outcome.CONFIRMED);
    }

    @ParameterizedTest
    @CsvSource({"stall,false", "stall,true", "stream,false"})
    void aCancelledRequestLetsGo(String path, boolean retries) throws Exception {
        given(retries);
        CountDownLatch read = new CountDownLatch(path.equals("stream") ? 1 : 0);
        Disposable request = web(path).subscribe(part -> read.countDown());
        assertThat(stub.stalled.await(1, TimeUnit.MINUTES) && read.await(1, TimeUnit.MINUTES))
                .isTrue();
        request.dispose();
        assertThat(stub.withdraw(AMPLY)).isEqualTo(Withdrawal.Outcome.CONFIRMED);
    }

    @Test
    void aRequestThatRanIsNotSentOnWhenItsClientsOwnRetryCannotConnect() throws Exception {
        given(false);
        Greeter greeter =
                new FeignClientBuilder(caller).forType(Greeter.class, service).build();
        var answer = CompletableFuture.supplyAsync(greeter::delete, Thread::startVirtualThread);
        assertThat(stub.stalled.await(1, TimeUnit.MINUTES)).isTrue();
        join("two").proceed.countDown();
        Apps.awaitInstances(caller, service, 2);
        stub.crash();
        assertThatThrownBy(answer::get).hasCauseInstanceOf(feign.RetryableException.class);
    }

    @Test
    void closingARawStreamLetsGo() throws IOException {
        given(false);
        try (InputStream body = caller.getBean("rest", RestClient.Builder.class)
                .build()
                .get()
                .uri("http://" + service)
                .retrieve()
                .body(InputStream.class)) {
            assertThat(body).hasContent("one");
        }
        assertThat(stub.withdraw(AMPLY)).isEqualTo(Withdrawal.Outcome.CONFIRMED);
    }

    @Test
    void aChoiceIsHeldBeforeItsRequestStarts() throws IOException {
        given(false);
        assertThat(caller.getBean(LoadBalancerClient.class).choose(service)).isNotNull();
        assertThat(stub.withdraw(BRIEFLY)).isEqualTo(Withdrawal.Outcome.TIMED_OUT);
    }

    @Test
    void aChoiceThatIsNeverUsedLetsGo() throws IOException {
        given(false);
        assertThat(caller.getBean(LoadBalancerClient.class).choose(service)).isNotNull();
        assertThat(stub.withdraw(AMPLY)).isEqualTo(Withdrawal.Outcome.CONFIRMED);
    }

    @Test
    void aGatewaysLocatorFindsANewServiceAndItsRequestsPassADeadInstance() throws IOException {
        var gateway = apps.start(
                List.of(Apps.InMemory.class),
                "spring.main.web-application-type=reactive",
                "spring.main.lazy-initialization=false",
                "server.shutdown=immediate",
                "muster.discovery.heartbeat=50ms",
                "spring.cloud.gateway.server.webflux.enabled=true",
                "spring.cloud.gateway.server.webflux.discovery.locator.enabled=true",
                "spring.cloud.gateway.server.webflux.discovery.locator.lower-case-service-id=true");
        Registry registry = gateway.getBean(Registry.class);
        apps.keep(new Stub("dead"))
                .join(registry, "Greeter", e -> e.withWeight(60_000))
                .crash();
        apps.keep(new Stub("one")).join(registry, "Greeter", e -> e.withWeight(1));
        String url = "http://127.0.0.1:" + gateway.getEnvironment().getProperty("local.server.port") + "/greeter/hello";
        String firstAnswer = await().atMost(AMPLY)
                .until(
                        () -> RestClient.create()
                                .post()
                                .uri(url)
                                .body("order")
                                .exchange((request, response) ->
                                        response.getStatusCode().value() + " " + response.bodyTo(String.class)),
                        answer -> !answer.startsWith("404"));
        assertThat(firstAnswer).isEqualTo("200 one");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aGatewayHoldsAStreamUntilItEnds(boolean ends) throws Exception {
        var gateway = apps.start(
                List.of(Apps.InMemory.class),
                "spring.main.web-application-type=reactive",
                "server.shutdown=immediate",
                "spring.cloud.gateway.server.webflux.enabled=true",
                "spring.cloud.gateway.server.webflux.routes[0].uri=lb://greeter",
                "spring.cloud.gateway.server.webflux.routes[0].predicates[0]=Path=/**");
        Stub behind = apps.keep(new Stub("one")).join(gateway.getBean(Registry.class), "greeter", e -> e);
        URI url =
                URI.create("http://127.0.0.1:" + gateway.getEnvironment().getProperty("local.server.port") + "/stream");
        try (HttpClient http = HttpClient.newHttpClient()) {
            var answer = http.sendAsync(HttpRequest.newBuilder(url).build(), HttpResponse.BodyHandlers.ofString());
            assertThat(behind.stalled.await(1, TimeUnit.MINUTES)).isTrue();
            if (!ends) {
                assertThat(behind.withdraw(Duration.ofMillis(2500))).isEqualTo(Withdrawal.Outcome.TIMED_OUT);
            }
            behind.proceed.countDown();
            assertThat(answer.get().body()).isEqualTo("one");
            if (ends) {
                assertThat(behind.withdraw(AMPLY)).isEqualTo(Withdrawal.Outcome.CONFIRMED);
            }
        }
    }
}
