package dev.muster.cli.wrapper;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import java.io.BufferedReader;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The JVM's parent, {@code wrapper.sh}. It gives the property {@code muster.launcher=FIRST;DESCRIPTORS;IGNORED;STATE} and these
 * pipes, by descriptor:
 *
 * <pre>
 * FIRST      to read: the user's environment, each entry ended by a zero byte
 * FIRST + 2  to read: a line with the number of each signal caught, and the end of the file when the launcher dies
 * FIRST + 3  to write: a line for each {@link State}, of which the last goes to the JVM that follows a crash of this one
 * </pre>
 */
final class Launcher {
    /** What is left to do if the JVM dies. With no sessions, nothing is. */
    record State(boolean withdrawn, Set<Integer> sessions) {
        private String line() {
            return sessions.isEmpty()
                    ? "\n"
                    : sessions.stream()
                            .map(String::valueOf)
                            .collect(joining(" ", withdrawn ? "withdrawn " : "listed ", "\n"));
        }
    }

    private final List<String> fields;
    private final int first;
    private @Nullable State saved;
    private volatile boolean dead;

    private Launcher(String property) {
        fields = List.of(property.split(";", -1));
        first = Integer.parseInt(fields.getFirst());
    }

    /** Empty if the JVM was started in some other way. */
    static Optional<Launcher> find() {
        return Optional.ofNullable(System.getProperty("muster.launcher")).map(Launcher::new);
    }

    Inheritance inheritance() {
        return new Inheritance(
                Libc.call("getppid"),
                NativeStrings.read(Path.of(pipe(0))),
                numbers(Stream.of(fields.get(1).split(","))),
                Long.parseUnsignedLong(fields.get(2), 16));
    }

    /** What stands in for {@link #inheritance()} where there is no launcher. */
    static Inheritance jvmsOwn() {
        Path exact = Path.of("/proc/self/environ");
        List<byte[]> environment = Libc.LINUX
                ? NativeStrings.read(exact)
                : System.getenv().entrySet().stream()
                        .map(entry -> (entry.getKey() + "=" + entry.getValue()).getBytes(UTF_8))
                        .toList();
        return new Inheritance(ProcessHandle.current().pid(), environment, Set.of(0, 1, 2), 0);
    }

    /** What the JVM before this one left undone. */
    Optional<State> leftOver() {
        List<String> words = List.of(fields.get(3).split(" "));
        return words.size() < 2
                ? Optional.empty()
                : Optional.of(new State(
                        words.getFirst().equals("withdrawn"),
                        numbers(words.stream().skip(1))));
    }

    /** Reports the signals caught so far before it returns, and the rest from a thread. The launcher's death is a SIGTERM. */
    void onSignal(IntConsumer listener) {
        try {
            BufferedReader lines = new BufferedReader(new InputStreamReader(new FileInputStream(pipe(2)), US_ASCII));
            while (lines.ready()) {
                listener.accept(Integer.parseInt(lines.readLine()));
            }
            Thread.ofPlatform().name("muster-signals").daemon().start(() -> {
                try {
                    lines.lines().mapToInt(Integer::parseInt).forEach(listener);
                } finally {
                    dead = true;
                    listener.accept(Signals.TERM);
                }
            });
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    void save(State state) {
        if (dead || state.equals(saved)) {
            return;
        }
        try (OutputStream out = new FileOutputStream(pipe(3))) {
            out.write(state.line().getBytes(US_ASCII));
            saved = state;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private String pipe(int offset) {
        return "/dev/fd/" + (first + offset);
    }

    private static Set<Integer> numbers(Stream<String> words) {
        return words.filter(word -> !word.isEmpty()).map(Integer::valueOf).collect(toSet());
    }
}
