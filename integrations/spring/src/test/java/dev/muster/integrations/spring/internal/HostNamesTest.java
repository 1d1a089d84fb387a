package dev.muster.integrations.spring.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Registry;
import dev.muster.tests.servers.Names;
import dev.muster.tests.servers.Ports;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.cloud.client.DefaultServiceInstance;
import org.springframework.cloud.client.ServiceInstance;
import org.springframework.cloud.client.discovery.DiscoveryClient;
import org.springframework.cloud.client.discovery.ReactiveDiscoveryClient;
import org.springframework.cloud.client.loadbalancer.LoadBalancerClient;
import org.springframework.context.ApplicationContext;
import org.springframework.http.client.JdkClientHttpRequestFactory;
import org.springframework.http.client.reactive.JdkClientHttpConnector;
import org.springframework.web.client.RestClient;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.scheduler.Schedulers;

@Tag("long")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class HostNamesTest {
    @AutoClose
    final Apps apps = new Apps();

    final ApplicationContext caller = apps.start(List.of(Apps.Caller.class), "muster.discovery.sideline=1h");
    final Registry registry = caller.getBean(Registry.class);

    /** The JDK's clients ask the JVM's resolver, which knows the tests' names. Netty's would ask DNS. */
    @BeforeAll
    void useTheJdksClients() {
        caller.getBean("rest", RestClient.Builder.class).requestFactory(new JdkClientHttpRequestFactory());
        caller.getBean(WebClient.Builder.class).clientConnector(new JdkClientHttpConnector());
    }

    private void list(String service, Endpoint... endpoints) {
        Stream.of(endpoints).forEach(endpoint -> registry.register(service, endpoint, Duration.ofHours(1)));
        Apps.awaitInstances(caller, service, endpoints.length);
    }

    private List<ServiceInstance> instances(String service) {
        return caller.getBean(DiscoveryClient.class).getInstances(service);
    }

    private Endpoint stubAt(String host, String address) throws IOException {
        return Endpoint.of(
                host,
                apps.keep(new Stub("here", Names.loopback(address))).endpoint().port());
    }

    @ParameterizedTest
    @CsvSource({
        "underscore, Web_1, '', 127.0.0.2",
        "dot,        Web,   .,  127.0.0.1",
        "both,       web_1, .,  ::1",
        "literal,    ,      0:0:0:0:0:0:0:1, ::1"
    })
    void eachClientCallsEachSpellingOfAHost(String service, String label, String ending, String address)
            throws IOException {
        list(service, stubAt((label == null ? "" : Names.create(label, address)) + ending, address));
        // Spring builds the URI in another way if a part of it is percent-encoded.
        for (String url : List.of("http://" + service + "/", "http://" + service + "/a b")) {
            assertThat(Apps.get(caller, url)).isEqualTo("here");
            assertThat(caller.getBean(WebClient.Builder.class)
                            .build()
                            .get()
                            .uri(url)
                            .retrieve()
                            .bodyToMono(String.class)
                            .block())
                    .isEqualTo("here");
        }
        assertThat(RestClient.builder()
                        .requestFactory(new JdkClientHttpRequestFactory())
                        .build()
                        .get()
                        .uri(instances(service).getFirst().getUri())
                        .retrieve()
                        .body(String.class))
                .isEqualTo("here");
    }

    @Test
    void aReactiveCallerLooksNoNameUpOnAThreadThatMustNotBlock() {
        list("reactive", Endpoint.of(Names.create("web_", "127.0.0.2"), 80));
        assertThat(caller.getBean(ReactiveDiscoveryClient.class)
                        .getInstances("reactive")
                        .subscribeOn(Schedulers.parallel())
                        .map(instance -> Schedulers.isInNonBlockingThread()
                                ? "a thread that must not block"
                                : instance.getUri().toString())
                        .blockFirst())
                .isEqualTo("http://127.0.0.2:80");
    }

    @Test
    void aNameWithNoAddressIsPassedOver() throws IOException {
        Endpoint unknown = Endpoint.of(Names.create("gone_"), 1);
        list("partly", unknown, stubAt("127.0.0.1", "127.0.0.1"));
        assertThat(Apps.answers(caller, "http://partly/")).containsOnly("here");
        list("wholly", unknown);
        assertThatThrownBy(() -> Apps.get(caller, "http://wholly/")).hasMessageContaining(unknown.host());
    }

    @Test
    void underTlsANameIsNeverReplacedByItsAddress() {
        String name = Names.create("web", "127.0.0.1");
        list("secure-dot", Endpoint.of(name + ".", 1).withMetadata("secure", "true"));
        assertThat(caller.getBean(LoadBalancerClient.class).choose("secure-dot").getHost())
                .isEqualTo(name);
        list(
                "secure-underscore",
                Endpoint.of(Names.create("web_", "127.0.0.1"), 1).withMetadata("secure", "true"));
        assertThatThrownBy(() -> Apps.get(caller, "http://secure-underscore/")).hasMessageContaining("over TLS");
    }

    @Test
    void anAddressThatRefusesIsPassedOverInEverySpelling() throws IOException {
        String name = Names.create("down_", "127.0.0.1");
        int closed = Ports.free();
        list(
                "sidelined",
                Endpoint.of(name, closed).withId("a"),
                Endpoint.of(name + ".", closed).withId("b"),
                stubAt("127.0.0.1", "127.0.0.1"));
        assertThat(Apps.answers(caller, "http://sidelined/")).containsOnly("here");
    }

    @Test
    void eurekasSpellingOfAnAddressDoesNotListItTwice() {
        list("moving", Endpoint.of("web.test", 80), Endpoint.of("::1", 80));
        List<ServiceInstance> eurekas = Stream.of("WEB.test.", "0:0:0:0:0:0:0:1", "[::1]", "other.test", "no host")
                .<ServiceInstance>map(host -> new DefaultServiceInstance(host, "moving", host, 80, false))
                .toList();
        assertThat(EurekaMerge.merge("moving", instances("moving"), eurekas))
                .extracting(ServiceInstance::getHost)
                .containsExactlyInAnyOrder("web.test", "::1", "other.test", "no host");
    }
}
