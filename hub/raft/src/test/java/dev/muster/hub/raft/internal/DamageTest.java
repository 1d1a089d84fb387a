package dev.muster.hub.raft.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.hub.raft.internal.folder.DataFolder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a hub makes of a folder that is not as it left it. */
@Tag("long")
class DamageTest extends DiskFixture {
    private TestHub hub;
    private Path segment;
    private byte[] log;

    @BeforeEach
    void writeAndStop() throws Exception {
        hub = new TestHub("hub").start();
        hub.register("s", "first");
        hub.register("s", "last");
        hub.stop();
        segment = hub.files("log_inprogress").getFirst();
        log = Files.readAllBytes(segment);
    }

    private int offsetOf(String text) {
        return new String(log, StandardCharsets.ISO_8859_1).indexOf(text);
    }

    @ParameterizedTest
    @ValueSource(strings = {"cut", "zeros", "noise"})
    void aTornLastWriteIsUndone(String tail) throws Exception {
        int torn = offsetOf("last");
        byte[] after = Arrays.copyOf(Arrays.copyOf(log, torn), tail.equals("cut") ? torn : torn + (1 << 20));
        if (tail.equals("noise")) {
            Random random = new Random(1);
            IntStream.range(torn, torn + 65_536).forEach(at -> after[at] = (byte) random.nextInt());
        }
        Files.write(segment, after);

        hub.start().register("s", "next");
        hub.restart();

        assertThat(hub.ids("s")).containsExactly("first", "next");
    }

    @Test
    void damageBeforeTheLastWriteIsNotPassedOver() throws Exception {
        for (int at : List.of(0, 8, offsetOf("first"))) {
            for (byte wrong : new byte[] {0, (byte) 0xFF}) {
                byte[] damaged = log.clone();
                damaged[at] = wrong;
                Files.write(segment, damaged);

                hub.refusesToStart("damaged");
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"log_0", "log_inprogress", "raft-meta", "muster.json"})
    void aMissingFileIsNoticed(String name) throws Exception {
        hub.start().stop();
        Files.delete(hub.files(name).getFirst());

        hub.refusesToStart("missing");
    }

    @Test
    void anUnreadableVoteIsNamed() throws Exception {
        Files.write(hub.files("raft-meta").getFirst(), new byte[0]);

        hub.refusesToStart("raft-meta is unreadable");
    }

    @Test
    void aTermThatCouldNotBeSavedIsTakenFromTheLog() throws Exception {
        hub.start().stop();
        Files.writeString(hub.files("raft-meta").getFirst(), "term=1\nvotedFor=\n");

        try (DataFolder folder = DataFolder.openToRead(hub.data)) {
            folder.checkAndRepair();
            assertThat(folder.metadata().readVote().getTerm()).isEqualTo(2);
        }
    }

    @Test
    void membersThatRatisCouldNotSaveOutlastASnapshot() throws Exception {
        Path members = hub.files("raft-meta.conf").getFirst();
        Files.delete(members);
        Path inTheWay = Files.createDirectories(
                members.resolveSibling("raft-meta.conf.tmp").resolve("in the way"));

        hub.start().churn(5);
        hub.stop();

        assertThat(inTheWay).exists();
        assertThat(members).isNotEmptyFile();
    }

    @Test
    void aSegmentThatIsCutShortIsDamageUnlessItIsTheLast() throws Exception {
        hub.start().stop();
        Files.write(hub.files("log_0").getFirst(), Arrays.copyOf(log, log.length - 1));

        hub.refusesToStart("damaged");
    }

    @Test
    void aDamagedOrMissingSnapshotIsNoticed() throws Exception {
        hub.start().churn(9);
        hub.stop();
        Path snapshot = hub.files("snapshot").getFirst();
        byte[] bytes = Files.readAllBytes(snapshot);
        bytes[bytes.length / 2] ^= 1;
        Files.write(snapshot, bytes);
        hub.refusesToStart("checksum");

        Files.delete(snapshot);
        hub.refusesToStart("missing");
    }

    @Test
    void aLogThatEndsBeforeItsSnapshotIsDropped() throws Exception {
        hub.start().churn(5);
        hub.stop();
        for (Path later : hub.files("log_")) {
            Files.delete(later);
        }
        Files.write(segment, log);

        hub.start().register("later", "a");
        hub.restart();

        assertThat(hub.ids("churn")).hasSize(4);
        assertThat(hub.ids("later")).containsExactly("a");
    }

    @Test
    void aLaterFormatIsRefused() throws Exception {
        Files.writeString(hub.data.resolve("muster.json"), "{\"format\": 2}");
        Files.delete(hub.data.resolve("lock"));

        hub.refusesToStart("format 2, which only a later release reads");
    }

    @Test
    void aFolderInUseIsRefused() throws Exception {
        TestHub second = new TestHub("second");
        second.data = hub.start().data;

        assertThatThrownBy(second.builder()::serve).hasMessageContainingAll("another hub is using it", "--data");
        hub.register("s", "next");
    }

    @Test
    void aLoneHubsFolderIsNotAMembers() throws Exception {
        hub.memberOf(List.of(hub)).refusesToStart("belongs to a hub that runs alone");
    }

    @Test
    void aFolderThatCannotBeMadeIsNamed() throws Exception {
        hub.data = segment.resolve("below a file");

        assertThatThrownBy(hub.builder()::serve).hasMessageContainingAll(hub.data.toString(), "--store memory");
    }
}
