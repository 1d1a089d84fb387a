package dev.muster.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.discovery.internal.concurrent.Tasks;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.server.Hub;
import dev.muster.hub.server.HubConfig;
import java.io.BufferedReader;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import picocli.CommandLine.Command;

/** Records the JDK's ahead-of-time cache from a run of {@code muster register}, whose classes most commands share. */
@Command(
        name = "prepare",
        description = "Makes a cache with which the commands start sooner. It needs Java 25.",
        footer = "  muster prepare")
final class PrepareCommand extends Subcommand {
    private static final Duration PATIENCE = Duration.ofMinutes(2);

    @Override
    public Integer call() throws IOException, InterruptedException {
        // The launcher names the file, on a Java that can make one.
        String named = System.getProperty("muster.cache");
        if (named == null) {
            throw new IOException("the cache needs Java 25 or newer, and the command's own launcher");
        }
        Path cache = Path.of(named);
        if (!Files.isWritable(cache.resolveSibling(""))) {
            throw new IOException("cannot write " + cache + ": run this as the user who installed Muster");
        }
        System.setProperty("org.slf4j.simpleLogger.defaultLogLevel", "error");
        Path unfinished = Path.of(named + "." + ProcessHandle.current().pid());
        try (Hub hub = Hub.builder(HubConfig.defaults()
                        .withPorts(0, 0)
                        .with("node_port", "off")
                        .with("warm_up_ms", 0))
                .serve()) {
            record(hub.uri(), unfinished);
            try (DirectoryStream<Path> earlier = Files.newDirectoryStream(cache.resolveSibling(""), "*.aot")) {
                for (Path outdated : earlier) {
                    Files.deleteIfExists(outdated);
                }
            }
            Files.move(unfinished, cache, StandardCopyOption.ATOMIC_MOVE);
        } finally {
            Files.deleteIfExists(unfinished);
        }
        out().println("made " + cache);
        return 0;
    }

    private static void record(String registry, Path cache) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
        command.addAll(List.of("-XX:AOTCacheOutput=" + cache, "-cp", System.getProperty("java.class.path")));
        command.addAll(List.of(Main.class.getName(), "--registry", registry, "register", "sample", "127.0.0.1:1"));
        ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
        builder.environment().keySet().removeIf(name -> name.startsWith("MUSTER_") || name.endsWith("_OPTIONS"));
        Process sample = builder.start();
        Future<?> limit = Tasks.onTimer(PATIENCE, () -> kill(sample));
        try (BufferedReader output = sample.inputReader(UTF_8)) {
            String last = "";
            for (String line = output.readLine(); line != null; line = output.readLine()) {
                if (line.startsWith("registered")) {
                    // Through the handle, because the process's own method would also close the pipe.
                    sample.toHandle().destroy();
                }
                last = line;
            }
            if (sample.waitFor() != 0 || !Files.exists(cache)) {
                throw new IOException("Java made no cache: " + Text.quote(last));
            }
        } finally {
            limit.cancel(false);
            kill(sample);
        }
    }

    private static void kill(Process process) {
        process.descendants().forEach(ProcessHandle::destroyForcibly);
        process.destroyForcibly();
    }
}
