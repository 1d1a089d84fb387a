package dev.muster.tests.operating;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.discovery.View;
import dev.muster.hub.client.HubClient;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.Selector;
import dev.muster.hub.server.HubConfig;
import dev.muster.node.InstanceId;
import dev.muster.node.PeerInfo;
import dev.muster.node.WorkerAddress;
import dev.muster.tests.support.Answer;
import dev.muster.tests.support.Ledger;
import dev.muster.tests.support.Line;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OperatorAccessTest extends OperatingFixture {
    private static final Selector A = Selector.endpoint("web", "a");

    @TempDir
    Path folder;

    private HubClient as(String token, String namespace) {
        return closing(HubClient.builder(uri() + "/" + namespace).token(token).connect());
    }

    private static void isForbidden(ThrowingCallable request) {
        assertThatThrownBy(request)
                .isInstanceOfSatisfying(
                        HubException.class,
                        refusal -> assertThat(refusal.reason()).hasValue("forbidden"));
    }

    private void startWith(String server, String... rules) throws IOException {
        StringBuilder yaml = new StringBuilder("server: {warm_up_ms: 0, " + server + "}\naccess:\n");
        for (String rule : rules) {
            String name = rule.substring(0, rule.indexOf(','));
            yaml.append("  - {token_file: ")
                    .append(Files.writeString(folder.resolve(name + ".token"), name))
                    .append(rule.substring(name.length()))
                    .append("}\n");
        }
        config = HubConfig.parse(yaml.toString().getBytes(UTF_8)).withPorts(open.number(), control.number());
        hub = builder().token("main").serve();
    }

    @Test
    void withNoAccessRulesTheHubsTokenMayOperateAndNobodyElse() {
        hub = builder().token("main").serve();

        assertThatThrownBy(() -> operator.cordon(A)).hasMessageContaining("needs its token");
        as("main", "default").operator().cordon(A);

        assertThat(operator.rules().cordons()).hasSize(1);
        open.post("/v1/cordons", "{}", "authorization", "Bearer main").is(404).says("wrong port");
    }

    @Test
    void withThemItTakesOperateWithinTheRulesServicesAndTheHistoryNamesTheToken() throws Exception {
        startWith("", "ops, operate: true", "team, operate: true, services: [web*]", "provider, services: ['*']");

        for (String token : List.of("main", "provider")) {
            isForbidden(() -> as(token, "default").operator().cordon(A));
            isForbidden(() -> as(token, "default").operator().add("web", endpoint("a")));
        }
        isForbidden(() -> as("team", "default").operator().split("db", "v", "2", 5));
        isForbidden(() -> as("team", "default").operator().cordon(Selector.where("zone", "a")));
        isForbidden(() -> as("ops", "default").register("web", endpoint("a"), Duration.ofDays(1)));
        assertThat(records().rules()).isEmpty();

        as("team", "default").operator().by("a name").cordon(A);
        as("ops", "any").operator().cordon(Selector.where("zone", "a"));
        assertThat(operator.history(ALL).events().getLast().by()).hasValue("a name at 127.0.0.1 with team.token");
    }

    @Test
    void aTokenForStagingCanNeitherReadNorChangeProductionByAnyRoute() throws Exception {
        startWith("", "staging, services: ['*'], operate: true, namespaces: [staging, pr-*]");
        HubClient production = as("main", "production");
        PeerInfo peer = PeerInfo.of(InstanceId.random(), WorkerAddress.EMPTY);
        production.register(peer);
        production.register("secret-service", endpoint("a"), Duration.ofDays(1));
        HubClient staging = as("staging", "pr-7");
        staging.register("web", endpoint("a"), Duration.ofDays(1));
        staging.operator().forced().cordon(A);
        assertThat(closing(View.follow(staging, "web")).awaitLoaded(PATIENCE).endpoints())
                .isEmpty();

        List<String> unguarded = new ArrayList<>();
        open.get("/v1/openapi.json")
                .json()
                .get("paths")
                .properties()
                .forEach(path -> path.getValue().propertyNames().stream()
                        .filter(method -> !method.equals("parameters"))
                        .forEach(method -> {
                            String target = path.getKey()
                                    .replace("{service}", "secret-service")
                                    .replaceAll("\\{\\w+}", peer.instanceId().toString());
                            Answer answer = control.send(
                                    method.toUpperCase(Locale.ROOT),
                                    target + "?namespace=production",
                                    null,
                                    "authorization",
                                    "Bearer staging");
                            assertThat(answer.text()).doesNotContain("\"production\"]", "192.0.2.1");
                            if (answer.status() != 401) {
                                unguarded.add(path.getKey());
                            }
                        }));
        assertThat(unguarded)
                .containsExactlyInAnyOrder(
                        "/v1/health",
                        "/v1/ready",
                        "/v1/namespaces",
                        "/v1/heartbeats",
                        "/v1/openapi.json",
                        "/",
                        "/ui",
                        "/ui/",
                        "/ui/{file}");
        // A batch has its credentials in its body.
        control.post(
                        "/v1/heartbeats?namespace=production",
                        "{'heartbeats':[{'instance_id':'%1$s','credential':'%1$s'}]}".formatted(peer.instanceId()))
                .isJson("{'results':[{'acknowledged':false}]}");

        assertThat(staging.operator().namespaces()).containsExactly("pr-7");
        assertThat(staging.findPeer(peer.instanceId())).isEmpty();
        assertThat(staging.peers()).doesNotContain(peer);
        assertThat(staging.status().toJson() + staging.operator().history(ALL).toJson())
                .doesNotContain("secret-service");
        isForbidden(staging::backup);
        open.get("/v1/services?namespace=production").is(401);
        isForbidden(() -> as("staging", "default").services());
        assertThat(production.resolve("secret-service").endpoints()).hasSize(1);
    }

    @Test
    void norCanItUseAnExtensionWhoseStateAllNamespacesShare() {
        hub = builder(new Ledger("ledger", true, new ArrayList<>()))
                .allowToken("staging", List.of("*"), List.of("staging"))
                .serve();

        open.post("/v1/ext/ledger/echo?namespace=staging", "{}", "authorization", "Bearer staging")
                .is(401)
                .says("all namespaces share");
    }

    private Answer fromPage(String... headers) throws IOException {
        try (Line line = new Line(control)) {
            return line.send("DELETE /v1/services/web/split HTTP/1.1\r\n" + String.join("\r\n", headers) + "\r\n\r\n")
                    .answer();
        }
    }

    /** Every name here is only a header's text: none is dialled. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aPageOfAnotherSiteSetsNoRuleEvenOnAnInsecureHub(boolean insecure) throws Exception {
        set("insecure", insecure, "allowed_hosts", "hub.example");
        start();

        fromPage("Host: 127.0.0.1", "Origin: https://other.example").is(400);
        fromPage("Host: 127.0.0.1", "Origin: null").is(400);
        fromPage("Host: 127.0.0.1:8337", "Origin: http://127.0.0.1:3000")
                .is(400)
                .says("another site");
        fromPage("Host: localhost:8337", "Origin: http://localhost:3000", "Sec-Fetch-Site: same-site")
                .is(400)
                .says("another site");
        fromPage("Host: rebound.example", "Origin: http://rebound.example", "Sec-Fetch-Site: same-origin")
                .is(400)
                .says("allowed_hosts");
        fromPage("Host: rebound.example", "Origin: http://rebound.example", "Authorization: Bearer made-up")
                .is(400);

        fromPage("Host: 127.0.0.1:8337", "Origin: http://127.0.0.1:8337", "Sec-Fetch-Site: same-origin")
                .says("has no split");
        fromPage("Host: 127.0.0.1:8337", "Origin: https://hub.example", "Sec-Fetch-Site: same-origin")
                .says("has no split");
        fromPage("Host: 127.0.0.1:8337").says("has no split");
    }
}
