package dev.muster.hub.raft.internal;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.discovery.Watcher;
import dev.muster.hub.protocol.HubHistory;
import dev.muster.hub.server.HubConfig;
import dev.muster.node.InstanceId;
import dev.muster.tests.support.Answer;
import dev.muster.tests.support.Events;
import dev.muster.tests.support.Ledger;
import dev.muster.tests.support.Owner;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** One hub, stopped and started again. */
@Tag("long")
class RestartTest extends DiskFixture {
    private TestHub hub;

    @BeforeEach
    void prepare() {
        hub = new TestHub("hub");
    }

    private void restart(boolean fromASnapshot) throws Exception {
        if (fromASnapshot) {
            hub.churn(5);
        }
        hub.stop();
        assertThat(hub.files("snapshot")).hasSize(fromASnapshot ? 1 : 0);
        hub.start();
    }

    @ParameterizedTest(name = "from a snapshot: {0}")
    @ValueSource(booleans = {false, true})
    void nobodyRegistersAgainAndNothingThatCallersSeeChanges(boolean fromASnapshot) throws Exception {
        hub.start();
        Owner superseded = hub.register("s", "kept");
        Owner kept = hub.register("s", "kept", ",'weight':7,'metadata':{'zone':'é'}");
        Owner peer = new Owner(hub.control, InstanceId.random().toString(), null).register("{'services':['s','t']}");
        hub.register("s", "left").unregister().is(204);
        String list = hub.list("s").text();
        UUID id = hub.hub().id();
        HubHistory history = hub.client("before").operator().history("s", Duration.ofHours(1));

        restart(fromASnapshot);

        assertThat(hub.hub().id()).isEqualTo(id);
        assertThat(hub.list("s").text()).isEqualTo(list);
        kept.heartbeat().is(200);
        peer.heartbeat().is(200);
        superseded.heartbeat().is(401).hasReason("replaced");
        assertThat(hub.client("c").operator().history("s", Duration.ofHours(1)).events())
                .isNotEmpty()
                .isEqualTo(history.events());
        try (Watcher watcher = hub.client("c").watch("s")) {
            assertThat(watcher.next(Duration.ofMinutes(1)).orElseThrow().endpoints())
                    .hasSize(2);
        }
        String session = UUID.randomUUID().toString();
        try (Events events = hub.open.events("/v1/watch", "x-muster-session: " + session)) {
            events.next("session");
            hub.open
                    .post("/v1/watch", "{'seq':1,'follow':['s'],'since':{'s':0}}", "x-muster-session", session)
                    .is(204);
            assertThat(events.next("departed").get("ids").toString()).isEqualTo("[\"left\"]");
        }
    }

    @ParameterizedTest(name = "from a snapshot: {0}")
    @ValueSource(booleans = {false, true})
    void aCallerThatHasNotComeBackIsRememberedAndNoOtherIsFeared(boolean fromASnapshot) throws Exception {
        AtomicLong nanos = new AtomicLong();
        hub.set("warm_up_ms", 60_000, "session_grace_ms", 0)
                .launch(hub.builder().clock(nanos::get))
                .hub();
        Owner followed = hub.register("followed", "a");
        Owner alone = hub.register("alone", "a");
        assertThat(hub.withdraw(hub.register("alone", "early"), "alone", 1000).field("reason"))
                .contains("just started");
        nanos.set(Duration.ofSeconds(61).toNanos());
        soon().until(() -> hub.withdraw(alone, "alone", 1000).field("outcome").equals("confirmed"));
        String session = UUID.randomUUID().toString();
        try (Events events = hub.open.events("/v1/watch?caller=absent", "x-muster-session: " + session)) {
            events.next("session");
            hub.open
                    .post("/v1/watch", "{'seq':1,'follow':['followed']}", "x-muster-session", session)
                    .is(204);
            restart(fromASnapshot);
        }

        Answer answer = hub.withdraw(followed, "followed", 30_000);

        assertThat(answer.field("outcome")).isEqualTo("unconfirmed");
        assertThat(answer.field("reason")).contains("absent").doesNotContain("just started");
        assertThat(hub.withdraw(alone, "alone", 1000).field("outcome")).isEqualTo("confirmed");
        hub.stop();
        assertThat(hub.contents().values())
                .noneMatch(bytes -> contains(bytes, session) || contains(bytes, followed.credential()));
    }

