package dev.muster.discovery.internal.text;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFileAttributeView;
import java.util.UUID;

/** Writes files so that a reader, or a restart after a crash, finds the old content or the new and never a part. */
public final class AtomicFiles {
    private AtomicFiles() {}

    /** A file that exists keeps its permissions, and a link keeps its target. A new one gets the umask's. */
    public static void replace(Path file, byte[] content, FileAttribute<?>... ofNewFile) throws IOException {
        Path target = Files.exists(file) ? file.toRealPath() : file;
        Path partial = target.resolveSibling(".muster-" + UUID.randomUUID() + ".tmp");
        try {
            Files.createFile(partial, ofNewFile);
            try (OutputStream out = Files.newOutputStream(partial, StandardOpenOption.WRITE, StandardOpenOption.SYNC)) {
                PosixFileAttributeView old = Files.getFileAttributeView(target, PosixFileAttributeView.class);
                if (old != null && Files.exists(target)) {
                    Files.setPosixFilePermissions(partial, old.readAttributes().permissions());
                }
                out.write(content);
            }
            Files.move(partial, target, StandardCopyOption.ATOMIC_MOVE);
        } finally {
            Files.deleteIfExists(partial);
        }
    }
}
