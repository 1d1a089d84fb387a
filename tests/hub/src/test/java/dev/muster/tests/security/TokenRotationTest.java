package dev.muster.tests.security;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Hold;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.View;
import dev.muster.hub.client.HubClient;
import dev.muster.hub.server.Hub;
import dev.muster.hub.server.HubConfig;
import dev.muster.node.InstanceId;
import dev.muster.node.PeerInfo;
import dev.muster.node.WorkerAddress;
import dev.muster.tests.support.Events;
import dev.muster.tests.support.HubFixture;
import dev.muster.tests.support.SecretFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Token files that change under a running hub and its clients. */
class TokenRotationTest extends HubFixture {
    private static final Endpoint A = Endpoint.parse("192.0.2.1:80");

    @TempDir
    Path folder;

    private SecretFile startWithTokenFile(String text) throws IOException {
        SecretFile file = SecretFile.of(folder, "hub.token", text);
        set("token_file", file.toString(), "protect_reads", true);
        startEmpty();
        return file;
    }

    private boolean accepts(String token) {
        return open.get("/v1/services", "authorization", token == null ? null : "Bearer " + token)
                        .status()
                == 200;
    }

    @Test
    void aProviderAndAViewThatWereRefusedRecoverOnceTheirFileIsOverwritten() throws Exception {
        set("ttl_ms", 1000);
        SecretFile ofHub = startWithTokenFile("old-secret");
        Path own = Files.writeString(folder.resolve("own.token"), "old-secret\n");
        List<Throwable> errors = new CopyOnWriteArrayList<>();
        Hold hold = closing(Hold.builder(closing(HubClient.connect(uri() + "?token_file=" + own)), "s", A)
                .ttl(Duration.ofSeconds(1))
                .withdrawalDelay(Duration.ZERO)
                .onError(errors::add)
                .start());
        HubClient peer = closing(HubClient.builder(uri()).tokenFile(own).connect());
        PeerInfo self = PeerInfo.of(InstanceId.random(), WorkerAddress.EMPTY);
        View view =
                closing(View.builder(peer, "s").onError(errors::add).follow()).awaitLoaded(PATIENCE);
        peer.register(self);

        hub.close();
        ofHub.replace("new-secret");
        startEmpty();
        await().until(() -> hold.status() == Hold.Status.REFUSED
                && errors.toString().contains("the token is not this hub's")
                && view.status() == View.Status.STALE);
        Files.writeString(own, "new-secret\n");

        await().until(() -> hold.status() == Hold.Status.LISTED && view.status() == View.Status.CURRENT);
        await().until(() -> peer.findPeer(self.instanceId()).isPresent());
        assertThat(peer.resolve("s").endpoints()).containsExactly(A);
        assertThat(view.endpoints()).containsExactly(A);
        assertThat(errors.toString()).doesNotContain("-secret");
    }

    @Test
    void oneFileThatTheHubAndItsClientsShareRotatesInThreeStepsWithNoRefusal() throws Exception {
        SecretFile file = startWithTokenFile("old-secret\n");
        HubClient client = closing(HubClient.connect(uri() + "?token_file=" + file));
        Supplier<String> log = captureLog();

        List<String> steps =
                List.of("old-secret\naccept new-secret\n", "new-secret\r\nAccept\told-secret\r\n", "new-secret\n");
        for (int i = 0; i < steps.size(); i++) {
            file.replace(steps.get(i));
            int reloads = 2 * (i + 1);
            await().until(() -> {
                client.register("s", A, Duration.ofMinutes(1));
                return log.get()
                                .lines()
                                .filter(line -> line.contains("Reloaded " + file))
                                .count()
                        == reloads;
            });
            await().until(() -> accepts("new-secret"));
        }

        await().until(() -> !accepts("old-secret"));
        assertThat(client.resolve("s").endpoints()).containsExactly(A);
        assertThat(log.get()).doesNotContain("-secret");
    }

    @Test
    void aRulesNewTokenHasItsRightsAloneAndOnlyTheRevokedTokensWatchesEnd() throws Exception {
        SecretFile web = SecretFile.of(folder, "web.token", "old-secret");
        config = HubConfig.parse("access: [{token_file: '%s', services: [web]}]"
                        .formatted(web)
                        .getBytes(UTF_8))
                .withPorts(open.number(), control.number());
        set("node_port", "off", "keep_alive_ms", 600_000);
        startWithTokenFile("admin-secret");
        String path = "/v1/services/web/endpoints";
        Events revoked = closing(open.events(path + "/watch", "Authorization: Bearer old-secret"));
        Events kept = closing(open.events(path + "/watch", "Authorization: Bearer admin-secret"));
        revoked.next("snapshot");
        kept.next("snapshot");

        web.replace("new-secret");

        assertThat(revoked.frame()).as("the end of the stream").isNull();
        String body = "{'host':'a','port':1}";
        control.post(path, body, "authorization", "Bearer old-secret").hasReason("token");
        control.post("/v1/services/other/endpoints", body, "authorization", "Bearer new-secret")
                .hasReason("forbidden");
        control.post(path, body, "authorization", "Bearer new-secret").is(200);
        assertThat(kept.next("change").toString()).contains("a:1");
    }

    @Test
    void aFileThatIsMissingEmptyOrWrongChangesNothingAndIsLoggedOnce() throws Exception {
        SecretFile file = startWithTokenFile("old-secret");
        Supplier<String> log = captureLog();

        Files.delete(file.path());
        await().until(() -> log.get().contains("no such file"));
        stays(Duration.ofMillis(700), () -> accepts("old-secret") && !accepts(null));
        file.replace("");
        await().until(() -> log.get().contains("is empty"));
        file.replace("new-secret\naccept\n");
        await().until(() -> log.get().contains("more than one line"));

        assertThat(accepts("old-secret")).isTrue();
        assertThat(accepts("new-secret") || accepts("accept") || accepts("") || accepts(null))
                .isFalse();
        assertThat(log.get())
                .containsOnlyOnce("no such file")
                .contains(file.toString())
                .doesNotContain("-secret");
        file.replace("new-secret");
        await().until(() -> accepts("new-secret") && !accepts("old-secret"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"token\nhunter2", "hunter2\n#old", "accept hunter2", "hunter2\naccept hunter3 hunter4"})
    void noTitleOrCommentBecomesAToken(String text) throws IOException {
        set("token_file", SecretFile.of(folder, "hub.token", text).toString());

        assertThatThrownBy(() -> Hub.builder(config).serve().close())
                .isInstanceOf(MalformedException.class)
                .hasMessageContaining("hub.token")
                .hasMessageNotContaining("hunter");
    }
}
