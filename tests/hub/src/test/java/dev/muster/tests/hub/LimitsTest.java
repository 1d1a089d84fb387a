package dev.muster.tests.hub;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.View;
import dev.muster.hub.client.HubClient;
import dev.muster.hub.testkit.FaultStore;
import dev.muster.hub.testkit.Gate;
import dev.muster.node.InstanceId;
import dev.muster.node.PeerInfo;
import dev.muster.node.WorkerAddress;
import dev.muster.tests.support.Answer;
import dev.muster.tests.support.Events;
import dev.muster.tests.support.HubFixture;
import dev.muster.tests.support.Owner;
import java.io.IOException;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.function.BiFunction;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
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
    @Tag("one-store")
    void aRegistrationUnderWayHasItsPlaceAlready() throws Exception {
        set("max_registrations", 1);
        start();
        Gate gate = closing(store.gateNext(FaultStore.Call.PUT));
        store.failNext(FaultStore.Call.PUT, FaultStore.Fault.FAIL);
        Future<Answer> first = async(newOwner()::tryRegister);
        gate.awaitReached();

        newOwner().tryRegister().is(503).says("max_registrations");
        gate.open();
        first.get().is(500);
        newOwner().register();
    }

    @Test
    void theRegistrationsShareOfTheHeapIsFreedByExpiryAndKeptByARestart() {
        set("max_registry_mib", 1);
        start();
        IntFunction<Answer> post = port -> control.post(
                "/v1/services/s/endpoints",
                "{'host':'h','port':" + port + ",'metadata':{'k':'" + "v".repeat(8000) + "'}}");
        int refused = IntStream.range(10, 99)
                .filter(port -> post.apply(port).status() != 200)
                .findFirst()
                .orElseThrow();

        restartWithRecords();
        await().ignoreExceptions().until(() -> post.apply(10).status() == 200);
        post.apply(refused).isError(503, "unavailable").says("max_registry_mib").hasReason("limit");
        pass(Duration.ofMinutes(1));
        await().until(() -> post.apply(refused).status() == 200);
    }

    @Test
    void theLastRegistrationsAreKeptForAnotherToken() {
        set("max_registrations", 16);
        hub = builder()
                .token("the-greedy-token")
                .allowToken("the-modest-token", List.of("*"))
                .serve();
        BiFunction<String, Integer, Answer> post = (token, port) -> control.post(
                "/v1/services/s/endpoints", "{'host':'h','port':" + port + "}", "authorization", "Bearer " + token);

        assertThat(IntStream.rangeClosed(1, 20)
                        .filter(port -> post.apply("the-greedy-token", port).status() == 200))
                .hasSize(14);

        post.apply("the-modest-token", 21).is(200);
        post.apply("the-greedy-token", 1).is(200);
    }

    @Test
    void servicesOfOneInstance() {
        set("max_instance_services", 2);
        start();
        newOwner()
                .tryRegister("{'services':['a','b','c']}")
                .isError(400, "bad_request")
                .says("max_instance_services");
        HubClient client = client();
        PeerInfo self = PeerInfo.of(InstanceId.random(), WorkerAddress.EMPTY);
        client.register(self);
        closing(client.serve("a"));
        closing(client.serve("b"));

        assertThatThrownBy(() -> client.serve("c")).hasMessageContaining("max_instance_services");
        client.register(self);
        assertThat(client.services()).containsExactly("a", "b");
    }

    @Test
    @Tag("one-store")
    void requestsUnderWayOnOneRoute() throws Exception {
        set("max_requests", 1);
        start();
        Owner bystander = newOwner().register();
        Gate gate = closing(store.gateNext(FaultStore.Call.PUT));
        Future<Answer> first = async(newOwner()::tryRegister);
        gate.awaitReached();

        newOwner()
                .tryRegister()
                .isError(503, "unavailable")
                .says("max_requests")
                .hasReason("limit");
        bystander.heartbeat().is(200);
        gate.open();
        first.get().is(200);
        newOwner().register();
    }

    @Test
    void servicesOfAllSessions() throws Exception {
        set("max_follows", 2);
        start();
        View others = closing(View.follow(client(), "a")).awaitLoaded(PATIENCE);
        HubClient client = client();
        View first = closing(View.follow(client, "a")).awaitLoaded(PATIENCE);
        List<Throwable> errors = new CopyOnWriteArrayList<>();
        View second = closing(View.builder(client, "b").onError(errors::add).follow());

        await().until(() -> !errors.isEmpty());
        assertThat(errors.getFirst()).hasMessageContaining("max_follows");
        assertThat(first.status()).isEqualTo(View.Status.CURRENT);
        others.close();
        second.awaitLoaded(PATIENCE);
    }

    @Test
    void aWithdrawalThatWouldAskTooMuchIsUnconfirmed() throws Exception {
        set("max_follows", 1);
        start();
        String secret = UUID.randomUUID().toString();
        closing(open.events("/v1/watch", "x-muster-session: " + secret)).next("session");
        open.post("/v1/watch", "{'seq':1,'follow':['s']}", "x-muster-session", secret)
                .is(204);
        Owner owner = newOwner().register("{'services':['s']}");
        String withdraw = "/v1/services/s/instances/" + owner.id() + "/withdraw?timeout_ms=";
        for (int i = 0; i < 10; i++) {
            assertThat(owner.send("POST", withdraw + 0).field("outcome")).isEqualTo("timed_out");
        }
        for (int i = 0; i < 8; i++) {
            var unused = async(() -> owner.send("POST", withdraw + 60_000));
        }
        await().until(() -> open.get("/v1/status").json().get("withdrawals").size() == 8);

        assertThat(owner.send("POST", withdraw + 0).field("outcome")).isEqualTo("unconfirmed");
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
                "POST /v1/instances HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{",
                "GET /v1/health HTTP/1.1\r\nHost: localhost\r\n\r\nGET /v1"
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
