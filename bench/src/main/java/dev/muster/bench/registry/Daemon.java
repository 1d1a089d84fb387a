package dev.muster.bench.registry;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.muster.bench.BareHttp;
import dev.muster.bench.Jvm;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.tests.servers.Child;
import dev.muster.tests.servers.Scratch;
import java.io.File;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/** A server's process, which logs to a file as it would in service. */
final class Daemon implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofMinutes(2);

    private final Scratch scratch;
    private final ProcessBuilder builder;
    private Process process;
    private long startNanos = System.nanoTime();
    private double secondsToReady;

    /** Takes the scratch folder over. */
    Daemon(Scratch scratch, Map<String, String> environment, List<String> command) throws IOException {
        this.scratch = scratch;
        builder = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(Redirect.appendTo(scratch.path("log").toFile()));
        builder.environment().putAll(environment);
        process = launch(builder);
    }

    private static Process launch(ProcessBuilder builder) throws IOException {
        Process launched = builder.start();
        Runtime.getRuntime().addShutdownHook(new Thread(launched::destroyForcibly));
        return launched;
    }

    /** As kill -9. Its files stay. */
    void kill() {
        process.destroyForcibly().onExit().join();
    }

    /** Sends SIGTERM, and waits for its end. */
    void terminate() {
        process.destroy();
        process.onExit().orTimeout(PATIENCE.toMillis(), MILLISECONDS).join();
    }

    long pid() {
        return process.pid();
    }

    /** Starts a server that was killed, and does not wait for it. */
    void launchAgain() throws IOException {
        startNanos = System.nanoTime();
        process = launch(builder);
    }

    /** Waits until a GET succeeds with {@code expected} in its body. */
    Daemon awaitReady(int port, String path, String expected) throws IOException {
        for (Deadline deadline = Deadline.after(PATIENCE);
                !answers(port, path, expected);
                LockSupport.parkNanos(MILLISECONDS.toNanos(10))) {
            if (deadline.hasPassed() || !process.isAlive()) {
                throw new IOException("it never became ready: " + Files.readString(scratch.path("log")));
            }
        }
        secondsToReady = (System.nanoTime() - startNanos) / 1e9;
        return this;
    }

    private static boolean answers(int port, String path, String expected) {
        try (BareHttp http = new BareHttp(port)) {
            return http.get(path).contains(expected);
        } catch (IOException notYet) {
            return false;
        }
    }

    double secondsToReady() {
        return secondsToReady;
    }

    long cpuNanos() {
        return process.info().totalCpuDuration().orElseThrow().toNanos();
    }

    /** On Linux. */
    double residentMegabytes() throws IOException {
        return residentMegabytes(pid());
    }

    static double residentMegabytes(long pid) throws IOException {
        String status = Files.readString(Path.of("/proc", String.valueOf(pid), "status"));
        return Long.parseLong(status.replaceFirst("(?s).*VmRSS:\\s*([0-9]+).*", "$1")) / 1024.0;
    }

    /** On Linux: {@code task} counts its threads, and {@code fd} its open files. */
    double entriesInProc(String folder) throws IOException {
        try (Stream<Path> entries = Files.list(Path.of("/proc", String.valueOf(pid()), folder))) {
            return (double) entries.count();
        }
    }

    /** For a JVM, which this makes collect its garbage. */
    double liveHeapMegabytes() throws InterruptedException {
        String jcmd = Path.of(Jvm.java()).resolveSibling("jcmd").toString();
        try (Child histogram = Child.start(List.of(jcmd, String.valueOf(pid()), "GC.class_histogram"), Map.of())) {
            return Long.parseLong(histogram.awaitLine("Total ").strip().replaceFirst(".* ", "")) / 1048576.0;
        }
    }

    /** Of one of its folders, in which it may be deleting files. */
    double megabytesIn(String folder) {
        return bytesIn(scratch.path(folder).toFile()) / 1048576.0;
    }

    private static long bytesIn(File file) {
        File[] children = file.listFiles();
        return children == null
                ? file.length()
                : Stream.of(children).mapToLong(Daemon::bytesIn).sum();
    }

    @Override
    public void close() {
        kill();
        scratch.close();
    }
}
