package dev.muster.hub.raft.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.tests.support.Answer;
import dev.muster.tests.support.Owner;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** Every later release must open these files whole. A hub of format 1 wrote them, and was then killed. */
class StoredFormatTest extends DiskFixture {
    private static final Path FIXTURES = Path.of("src/test/resources");

    private static void assertHoldsEveryRegistration(TestHub hub) throws IOException {
        JsonNode expected = Answer.parse(Files.readString(FIXTURES.resolve("contents-v1.json")));
        for (Map.Entry<String, JsonNode> service : expected.get("services").properties()) {
            assertThat(hub.list(service.getKey()).json().get("endpoints")).isEqualTo(service.getValue());
        }
        expected.get("staging")
                .properties()
                .forEach(route -> assertThat(hub.open
                                .get("/v1/" + route.getKey() + "?namespace=staging")
                                .json())
                        .isEqualTo(route.getValue()));
        assertThat(expected.get("credentials").properties())
                .hasSize(4)
                .allSatisfy(owner -> new Owner(
                                hub.control, owner.getKey(), owner.getValue().asString())
                        .heartbeat()
                        .is(200));
    }

    @Test
    void aFolderOfFormat1OpensWithItsSnapshotItsLogAndItsCallers() throws Exception {
        TestHub hub = new TestHub("hub");
        Path stored = FIXTURES.resolve("folder-v1");
        try (Stream<Path> files = Files.walk(stored)) {
            for (Path file : files.toList()) {
                Files.copy(file, hub.data.resolve(stored.relativize(file).toString()));
            }
        }

        hub.start();

        assertHoldsEveryRegistration(hub);
        // An event goes after a week, but only when another comes.
        assertThat(hub.open.get("/v1/history?namespace=staging").json())
                .isEqualTo(Answer.parse(Files.readString(FIXTURES.resolve("history-v1.json"))));
        for (String service : List.of("in-snapshot", "in-log")) {
            assertThat(hub.withdraw(hub.register(service, "new"), service, 1).field("reason"))
                    .contains("caller-" + service);
        }
    }

    @Test
    void aBackupOfFormat1Restores() throws Exception {
        assertHoldsEveryRegistration(new TestHub("hub")
                .set("restore", FIXTURES.resolve("backup-v1").toString())
                .start());
    }
}
