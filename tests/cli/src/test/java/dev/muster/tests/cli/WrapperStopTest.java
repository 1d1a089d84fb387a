package dev.muster.tests.cli;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.muster.discovery.Pick;
import dev.muster.discovery.View;
import dev.muster.tests.servers.Child;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Whatever ends a wrapped command, its endpoint is withdrawn first and none of its processes is left. */
@Tag("long")
class WrapperStopTest extends LauncherFixture {
    private static final String CONFIRMED = "withdrawn, confirmed: every caller has let go";

    /** The command's output goes by a file, since a JVM stops reading the pipes of a child that has died. */
    private List<String> output() throws IOException {
        return Files.readAllLines(folder.resolve("out"));
    }

    private ProcessHandle announced(String name) throws IOException {
        String start = name + " is ";
        await().ignoreExceptions().until(() -> output().stream().anyMatch(line -> line.startsWith(start)));
        ProcessHandle process = output().stream()
                .filter(line -> line.startsWith(start))
                .findFirst()
                .flatMap(line -> ProcessHandle.of(Long.parseLong(line.substring(start.length()))))
                .orElseThrow();
        closing(process::destroyForcibly);
        return process;
    }

    @ParameterizedTest
    @ValueSource(strings = {"TERM wrapper", "INT group", "KILL group", "KILL jvm", "KILL shell"})
    void theEndpointIsWithdrawnAndThenTheWholeTreeDrains(String blow) throws Exception {
        Child wrapper = shell("""
            exec setsid muster register s $ADDRESS -- sh -c '
              echo shell is $$
              (setsid sleep 180 & echo daemon is $!)
              $SERVER; echo stopped' >out
            """);
        ProcessHandle shell = announced("shell");
        ProcessHandle jvm = shell.parent().orElseThrow();
        closing(jvm::destroyForcibly);
        ProcessHandle daemon = announced("daemon");
        ProcessHandle server = announced("server");
        View view = closing(View.follow(client(), "s"));
        await().until(() -> !view.endpoints().isEmpty());

        try (Pick pick = view.pick()) {
            kill(
                    blow.substring(0, blow.indexOf(' ')),
                    switch (blow.substring(blow.indexOf(' ') + 1)) {
                        case "group" -> -wrapper.pid();
                        case "jvm" -> jvm.pid();
                        case "shell" -> shell.pid();
                        default -> wrapper.pid();
                    });
            await().until(() -> view.endpoints().isEmpty());
            stays(() -> runs(daemon) && output().stream().noneMatch(line -> line.startsWith("server got")));
        }
        await().until(() -> output().contains("server got SIGTERM") && !runs(daemon));
        stays(() -> runs(server) && (wrapper.isAlive() || blow.equals("KILL group")));
        openGate();

        assertThat(wrapper.awaitExit()).isEqualTo(blow.startsWith("KILL") ? 137 : 143);
        await().until(() -> !runs(jvm) && !runs(server));
        assertThat(output()).endsWith(CONFIRMED, "server got SIGTERM", "server drained");
    }

    @Test
    void whatWillNotStopIsKilledWithWhatItStartsMeanwhile() throws Exception {
        Child wrapper = shell("""
            exec muster register s $ADDRESS --stop-timeout 1500ms -- sh -c '
              trap "(trap \\"\\" TERM; setsid sleep 180 & echo late is \\$!); exit 7" TERM
              $SERVER & wait'
            """);
        ProcessHandle server = process(wrapper, "server is");
        awaitListed();
        ProcessHandle late = process(wrapper.signal("TERM"), "late is");
        assertThat(wrapper.awaitExit()).isEqualTo(7);
        assertThat(List.of(server, late)).noneMatch(ProcessHandle::isAlive);
        assertThat(wrapper.err()).endsWith("muster: the command has not stopped within 1500ms; killing it");
    }

    @Test
    void aScriptWithATrapStopsItsOwnServer() throws Exception {
        openGate();
        file("script", """
            trap 'echo trapped; read go; kill $!; wait $!; exit $?' TERM
            $SERVER & wait
            """);
        Child wrapper = shell("exec muster register s $ADDRESS --stop-timeout 10m -- sh script");
        process(wrapper, "server is");
        awaitListed();
        wrapper.signal("TERM").awaitLine("trapped");
        stays(() -> !wrapper.out().contains("server got SIGTERM"));
        wrapper.send("go");
        assertThat(wrapper.awaitExit()).isZero();
        assertThat(wrapper.out()).endsWith("trapped", "server got SIGTERM", "server drained");
    }

    @ParameterizedTest
    @ValueSource(strings = {"sh", "bash"})
    void aServerIsSignalledAtOnceIfItsShellCannotRunATrapBeforeItEnds(String shell) throws Exception {
        openGate();
        Child wrapper = shell("exec env --default-signal muster register s $ADDRESS --stop-timeout 10m -- " + shell
                + " -c 'trap \"echo trapped\" TERM; $SERVER; echo stopped'");
        process(wrapper, "server is");
        awaitListed();
        assertThat(wrapper.signal("TERM").awaitExit()).isZero();
        assertThat(wrapper.out()).endsWith("server got SIGTERM", "server drained", "trapped", "stopped");
    }

    @Test
    void aStopDuringStartUpRunsNothing() throws Exception {
        assertThat(shell("mkfifo options").awaitExit()).isZero();
        // The JVM cannot start until this file of options has ended.
        Child wrapper = shell("MUSTER_JAVA_OPTS=@options exec muster register s $ADDRESS -- echo ran");
        try (OutputStream options =
                async(() -> Files.newOutputStream(folder.resolve("options"))).get(30, SECONDS)) {
            wrapper.signal("HUP").signal("TERM");
        }
        assertThat(wrapper.awaitExit()).isEqualTo(143);
        assertThat(wrapper.out()).isEmpty();
    }

    @Test
    void onATerminalTheCommandReadsItAndCtrlCWithdrawsFirst() throws Exception {
        openGate();
        file(
                "inner",
                "exec muster register s $ADDRESS -- sh -c 'test -t 0 && read x && echo \"read $x\"; exec $SERVER'");
        Child terminal = shell("exec python3 -c 'import pty; pty.spawn([\"bash\", \"inner\"])'");
        terminal.send("typed");
        terminal.awaitLine("read typed");
        awaitListed();
        terminal.send("\3");
        terminal.awaitLine(CONFIRMED);
        terminal.awaitLine("server drained");
        assertThat(terminal.out()).filteredOn(line -> line.contains("got")).containsExactly("server got SIGTERM");
    }

    @Test
    void asProcessOneItReapsOrphansAndStopsInOrder() throws Exception {
        String unshare = "unshare --user --map-root-user --pid --fork --kill-child --mount-proc";
        assumeTrue(shell(unshare + " true").awaitExit() == 0, "this machine allows no PID namespace");
        openGate();
        Child namespace = shell("exec " + unshare + """
             muster register s $ADDRESS -- sh -c '
              orphan=$(sleep 0.1 >/dev/null & echo $!)
              while test -e /proc/$orphan; do sleep 0.05; done
              exec $SERVER'
            """);
        awaitListed();
        ProcessHandle.of(namespace.pid()).orElseThrow().children().forEach(ProcessHandle::destroy);
        assertThat(namespace.awaitExit()).isZero();
        assertThat(namespace.out()).endsWith(CONFIRMED, "server got SIGTERM", "server drained");
    }
}
