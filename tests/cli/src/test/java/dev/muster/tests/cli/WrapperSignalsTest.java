package dev.muster.tests.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.tests.servers.Child;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Signals that do not stop a wrapped server reach it, and it stays listed. */
@Tag("long")
class WrapperSignalsTest extends LauncherFixture {
    @Test
    void eachSignalPassesTheShellEvenIfItWasIgnoredAtTheStartAndQuitStops() throws Exception {
        openGate();
        Child wrapper = shell("trap '' HUP QUIT; exec muster register s $ADDRESS -- sh -c '$SERVER; echo stopped'");
        awaitListed();
        for (String name : List.of(
                "HUP", "USR1", "USR2", "WINCH", "ALRM", "ABRT", "PIPE", "TTIN", "TTOU", "TSTP", "URG", "XCPU", "PWR",
                "RTMIN", "RTMAX")) {
            kill(name, wrapper.pid());
            wrapper.awaitLine("server got SIG" + name);
        }
        assertThat(wrapper.out()).noneMatch(line -> line.startsWith("withdrawn"));
        assertThat(wrapper.signal("QUIT").awaitExit()).isZero();
        assertThat(wrapper.out())
                .endsWith(
                        "withdrawn, confirmed: every caller has let go",
                        "server got SIGQUIT",
                        "server drained",
                        "stopped");
    }

    @Test
    void signalsThatComeTogetherAllArriveAndLeaveTheStatusAlone() throws Exception {
        openGate();
        Child wrapper = shell("exec muster register s $ADDRESS -- $SERVER");
        awaitListed();
        for (int round = 1; round <= 20; round++) {
            int lines = 3 * round;
            shell("for name in WINCH USR1 HUP; do kill -s $name " + wrapper.pid() + "; done");
            await().until(() -> wrapper.out().stream()
                            .filter(line -> line.startsWith("server got"))
                            .count()
                    == lines);
        }
        shell("kill -s TERM %1$d; kill -s TERM %1$d; kill -s CONT %1$d".formatted(wrapper.pid()));
        assertThat(wrapper.awaitExit()).isZero();
        assertThat(wrapper.out()).containsOnlyOnce("server got SIGTERM");
    }

    @Test
    void aMasterThatIsReplacedStaysListedAndItsSuccessorIsStopped() throws Exception {
        file("master.py", """
            import os, signal, socket, sys, time
            def reload(*ignored):
                if os.fork():
                    os._exit(0)
                print("master is", os.getpid(), flush=True)
            signal.signal(signal.SIGUSR2, reload)
            signal.signal(signal.SIGTERM, lambda *ignored: os._exit(9))
            listener = socket.create_server(("127.0.0.1", int(sys.argv[1])), backlog=1000)
            time.sleep(180)
            """);
        Child wrapper = shell("exec muster register s $ADDRESS -- python3 master.py " + port);
        awaitListed();
        ProcessHandle successor = process(wrapper.signal("USR2"), "master is");
        await().failFast(() -> listedIds("s").isEmpty())
                .until(() ->
                        wrapper.err().contains("muster: process " + successor.pid() + " has taken over as the server"));
        assertThat(wrapper.signal("TERM").awaitExit()).isEqualTo(9);
    }
}
