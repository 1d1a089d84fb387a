package dev.muster.discovery.internal.security;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Secret files that change while they are in use. */
class SecretFilesTest {
    private final AtomicLong nanos = new AtomicLong();

    @TempDir
    Path folder;

    private Supplier<String> secret;

    private void open(Path file) {
        secret = SecretFiles.open(file, nanos::get, SecretFiles::onlyLine);
    }

    private String after(long millis) {
        nanos.addAndGet(Duration.ofMillis(millis).toNanos());
        return secret.get();
    }

    /** The file is dated in the future, so that only the test's clock can make it count as left alone. */
    private Path write(String name, String text, StandardOpenOption... options) throws IOException {
        Path file = Files.writeString(folder.resolve(name), text, options);
        return Files.setLastModifiedTime(file, FileTime.from(Instant.now().plus(Duration.ofDays(1))));
    }

    private void assertBecomes(String expected) {
        assertThat(after(500)).isNotEqualTo(expected);
        assertThat(after(1000)).isEqualTo(expected);
    }

    @Test
    void aFileMayBeRewrittenOrRenamedOver() throws IOException {
        Path file = write("token", "first");
        open(file);

        write("token", "second\n");
        assertBecomes("second");

        Files.move(write("next", "third"), file, ATOMIC_MOVE);
        assertBecomes("third");
    }

    @Test
    void aLinkOnItsPathMayBeSwappedAsKubernetesDoes() throws IOException {
        Files.createDirectory(folder.resolve("v1"));
        Files.createDirectory(folder.resolve("v2"));
        write("v1/token", "first");
        write("v2/token", "second");
        Path data = Files.createSymbolicLink(folder.resolve("..data"), Path.of("v1"));
        open(Files.createSymbolicLink(folder.resolve("token"), Path.of("..data/token")));

        Files.move(Files.createSymbolicLink(folder.resolve("..next"), Path.of("v2")), data, ATOMIC_MOVE);

        assertBecomes("second");
    }

    @Test
    void aSecretThatIsStillBeingWrittenIsNeverUsed() throws IOException {
        open(write("token", "first"));

        write("token", "");
        for (char next : "second".toCharArray()) {
            write("token", String.valueOf(next), StandardOpenOption.APPEND);
            assertThat(after(500)).isEqualTo("first");
            assertThat(after(500)).isEqualTo("first");
        }

        assertThat(after(500)).isEqualTo("second");
    }

    @Test
    void aChangeMadeLongAgoCountsAtTheFirstAsking() throws IOException {
        open(write("token", "first"));

        Files.setLastModifiedTime(
                write("token", "second"), FileTime.from(Instant.now().minusSeconds(2)));

        assertThat(after(2000)).isEqualTo("second");
    }

    @Test
    @Timeout(value = 30, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    void aPipeIsReadOnce() throws Exception {
        Path pipe = folder.resolve("pipe");
        assertThat(new ProcessBuilder("mkfifo", pipe.toString()).start().waitFor())
                .isZero();
        Process writer = new ProcessBuilder("sh", "-c", "echo first > \"$0\"", pipe.toString()).start();
        open(pipe);
        assertThat(writer.waitFor()).isZero();

        assertThat(after(2000)).isEqualTo("first");
    }
}
