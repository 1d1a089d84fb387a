package dev.muster.cli.demo;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;

/** A process of the demo's fleet, as the demo sees it. */
final class Member {
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    private final String role;
    private final Process process;
    private final BlockingQueue<Optional<String>> lines = new ArrayBlockingQueue<>(16);

    private Member(String role, Process process) {
        this.role = role;
        this.process = process;
        Thread.ofPlatform().daemon().start(() -> {
            try (BufferedReader out = process.inputReader(UTF_8)) {
                out.lines().forEach(line -> lines.offer(Optional.of(line)));
            } catch (IOException | UncheckedIOException killed) {
                // The end of its output is reported below, like any other.
            }
            lines.offer(Optional.empty());
        });
    }

    /** @param temporary takes the files that the process would leave behind when it is killed */
    static Member start(String role, Path temporary, List<String> args) throws IOException {
        List<String> command = new ArrayList<>(
                List.of(Path.of(System.getProperty("java.home"), "bin", "java").toString()));
        command.addAll(List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "--enable-native-access=ALL-UNNAMED"));
        command.addAll(List.of("-XX:-UsePerfData", "-Djava.io.tmpdir=" + temporary));
        if (Runtime.version().feature() >= 23) {
            command.add("--sun-misc-unsafe-memory-access=allow");
        }
        command.addAll(List.of(
                "-Dorg.slf4j.simpleLogger.defaultLogLevel=error", "-cp", System.getProperty("java.class.path")));
        command.addAll(List.of(MemberMain.class.getName(), role));
        command.addAll(args);
        return new Member(
                role,
                new ProcessBuilder(command)
                        .redirectError(ProcessBuilder.Redirect.INHERIT)
                        .start());
    }

    String nextLine() throws IOException, InterruptedException {
        return Optional.ofNullable(lines.poll(PATIENCE.toNanos(), NANOSECONDS))
                .flatMap(line -> line)
                .orElseThrow(() -> new IOException("the demo's " + role + " stopped or hung"));
    }

    /** Through the handle, because {@link Process#destroy} would also close the pipes. */
    void stop() throws IOException, InterruptedException {
        process.toHandle().destroy();
        if (!process.waitFor(PATIENCE.toNanos(), NANOSECONDS)) {
            throw new IOException("the demo's " + role + " did not stop");
        }
    }

    void kill() {
        process.destroyForcibly();
    }

    void awaitDeath() {
        process.onExit().orTimeout(PATIENCE.toNanos(), NANOSECONDS).join();
    }
}
