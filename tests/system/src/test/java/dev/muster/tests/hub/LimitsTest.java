package dev.muster.tests.hub;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.View;
import dev.muster.hub.client.HubClient;
import dev.muster.tests.support.Events;
import dev.muster.tests.support.HubFixture;
import dev.muster.tests.support.Owner;
import java.io.IOException;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each limit refuses quickly, names its key, and leaves others served. */
class LimitsTest extends HubFixture {
    @Test
    void registrations() {
        set("max_registrations", 1);
        start();
        Owner first = newOwner().register();
        newOwner()
                .tryRegister()
                .isError(503, "unavailable")
                .says("max_registrations")
                .hasReason("limit");
        first.register().unregister().is(204);
        newOwner().register();
    }

    @Test
    void watches() throws IOException {
        set("max_watches", 1);
        start();
        try (Events first = open.events("/v1/services/s/watch")) {
            control.get("/v1/services/s/endpoints/watch")
                    .isError(503, "unavailable")
                    .says("max_watches");
        }
        await().until(() -> closing(open.events("/v1/services/s/watch")).head().contains(" 200 "));
    }

    @Test
    void servicesOfOneSession() throws Exception {
        set("max_session_services", 1);
        start();
        HubClient client = client();
        View first = closing(View.follow(client, "a")).awaitLoaded(PATIENCE);
        List<Throwable> errors = new CopyOnWriteArrayList<>();
        View second = closing(View.builder(client, "b").onError(errors::add).follow());
        await().until(() -> !errors.isEmpty());
        assertThat(errors.getFirst()).hasMessageContaining("max_session_services");
        assertThat(first.status()).isEqualTo(View.Status.CURRENT);
        first.close();
        second.awaitLoaded(PATIENCE);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "GET /v1/hea",
                "POST /v1/instances HTTP/1.1\r\nHost: h\r\nContent-Length: 9\r\n\r\n{",
                "GET /v1/health HTTP/1.1\r\nHost: h\r\n\r\nGET /v1"
            })
    void aConnectionThatDawdlesIsClosedButAWatchIsNot(String sent) throws IOException {
        set("read_timeout_ms", 300, "idle_timeout_ms", 400);
        start();
        Events watch = closing(open.events("/v1/services/s/watch"));
        watch.next("initial");
        try (Socket socket = control.open(sent)) {
            assertThat(new String(socket.getInputStream().readAllBytes(), UTF_8))
                    .matches("(?s)|HTTP/1.1 200.*");
        }
        Owner owner = newOwner().register("{'services':['s']}");
        assertThat(watch.next("added").asString()).isEqualTo(owner.id());
    }
}
