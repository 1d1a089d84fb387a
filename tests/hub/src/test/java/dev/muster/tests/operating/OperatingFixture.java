package dev.muster.tests.operating;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Lease;
import dev.muster.discovery.Pick;
import dev.muster.discovery.View;
import dev.muster.hub.client.HubClient;
import dev.muster.hub.client.Operator;
import dev.muster.hub.protocol.HubHistory;
import dev.muster.tests.support.HubFixture;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;

/** A hub whose time moves only when a test says so, and an operator of it. */
abstract class OperatingFixture extends HubFixture {
    static final Duration ALL = Duration.ofDays(7);

    HubClient client;
    Operator operator;

    @BeforeEach
    void connect() {
        client = client();
        operator = client.operator().by("on-call");
    }

    static Endpoint endpoint(String id, String... pairs) {
        Endpoint endpoint = Endpoint.parse("192.0.2.1:80").withId(id);
        for (int i = 0; i < pairs.length; i += 2) {
            endpoint = endpoint.withMetadata(pairs[i], pairs[i + 1]);
        }
        return endpoint;
    }

    Lease register(String service, String id, String... pairs) {
        return client.register(service, endpoint(id, pairs), Duration.ofDays(1));
    }

    View follow(String service, String caller) throws InterruptedException {
        return closing(View.follow(closing(HubClient.connect(uri() + "?name=" + caller)), service))
                .awaitLoaded(PATIENCE);
    }

    static Pick pick(View view, String id) {
        return view.where(endpoint -> endpoint.id().equals(id)).pick();
    }

    static List<String> ids(View view) {
        return view.endpoints().stream().map(Endpoint::id).toList();
    }

    /** The oldest first. */
    List<String> kinds(String service) {
        return operator.history(service, ALL).events().reversed().stream()
                .map(HubHistory.Event::kind)
                .toList();
    }

    void awaitWaitingFor(String caller) {
        await().until(() -> client.status().withdrawals().stream()
                .anyMatch(leaving -> leaving.waitingFor().contains(caller + " at 127.0.0.1")));
    }

    /** Checks that the hub refuses a request by naming what is wrong, and that no rule comes of it. */
    void refuses(String method, String path, String body, String named) {
        control.send(method, path, body, "content-type", "application/json")
                .isError(400, "bad_request")
                .says(named);
        assertThat(records().rules()).isEmpty();
    }
}
