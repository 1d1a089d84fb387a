package dev.muster.tests.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Lease;
import dev.muster.discovery.RegistryException;
import dev.muster.hub.client.HubClient;
import dev.muster.hub.client.InstanceWatcher;
import dev.muster.node.InstanceId;
import dev.muster.node.PeerInfo;
import dev.muster.node.WorkerAddress;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The client against a mock of a hub that speaks only the base protocol, and so offers no attempt key. */
class BaseHubTest {
    private static final String HUB_ID = UUID.randomUUID().toString();

    private final InstanceId id = InstanceId.random();
    private final PeerInfo self = PeerInfo.of(id, WorkerAddress.EMPTY);
    private final Queue<Map.Entry<Integer, String>> scripted = new ConcurrentLinkedQueue<>();
    private final List<String> registrations = new CopyOnWriteArrayList<>();
    private final CountDownLatch heartbeat = new CountDownLatch(1);
    private volatile boolean refuseRegistrations;
    private HttpServer server;
    private HubClient client;

    @BeforeEach
    void registerWithTheMock() throws Exception {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", this::answer);
        server.start();
        int port = server.getAddress().getPort();
        client = HubClient.connect("hub://127.0.0.1:" + port + "?control=" + port);
        client.register(self);
        assertThat(heartbeat.await(30, SECONDS)).isTrue();
    }

    @AfterEach
    void stop() {
        client.close();
        server.stop(0);
    }

    private void answer(HttpExchange exchange) throws IOException {
        String path = exchange.getRequestURI().getPath();
        Map.Entry<Integer, String> answer = Map.entry(200, "");
        if (path.equals("/v1/hub")) {
            answer = Map.entry(200, "{'hub_id':'" + HUB_ID + "','extensions':[]}");
        } else if (path.endsWith("/heartbeat")) {
            heartbeat.countDown();
        } else if (!scripted.isEmpty()) {
            answer = scripted.remove();
            refuseRegistrations = true;
        } else if (path.equals("/v1/instances")) {
            registrations.add(new String(exchange.getRequestBody().readAllBytes(), UTF_8));
            answer = refuseRegistrations
                    ? Map.entry(401, "{'code':'unauthorized','message':'held'}")
                    : Map.entry(
                            200,
                            "{'instance_id':'" + id + "','credential':'" + UUID.randomUUID() + "','epoch':'" + HUB_ID
                                    + "','hub_id':'" + HUB_ID + "'}");
        }
        byte[] body = answer.getValue().replace('\'', '"').getBytes(UTF_8);
        try (exchange) {
            exchange.sendResponseHeaders(answer.getKey(), body.length == 0 ? -1 : body.length);
            exchange.getResponseBody().write(body);
        }
    }

    @Test
    void aRegistrationAlwaysCarriesTheClientsServicesAndNoKey() {
        assertThat(registrations).containsExactly("{\"peer\":" + self.toJson() + ",\"extensions\":{\"services\":[]}}");
        assertThatThrownBy(() -> client.register("s", Endpoint.parse("a:1"), Lease.DEFAULT_TTL))
                .hasMessageContaining("base protocol");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            504 | Gateway Timeout                            | false
            409 | {'code':'unheard_of','message':'m'}        | false
            409 | {'code':'busy'}                            | false
            401 | no error body                              | false
            409 | {'code':'register_again','message':'m'}    | false
            503 | {'code':'unavailable','message':'m','x':1} | true
            """)
    void aReplacementWithNoAnswerOfTheHubsOwnFailsClosed(int status, String body, boolean kept) {
        scripted.add(Map.entry(status, body));
        assertThatThrownBy(() -> client.register(self)).isInstanceOf(RegistryException.class);
        assertThat(client.isRegistered()).isEqualTo(kept);
    }

    @Test
    void aRequestThatNeverLeftKeepsTheRegistration() {
        server.stop(0);
        assertThatThrownBy(() -> client.register(self)).isInstanceOf(RegistryException.class);
        assertThat(client.isRegistered()).isTrue();
    }

    @ParameterizedTest
    @CsvSource({"401, unauthorized", "404, not_found"})
    void anUnregistrationOfWhatIsGoneSucceeds(int status, String code) {
        scripted.add(Map.entry(status, "{'code':'" + code + "','message':'m'}"));
        client.unregister();
        assertThat(client.isRegistered()).isFalse();
    }

    @Test
    void notFoundOnAServiceChangeDropsTheRegistration() {
        scripted.add(Map.entry(404, "{'code':'not_found','message':'m'}"));
        client.serve("s");
        assertThat(client.isRegistered()).isFalse();
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "event: disconnected\ndata: null\n\n", "event: added\ndata: 7\n\n"})
    void aWatchSkipsWhatItDoesNotKnowAndEndsOnAnythingWrong(String ending) throws Exception {
        scripted.add(Map.entry(200, ":\n\nevent: novel\ndata: 1\n\nevent: initial\ndata: ['" + id + "']\n\n"));
        try (InstanceWatcher watcher = client.watchInstances("s")) {
            assertThat(watcher.next(Duration.ofSeconds(30)).orElseThrow()).containsExactly(id);
        }
        scripted.add(Map.entry(200, ending));
        InstanceWatcher broken = client.watchInstances("s");
        assertThatThrownBy(() -> broken.next(Duration.ofSeconds(30))).isInstanceOf(RegistryException.class);
    }
}
