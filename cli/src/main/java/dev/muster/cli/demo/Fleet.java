package dev.muster.cli.demo;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** Owns the demo's processes and their folder. Closing removes both, and so does Ctrl-C. Thread-safe. */
final class Fleet implements Closeable {
    private final Path folder;
    private final List<Member> started = new ArrayList<>();
    private boolean closed;

    private Fleet(Path folder) {
        this.folder = folder;
    }

    static Fleet create() throws IOException {
        Fleet fleet = new Fleet(Files.createTempDirectory("muster-demo-"));
        Runtime.getRuntime().addShutdownHook(new Thread(fleet::closeOnExit, "demo-cleanup"));
        return fleet;
    }

    Path folder() {
        return folder;
    }

    synchronized Member start(String role, List<String> args) throws IOException {
        if (closed) {
            throw new IOException("the demo was stopped");
        }
        started.add(Member.start(role, folder, args));
        return started.getLast();
    }

    private void closeOnExit() {
        try {
            close();
        } catch (IOException e) {
            System.err.println("muster: could not remove " + folder + ": " + e);
        }
    }

    @Override
    public synchronized void close() throws IOException {
        if (closed) {
            return;
        }
        closed = true;
        // All go at once, or the last would report the loss of the first.
        started.forEach(Member::kill);
        started.forEach(Member::awaitDeath);
        try (Stream<Path> files = Files.walk(folder)) {
            for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
                Files.delete(file);
            }
        }
    }
}
