package dev.muster.tests.servers;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.opentest4j.TestAbortedException;

/** Finds the servers' programs, on the PATH or where {@code bin/test} installs them. */
public final class Programs {
    private Programs() {}

    /** The path of a program that comes with {@code server}. Without it the test is skipped, or in CI fails. */
    public static String find(String server, String program) {
        Path installed = installed(server).resolve("bin");
        Stream<Path> path = Pattern.compile(File.pathSeparator)
                .splitAsStream(System.getenv().getOrDefault("PATH", ""))
                .map(Path::of);
        Optional<Path> found = Stream.concat(path, Stream.of(installed))
                .map(folder -> folder.resolve(program))
                .filter(Files::isExecutable)
                .findFirst();
        return found.orElseThrow(() -> missing(program + " is not on the PATH, and bin/test has not installed it"))
                .toString();
    }

    static Path installed(String server) {
        return Path.of(System.getProperty("muster.root", "."), ".local", "servers", server);
    }

    static RuntimeException missing(String problem) {
        return System.getenv("CI") == null ? new TestAbortedException(problem) : new IllegalStateException(problem);
    }

    /** Runs a command to its end and returns its output, if it succeeded. */
    static Optional<String> attempt(List<String> command) {
        try (Child child = Child.start(command, Map.of())) {
            return child.awaitExit() == 0 ? Optional.of(String.join("\n", child.out())) : Optional.empty();
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    static String run(List<String> command) {
        try (Child child = Child.start(command, Map.of())) {
            if (child.awaitExit() != 0) {
                throw new AssertionError(command + " failed: " + child);
            }
            return String.join("\n", child.out());
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    /** The parts as text, with each list among them spread out. */
    static List<String> command(Object... parts) {
        return Stream.of(parts)
                .flatMap(part -> part instanceof List<?> list ? list.stream() : Stream.of(part))
                .map(String::valueOf)
                .toList();
    }
}