    private static boolean contains(ByteBuffer file, String secret) {
        String half = Long.toHexString(UUID.fromString(secret).getLeastSignificantBits());
        byte[] bytes = new byte[file.remaining()];
        file.get(0, bytes);
        return HexFormat.of().formatHex(bytes).contains(half) || new String(bytes, US_ASCII).contains(secret);
    }

    @Test
    void aCallerThatWasForgottenStaysSoWhenTheLogIsReplayed() throws Exception {
        AtomicLong nanos = new AtomicLong();
        hub.launch(hub.builder().clock(nanos::get)).hub();
        Owner owner = hub.register("s", "a", ",'ttl_ms':3600000");
        String session = UUID.randomUUID().toString();
        try (Events events = hub.open.events("/v1/watch", "x-muster-session: " + session)) {
            events.next("session");
            hub.open
                    .post("/v1/watch", "{'seq':1,'follow':['s']}", "x-muster-session", session)
                    .is(204);
        }
        soon().until(() -> hub.client("c").status().watches() == 0);
        hub.register("t", "behind the disconnect");
        nanos.set(Duration.ofMinutes(6).toNanos());
        soon().until(() -> hub.withdraw(owner, "s", 200).field("outcome").equals("confirmed"));

        hub.restart();

        assertThat(hub.withdraw(owner, "s", 200).field("outcome")).isEqualTo("confirmed");
    }

    @Test
    void aHubWithAnExtensionIsANewHubOnWhichEntriesAreReserved() throws Exception {
        UUID first = hub.launch(hub.builder().extension(new Ledger(true))).hub().id();
        Owner peer = new Owner(hub.control, InstanceId.random().toString(), null).register("{'services':['s']}");
        hub.stop();

        assertThat(hub.launch(hub.builder().extension(new Ledger(true))).hub().id())
                .isNotEqualTo(first);

        assertThat(hub.ids("s")).containsExactly(peer.id());
        peer.heartbeat().isError(409, "recovered");
        peer.register().heartbeat().is(200);
    }

    @Test
    void onlyTheRunningHubHasAnEntryOfItsOwn() throws Exception {
        hub.set("node_port", 0).start().restart();

        assertThat(hub.client("c").peers()).containsExactly(hub.hub().node().orElseThrow());
    }

    @Test
    void theFolderStaysInProportionToTheRegistry() throws Exception {
        hub.start().churn(32);

        assertThat(hub.files().stream()
                        .mapToLong(file -> file.toFile().length())
                        .sum())
                .isLessThan(14 << 20);
    }

    @Test
    void aBackupOrAFolderRestoresEveryRegistrationUnderANewGeneration() throws Exception {
        Owner owner = hub.start().register("s", "a");
        String generation = hub.list("s").field("generation");
        Path backup = Files.write(root.resolve("backup"), hub.client("c").backup());
        hub.stop();

        for (Path source : List.of(backup, hub.data)) {
            TestHub restored = new TestHub("from-" + source.getFileName());
            HubConfig usual = restored.config;
            restored.set("restore", source.toString()).start().register("s", "b");
            restored.stop();
            restored.refusesToStart("not empty");
            restored.config = usual;
            restored.start();

            assertThat(restored.ids("s")).containsExactly("a", "b");
            assertThat(restored.list("s").field("generation")).isNotEqualTo(generation);
            restored.as(owner).heartbeat().is(200);
        }
    }

    @Test
    void aHubThatStopsSaysNothingOfACallerThatIsExiting() throws Exception {
        hub.set("session_grace_ms", 60_000).launch(hub.builder().clock(() -> 0)).hub();
        Owner owner = hub.register("s", "a");
        String[] session = {"x-muster-session", UUID.randomUUID().toString()};
        try (Events events = hub.open.events("/v1/watch?caller=exiting", String.join(": ", session))) {
            events.next("session");
            hub.open
                    .post("/v1/watch", "{'seq':1,'follow':['s'],'leaving':true}", session)
                    .is(204);
            hub.restart();
        }

        assertThat(hub.withdraw(owner, "s", 200).field("reason")).contains("exiting");
    }

    @Test
    void aBackupThatIsCutShortRestoresNothing() throws Exception {
        hub.start().register("s", "a");
        byte[] whole = hub.client("c").backup();
        Path backup = Files.write(root.resolve("backup"), Arrays.copyOf(whole, whole.length - 9));
        TestHub restored = new TestHub("restored").set("restore", backup.toString());

        assertThatThrownBy(restored.builder()::serve).hasMessageContainingAll(backup.toString(), "cut short");
        assertThat(restored.data).doesNotExist();
    }
}
