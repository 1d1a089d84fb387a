package dev.muster.tests.security;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.View;
import dev.muster.hub.client.HubClient;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.server.Hub;
import dev.muster.hub.server.HubConfig;
import dev.muster.hub.server.internal.catalog.PlainIds;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.node.InstanceId;
import dev.muster.node.PeerInfo;
import dev.muster.node.WorkerAddress;
import dev.muster.node.internal.Peers;
import dev.muster.tests.servers.FaultProxy;
import dev.muster.tests.servers.Ports;
import dev.muster.tests.support.Answer;
import dev.muster.tests.support.HubFixture;
import dev.muster.tests.support.Owner;
import dev.muster.tests.support.Port;
import java.io.IOException;
import java.net.Authenticator;
import java.net.http.HttpClient;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tokens that are limited to services, and reads that need one. */
class AccessTest extends HubFixture {
    private static final Endpoint A = Endpoint.parse("10.0.0.1:80");
    private static final Duration TTL = Duration.ofMinutes(1);

    private void startWithTokens() {
        hub = builder()
                .token("admin-secret")
                .allowToken("pay-secret", List.of("payments", "pay-*-eu"))
                .allowToken("read-secret", List.of())
                .serve();
    }

    private HubClient client(String token) {
        return closing(HubClient.builder(uri()).token(token).connect());
    }

    private static void assertRefused(String reason, Runnable call) {
        HubException refusal = catchThrowableOfType(HubException.class, call::run);
        assertThat(refusal.reason()).hasValue(reason);
        assertThat(refusal.code()).isEqualTo(ErrorCode.UNAUTHORIZED);
        assertThat(refusal).hasMessageNotContaining("secret");
    }

    @ParameterizedTest
    @CsvSource({
        "payments, true",
        "pay-a-eu, true",
        "pay--eu, true",
        "pay-a-eu-eu, true",
        "pay-eu, false",
        "payments2, false",
        "Payments, false",
        "xpay-a-eu, false",
        "pay-a-eux, false"
    })
    void aLimitedTokenRegistersOnlyWhereAPatternMatches(String service, boolean allowed) {
        startWithTokens();
        Runnable register = () -> client("pay-secret").register(service, A, TTL);

        if (allowed) {
            register.run();
        } else {
            assertRefused("forbidden", register);
        }

        assertThat(listedIds(service)).hasSize(allowed ? 1 : 0);
    }

    @Test
    void noRouteLetsALimitedTokenIntoAnotherServiceAndItsRefusalKeepsTheCredential() {
        startWithTokens();
        client("admin-secret").register("orders", A, TTL);
        HubClient limited = client("pay-secret");
        limited.register(PeerInfo.of(InstanceId.random(), WorkerAddress.EMPTY));
        limited.serve("payments");
        Owner other = newOwner();
        String inOrders = "{'peer':" + other.peerJson() + ",'extensions':{'services':['orders']}}";
        String credential = control.post("/v1/instances", inOrders, "authorization", "Bearer admin-secret")
                .is(200)
                .field("credential");

        assertRefused("forbidden", () -> limited.serve("orders"));
        assertRefused("forbidden", () -> limited.register("orders", A.withWeight(1), TTL));
        control.post("/v1/instances", inOrders, "authorization", "Bearer pay-secret")
                .hasReason("forbidden");
        control.post(
                        "/v1/instances",
                        "{'peer':" + other.peerJson() + "}",
                        "authorization",
                        "Bearer pay-secret",
                        "x-velo-hub-credential",
                        credential)
                .hasReason("forbidden");
        assertRefused(
                "forbidden",
                () -> client("pay-secret")
                        .register(PeerInfo.of(PlainIds.of(ServiceKey.of("orders"), "next"), WorkerAddress.EMPTY)));

        Answer twin = control.post(
                        "/v1/services/payments/endpoints",
                        "{'host':'10.0.0.1','port':80}",
                        "authorization",
                        "Bearer pay-secret")
                .is(200);
        String instance = "/instances/" + twin.field("instance_id") + "/withdraw";
        assertThat(Stream.of("orders", "payments")
                        .map(service -> control.send(
                                        "POST",
                                        "/v1/services/" + service + instance,
                                        null,
                                        "x-velo-hub-credential",
                                        twin.field("credential"))
                                .field("outcome")))
                .containsExactly("unconfirmed", "confirmed");

        assertThat(limited.isRegistered()).isTrue();
        other.with(credential).heartbeat().is(200);
        assertThat(listedIds("orders")).containsExactlyInAnyOrder(A.id(), other.id());
        assertThat(listedIds("payments")).hasSize(1);
    }

