package dev.muster.cli.watch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Lease;
import dev.muster.discovery.MemoryRegistry;
import dev.muster.discovery.Update;
import dev.muster.discovery.View;
import dev.muster.discovery.Withdrawal;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReloaderTest {
    private static final Duration LONG = Duration.ofSeconds(30);
    private static final Duration BRIEFLY = Duration.ofMillis(400);

    private final List<String> reports = new CopyOnWriteArrayList<>();
    private final MemoryRegistry registry = MemoryRegistry.withoutExpiry();
    private final Lease first = list(1);
    private Reloader reloader;
    private FutureTask<Void> running;

    @TempDir
    Path folder;

    private Lease list(int port) {
        return registry.register("s", Endpoint.of("127.0.0.1", port), Duration.ofHours(1));
    }

    private void start(String command, Duration timeout) throws IOException {
        Path template = Files.writeString(folder.resolve("template"), "{{#endpoints}}{{port}} {{/endpoints}}\n");
        reloader = new Reloader(
                new Reloader.Output(ConfigTemplate.read(template, List.of("s")), folder.resolve("config")),
                new ShellCommand("cd '" + folder + "'; " + command, timeout),
                failure -> reports.add(failure.getMessage()));
        running = new FutureTask<>(() -> {
            try (View view = View.builder(registry, "s")
                    .onChange(changed -> reloader.onChange())
                    .follow()) {
                reloader.run(List.of(view));
            }
            return null;
        });
        Thread.startVirtualThread(running);
    }

    private List<String> lines(String file) throws IOException {
        return Files.exists(folder.resolve(file)) ? Files.readAllLines(folder.resolve(file)) : List.of();
    }

    @AfterEach
    void stop() throws Exception {
        reloader.stop();
        running.get();
        registry.close();
    }

    @Test
    void changesDuringARunMakeOneMoreAndAWithdrawalWaitsForIt() throws Exception {
        start("cat >input; cat config >>runs; until [ -e go ]; do sleep 0.01; done", LONG);
        await().until(() -> lines("runs").equals(List.of("1 ")));
        IntStream.rangeClosed(2, 5).forEach(this::list);
        assertThat(registry.withdraw(first, BRIEFLY).outcome()).isEqualTo(Withdrawal.Outcome.TIMED_OUT);

        Files.createFile(folder.resolve("go"));
        assertThat(registry.withdraw(first, LONG).outcome()).isEqualTo(Withdrawal.Outcome.CONFIRMED);
        assertThat(lines("runs")).containsExactly("1 ", "2 3 4 5 ");
        assertThat(Update.fromJson(lines("input").getFirst())).isEqualTo(registry.resolve("s"));
    }

    @Test
    void aCommandThatFailsIsReportedAndRunAgainAndHoldsTheWithdrawal() throws Exception {
        start("[ -e mended ] || exit 7", LONG);
        await().until(() -> reports.size() > 1);
        assertThat(reports.getFirst()).contains("status 7");
        assertThat(registry.withdraw(first, BRIEFLY).outcome()).isEqualTo(Withdrawal.Outcome.TIMED_OUT);
        Files.createFile(folder.resolve("mended"));
        assertThat(registry.withdraw(first, LONG).outcome()).isEqualTo(Withdrawal.Outcome.CONFIRMED);
    }

    @Test
    void aCommandThatHangsIsKilledWithItsChildren() throws Exception {
        start("[ -e child ] || { sleep 600 & echo $! >child; wait; }", Duration.ofSeconds(1));
        await().until(() -> !reports.isEmpty());
        assertThat(reports.getFirst()).contains("--exec-timeout");
        long child = Long.parseLong(lines("child").getFirst());
        await().until(() -> ProcessHandle.of(child)
                .flatMap(process -> process.info().command())
                .isEmpty());
    }

    @Test
    void theFileIsReplacedWholeAndKeepsItsPermissions() throws Exception {
        Path config = Files.writeString(folder.resolve("config"), "old");
        Files.setPosixFilePermissions(config, PosixFilePermissions.fromString("rw-r-----"));
        try (InputStream reader = Files.newInputStream(config)) {
            start("true", LONG);
            await().until(() -> lines("config").equals(List.of("1 ")));
            assertThat(reader).hasContent("old");
        }
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(config)))
                .isEqualTo("rw-r-----");
    }
}
