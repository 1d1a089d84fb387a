package dev.muster.cli;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.muster.discovery.internal.Deadline;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The server that {@code muster register} runs. */
final class ChildServer {
    /** What the withdrawal's 10 s leave of the 25 s that leaving may take. */
    private static final Duration STOP_TIMEOUT = Duration.ofSeconds(15);

    private static final Path SETSID = Path.of("/usr/bin/setsid");

    private final Process process;

    private ChildServer(Process process) {
        this.process = process;
    }

    @SuppressWarnings("SystemConsoleNull") // Console.isTerminal needs JDK 22, and a wrong guess does no harm.
    static ChildServer start(List<String> command) {
        List<String> line = new ArrayList<>(command);
        // A terminal sends Ctrl-C to its whole process group, which would stop the server before it is withdrawn.
        if (System.console() != null && Files.isExecutable(SETSID)) {
            line.addAll(0, List.of(SETSID.toString(), "--"));
        }
        try {
            return new ChildServer(new ProcessBuilder(line).inheritIO().start());
        } catch (IOException e) {
            throw new UncheckedIOException(e.getMessage(), e);
        }
    }

    CompletableFuture<?> exited() {
        return process.onExit();
    }

    /** SIGTERM, then SIGKILL after the timeout. What the server leaves running, as a shell may, gets the same. */
    void stop() throws InterruptedException {
        Deadline deadline = Deadline.after(STOP_TIMEOUT);
        List<ProcessHandle> descendants = process.descendants().toList();
        process.destroy();
        if (process.waitFor(deadline.remaining().toNanos(), NANOSECONDS)) {
            descendants.forEach(ProcessHandle::destroy);
        } else {
            descendants.forEach(ProcessHandle::destroyForcibly);
            process.destroyForcibly().waitFor(STOP_TIMEOUT.toNanos(), NANOSECONDS);
        }
    }

    int status() {
        return process.isAlive() ? 1 : process.exitValue();
    }
}