    @Test
    void protectedReadsNeedAnyTokenButHealthAndACredentialsOwnRoutesDoNot() throws Exception {
        set("protect_reads", true);
        startWithTokens();
        Answer registered = control.post(
                        "/v1/services/s/endpoints", "{'host':'a','port':1}", "authorization", "Bearer admin-secret")
                .is(200);
        Owner owner = new Owner(control, registered.field("instance_id"), registered.field("credential"));

        for (Port port : List.of(open, control)) {
            Stream.of(
                            "hub",
                            "status",
                            "watch",
                            "services",
                            "services/s",
                            "services/s/watch",
                            "services/s/endpoints",
                            "services/s/endpoints/watch",
                            "peers/instance/" + owner.id(),
                            "peers/worker/1")
                    .forEach(path ->
                            port.get("/v1/" + path).isError(401, "unauthorized").hasReason("token"));
            port.get("/v1/health").is(200);
            port.get("/v1/ready").is(200);
        }
        assertRefused("token", () -> client("wrong-secret").resolve("s"));
        HubClient reader = client("read-secret");
        assertThat(closing(View.follow(reader, "s")).awaitLoaded(PATIENCE).endpoints())
                .hasSize(1);
        assertRefused("forbidden", () -> reader.register(PeerInfo.of(InstanceId.random(), WorkerAddress.EMPTY)));
        assertRefused("forbidden", reader::peers);
        owner.heartbeat().is(200);
        owner.unregister().is(204);
    }

    @Test
    void thePublicListenerIsNotShownATokenThatItDidNotAskFor() throws Exception {
        startWithTokens();
        Proxies proxies = proxies();
        proxies.open().trap("admin-secret", FaultProxy.Fault.DROP_ANSWER);
        HubClient client =
                closing(HubClient.builder(proxies.uri()).token("admin-secret").connect());

        client.register("s", A, TTL);
        assertThat(client.resolve("s").endpoints()).containsExactly(A);

        assertThatThrownBy(() -> new Port(proxies.open().port()).post("/v1/health?admin-secret", "{}"))
                .as("the trap is still set")
                .hasCauseInstanceOf(IOException.class);
    }

    @Test
    void eachListenerHasItsOwnAddressAndOnlyControlNeedsAGuard() {
        set("public_bind_addr", "127.0.0.2", "node_bind_addr", "127.0.0.3", "node_port", 0);
        start();

        assertThat(hub.publicAddress().getHostString()).isEqualTo("127.0.0.2");
        assertThat(Ports.isFree(open.number())).isTrue();
        assertThat(Peers.endpoint(hub.node().orElseThrow()).host()).isEqualTo("127.0.0.3");
        closing(HubClient.connect(hub.uri())).register("s", A, TTL);
        assertThat(closing(HubClient.connect("hub://127.0.0.2:" + open.number()))
                        .resolve("s")
                        .endpoints())
                .containsExactly(A);
        assertThatThrownBy(Hub.builder(config.with("control_bind_addr", "0.0.0.0"))::serve)
                .hasMessageContaining("--token-file");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            server: {protect_reads: true}                          | nobody could read
            server: {control_tls: required}                        | control_tls needs a certificate
            server: {public_tls: maybe}                            | "server.public_tls" must be off, on
            server: {tls_cert_file: a.pem}                         | go together
            server: {tls_cert_file: a.pem, tls_key_file: a.key}    | cannot read a.pem: no such file
            server: {standby: true}                                | --store
            server: {store: "redis://u:hunter2@a"}                 | no store for the scheme "redis"
            server: {store: "u:hunter2@a"}                         | a store is disk, memory, or a URI
            access: [{identity: a, services: [s]}]                 | no listener asks for a certificate
            server: {store: "etcd://u:hunter2@a}                   | line 1
            {"server": {"store": etcd://u:hunter2@a}}              | line 1
            access: [{identity: a}]                                | "access[0].services" is missing
            access: [{token: hunter2, services: []}]               | did you mean "token_file"
            access: [{identity: a, services: [a/b]}]               | with * for any text
            access: [{token_file: absent, services: []}]           | absent: no such file
            """)
    void aConfigThatCannotWorkIsRefusedByName(String file, String complaint) {
        assertThatThrownBy(
                        () -> Hub.builder(HubConfig.parse(file.getBytes(UTF_8)).withPorts(0, 0))
                                .serve()
                                .close())
                .isInstanceOf(MalformedException.class)
                .hasMessageContaining(complaint)
                .hasMessageNotContaining("hunter2");
    }

    @Test
    void aSharedClientWithAnAuthenticatorHearsARefusalAndNeverDropsTheToken() {
        startWithTokens();
        HttpClient shared = closing(
                HttpClient.newBuilder().authenticator(new Authenticator() {}).build());
        HubClient.Builder builder = HubClient.builder(uri()).httpClient(shared);

        HubClient tokenless = closing(builder.connect());
        assertRefused("token", () -> tokenless.register("s", A, TTL));

        builder.token("admin-secret");
        if (Runtime.version().feature() < 24) {
            assertThatThrownBy(builder::connect).hasMessageContaining("authenticator");
        } else {
            closing(builder.connect()).register("s", A, TTL);
            assertThat(listedIds("s")).hasSize(1);
        }
    }
}
