package dev.muster.tests.support;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.time.Instant;

/** A token or password file that a test rotates. */
public record SecretFile(Path path) {
    public static SecretFile of(Path folder, String name, String text) throws IOException {
        return new SecretFile(Files.writeString(folder.resolve(name), text));
    }

    /** Renames an older file over it, which a reader takes at its next look with no time to settle. */
    public void replace(String text) throws IOException {
        Path next = Files.writeString(path.resolveSibling(path.getFileName() + ".next"), text);
        Files.setLastModifiedTime(next, FileTime.from(Instant.now().minusSeconds(60)));
        Files.move(next, path, StandardCopyOption.ATOMIC_MOVE);
    }

    @Override
    public String toString() {
        return path.toString();
    }
}
