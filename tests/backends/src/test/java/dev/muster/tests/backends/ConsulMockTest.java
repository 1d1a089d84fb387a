package dev.muster.tests.backends;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Registry;
import dev.muster.discovery.View;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What newer agents do and 1.7 does not, and what no agent does on request, against a mock made from Consul's docs. */
class ConsulMockTest extends BackendFixture {
    private static final String ONE =
            "[{'Node':{'Node':'n','Address':'192.0.2.1'},'Service':{'ID':'a','Service':'s','Port':80},'Checks':[]}]";

    /** Every query is answered at once with this. */
    private record State(int status, long index, boolean filtered, String body) {}

    private volatile State state = new State(200, 7, false, ONE);
    private final List<String> queries = new CopyOnWriteArrayList<>();
    private Registry registry;

    @BeforeEach
    void startMock() throws IOException {
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/v1/", this::answer);
        server.start();
        closing(() -> server.stop(0));
        registry = open("consul://127.0.0.1:" + server.getAddress().getPort());
    }

    private void answer(HttpExchange exchange) throws IOException {
        State now = state;
        String query = requireNonNullElse(exchange.getRequestURI().getQuery(), "");
        queries.add(query);
        byte[] body = now.body().replace('\'', '"').getBytes(UTF_8);
        exchange.getResponseHeaders().add("X-Consul-Index", String.valueOf(now.index()));
        // An agent that streams has no flag to pass on.
        boolean streamed = query.contains("index=") && !query.contains("near=");
        if (now.filtered() && !streamed) {
            exchange.getResponseHeaders().add("X-Consul-Results-Filtered-By-ACLs", "true");
        }
        exchange.sendResponseHeaders(
                now.status() == 429 && !query.contains("index=") ? 200 : now.status(), body.length);
        try (exchange) {
            exchange.getResponseBody().write(body);
        }
    }

    @Test
    void aListThatAclsFilteredIsNotShownAndItsCauseIsReported() throws Exception {
        View view = follow(registry);
        Endpoint listed = view.endpoints().getFirst();

        state = new State(200, 8, true, "[]");
        await().until(() -> !errors.isEmpty());
        assertThat(view.status()).isEqualTo(View.Status.STALE);
        assertThat(errors.getFirst()).hasMessageContaining("the token needs to read");
        state = new State(200, 9, false, ONE);

        awaitCurrent(view, listed);
        assertAlwaysShown(listed);
    }

    @Test
    void anIndexThatFallsStartsAGraceAndOneOfZeroIsNeverSent() throws Exception {
        View view = follow(registry);

        state = new State(200, 0, false, "[]");

        await().until(() ->
                view.status() == View.Status.STALE && queries.getLast().startsWith("index=1&"));
        assertThat(view.endpoints()).hasSize(1);
        assertThat(queries).noneMatch(query -> query.startsWith("index=0&"));
    }

    @Test
    void queriesThatReturnAtOnceAreRateLimited() throws Exception {
        long start = System.nanoTime();
        follow(registry);

        await().until(() -> queries.size() > 8);

        assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(Duration.ofMillis(1500));
        assertThat(seen).hasSize(1);
    }

    @Test
    void blockingQueriesThatGet429GiveWayToPolling() throws Exception {
        View view = follow(registry);

        state = new State(429, 8, false, "[]");

        awaitCurrent(view);
        assertThat(errors).isEmpty();
    }

    @Test
    void aServiceWithNamedPortsIsListedAtItsDefaultOne() {
        String ports = "'Ports':[{'Name':'admin','Port':9090},{'Name':'http','Port':8080,'Default':true}]";
        state = new State(200, 8, false, ONE.replace("'Port':80", ports).replace("192.0.2.1", "2001:DB8:0::1"));

        assertThat(registry.resolve("s").endpoints())
                .extracting(Endpoint::address)
                .containsExactly("[2001:db8::1]:8080");
    }

    @Test
    void theServersRateLimitIsReportedAndEmptiesNoView() throws Exception {
        View view = follow(registry);
        Endpoint listed = view.endpoints().getFirst();

        state = new State(503, 8, false, "rate limit exceeded, try again later");
        await().until(() -> !errors.isEmpty());
        assertThat(errors.getFirst()).hasMessageContaining("503").hasMessageContaining("rate limit");
        state = new State(200, 9, false, ONE);

        awaitCurrent(view, listed);
        assertAlwaysShown(listed);
    }
}
