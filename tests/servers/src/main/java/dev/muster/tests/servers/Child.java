package dev.muster.tests.servers;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A process that a test started, with what it has printed. Closing kills it and its descendants. */
public final class Child implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofSeconds(90);
    private static final int MAX_LINES = 200_000;

    private final Process process;
    private final Scratch state;
    private final List<String> out = new ArrayList<>();
    private final List<String> err = new ArrayList<>();
    private final List<Thread> readers;
    private int openStreams = 2;
    private int unread;

    private Child(Process process, Scratch state) {
        this.process = process;
        this.state = state;
        this.readers = List.of(collect(process.inputReader(UTF_8), out), collect(process.errorReader(UTF_8), err));
    }

    /**
     * Starts a command with no {@code MUSTER_} variable but those given. It has an {@code XDG_STATE_HOME} of its own, so
     * a hub without {@code --data} starts empty and leaves nothing behind.
     */
    public static Child start(List<String> command, Map<String, String> environment) {
        ProcessBuilder builder = new ProcessBuilder(command);
        builder.environment()
                .keySet()
                .removeIf(name -> name.startsWith("MUSTER_")
                        || name.endsWith("JAVA_OPTIONS")
                        || name.equals("JAVA_TOOL_OPTIONS"));
        Scratch state = new Scratch();
        builder.environment().put("XDG_STATE_HOME", state.path("").toString());
        builder.environment().putAll(environment);
        try {
            return new Child(builder.start(), state);
        } catch (IOException e) {
            state.close();
            throw new UncheckedIOException(e);
        }
    }

    /** The command that runs a main class on this JVM's class path, tuned to start quickly. */
    public static List<String> java(Class<?> main, Object... args) {
        return java(System.getProperty("java.class.path"), main.getName(), args);
    }

    public static List<String> java(String classPath, String main, Object... args) {
        return java(System.getProperty("java.home"), Runtime.version().feature(), classPath, main, args);
    }

    /** The same on the Java 17 that {@code bin/test} found. Without one the test is skipped, or in CI fails. */
    public static List<String> java17(String classPath, String main, Object... args) {
        String home = System.getenv("MUSTER_JAVA17_HOME");
        if (home == null) {
            throw Programs.missing("bin/test found no Java 17: set MUSTER_JAVA17_HOME to one");
        }
        return java(home, 17, classPath, main, args);
    }

    private static List<String> java(String home, int version, String classPath, String main, Object[] args) {
        List<String> command =
                new ArrayList<>(List.of(Path.of(home, "bin", "java").toString()));
        command.addAll(List.of(
                "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx256m", "--enable-native-access=ALL-UNNAMED"));
        if (version >= 23) {
            command.add("--sun-misc-unsafe-memory-access=allow");
        }
        command.add("-Dmuster.root=" + System.getProperty("muster.root", "."));
        command.addAll(List.of("-cp", classPath, main));
        Stream.of(args).map(String::valueOf).forEach(command::add);
        return command;
    }

    private Thread collect(BufferedReader reader, List<String> lines) {
        return Thread.ofPlatform().daemon().start(() -> {
            try (reader) {
                reader.lines().limit(MAX_LINES).forEach(line -> changed(() -> lines.add(line)));
            } catch (IOException | UncheckedIOException e) {
                changed(() -> lines.add("(output lost: " + e + ")"));
            } finally {
                changed(() -> openStreams--);
            }
        });
    }

    private synchronized void changed(Runnable change) {
        change.run();
        notifyAll();
    }

    /** Waits for the next line of standard output that contains {@code text}, passing over those before it. */
    public synchronized String awaitLine(String text) throws InterruptedException {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (true) {
            while (unread < out.size()) {
                String line = out.get(unread++);
                if (line.contains(text)) {
                    return line;
                }
            }
            if (openStreams == 0 || deadline - System.nanoTime() <= 0) {
                throw new AssertionError("no line with \"" + text + "\" from " + this);
            }
            NANOSECONDS.timedWait(this, deadline - System.nanoTime());
        }
    }

    /** Writes a line to standard input. */
    public void send(String line) {
        try {
            process.getOutputStream().write((line + "\n").getBytes(UTF_8));
            process.getOutputStream().flush();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public synchronized List<String> out() {
        return List.copyOf(out);
    }

    public synchronized List<String> err() {
        return List.copyOf(err);
    }

    public long pid() {
        return process.pid();
    }

    public boolean isAlive() {
        return process.isAlive();
    }

    /** Sends a signal by name, such as {@code TERM}, {@code KILL}, {@code STOP} or {@code CONT}. */
    public Child signal(String name) throws InterruptedException {
        try (Child kill = start(List.of("sh", "-c", "kill -s \"$0\" \"$1\"", name, String.valueOf(pid())), Map.of())) {
            if (kill.awaitExit() != 0) {
                throw new AssertionError("could not signal " + this);
            }
        }
        return this;
    }

    /** Waits for the exit status, and for the last of the output. */
    public int awaitExit() throws InterruptedException {
        return awaitExit(PATIENCE);
    }

    public int awaitExit(Duration timeout) throws InterruptedException {
        if (!process.waitFor(timeout.toMillis(), MILLISECONDS)) {
            throw new AssertionError("still running: " + this);
        }
        for (Thread reader : readers) {
            reader.join(Duration.ofSeconds(5));
        }
        return process.exitValue();
    }

    @Override
    public void close() {
        process.descendants().forEach(ProcessHandle::destroyForcibly);
        process.destroyForcibly()
                .onExit()
                .orTimeout(PATIENCE.toSeconds(), SECONDS)
                .join();
        state.close();
    }

    @Override
    public synchronized String toString() {
        return "process " + pid() + "\nout: " + String.join("\n     ", out) + "\nerr: " + String.join("\n     ", err);
    }
}
