package dev.muster.cli.watch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.muster.discovery.internal.concurrent.Tasks;
import dev.muster.discovery.internal.text.Text;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.List;

/** A command line for {@code sh}. Nothing from the registry is ever part of it. */
public record ShellCommand(String line, Duration timeout) {
    /**
     * Runs it to its end, with this process's output.
     *
     * @throws IOException if it fails, or is killed for taking too long
     */
    void run(String input) throws IOException, InterruptedException {
        Process shell = new ProcessBuilder("/bin/sh", "-c", line)
                .redirectOutput(ProcessBuilder.Redirect.INHERIT)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        Tasks.start("muster-stdin", () -> feed(shell, input));
        if (!shell.waitFor(timeout.toMillis(), MILLISECONDS)) {
            List<ProcessHandle> children = shell.descendants().toList();
            shell.toHandle().destroyForcibly();
            children.forEach(ProcessHandle::destroyForcibly);
            throw new IOException(
                    "the command was killed after " + Text.duration(timeout) + ", which is --exec-timeout");
        }
        if (shell.exitValue() != 0) {
            throw new IOException("the command failed with status " + shell.exitValue());
        }
    }

    private static void feed(Process shell, String input) {
        try (OutputStream stdin = shell.getOutputStream()) {
            stdin.write(input.getBytes(UTF_8));
        } catch (IOException unread) {
            // A command need not read its input.
        }
    }
}
