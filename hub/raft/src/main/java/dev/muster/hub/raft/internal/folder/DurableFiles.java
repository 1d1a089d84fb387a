package dev.muster.hub.raft.internal.folder;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.TRUNCATE_EXISTING;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;

/** Writes that a power cut leaves either undone or whole. */
final class DurableFiles {
    private DurableFiles() {}

    interface Contents {
        void writeTo(OutputStream out) throws IOException;
    }

    static void replace(Path file, Contents contents) throws IOException {
        Path partial = file.resolveSibling("partial.tmp");
        try (FileChannel channel = FileChannel.open(partial, CREATE, TRUNCATE_EXISTING, WRITE)) {
            contents.writeTo(Channels.newOutputStream(channel));
            channel.force(true);
            Files.move(partial, file, StandardCopyOption.ATOMIC_MOVE);
        } finally {
            Files.deleteIfExists(partial);
        }
        sync(requireNonNull(file.getParent()));
    }

    /** For a file, or for the names in a folder. */
    static void sync(Path path) throws IOException {
        try (FileChannel channel = FileChannel.open(path, READ)) {
            channel.force(true);
        }
    }
}
