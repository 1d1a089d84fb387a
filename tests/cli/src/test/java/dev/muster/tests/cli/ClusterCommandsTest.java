package dev.muster.tests.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.tests.servers.Child;
import dev.muster.tests.servers.Ports;
import dev.muster.tests.support.Owner;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("long")
class ClusterCommandsTest extends CliFixture {
    @Test
    void membersAreShownAddedAndRemoved() throws Exception {
        startCluster();
        String address = "127.0.0.1:" + Ports.free();
        assertThat(fail(1, "cluster", "add", "d=" + address)).contains("start it first, with --join");
        Child joining = muster(
                "serve",
                "--public-port",
                0,
                "--control-port",
                0,
                "--data",
                folder,
                "--name",
                "d",
                "--cluster",
                "d=" + address,
                "--join");
        await().until(() -> joining.err().toString().contains("muster cluster add d=" + address));

        run("cluster", "add", "d=" + address);

        joining.awaitLine("curl");
        assertThat(run("cluster")).hasSize(5).last().asString().matches("d +" + address + " +follower +\\d+");
        assertThat(run("cluster", "remove", "d", "--json"))
                .singleElement()
                .asString()
                .doesNotContain(address);
        assertThat(joining.awaitExit()).isNotZero();
        assertThat(joining.err()).anyMatch(line -> line.contains("removed from its cluster"));
        assertThat(fail(1, "cluster", "remove", "d")).contains("[a, b, c]");
    }

    @Test
    void aBackupRestoresIntoAnotherFolder() throws Exception {
        Child first = serve();
        Owner owner = plain("s", "'host':'10.0.0.1','port':80,'ttl_ms':600000");
        Path backup = folder.resolve("the backup");
        run("cluster", "backup", backup);
        first.signal("TERM").awaitExit();

        serve("--data", folder.resolve("new"), "--restore", backup);

        owner.heartbeat().is(200);
    }

    @Test
    void withNoFlagsAHubKeepsItsStateWhereTheEnvironmentSays() throws Exception {
        environment.put("XDG_STATE_HOME", folder.toString());
        Child first = serve();
        Owner owner = plain("s", "'host':'10.0.0.1','port':80,'ttl_ms':600000");
        first.signal("KILL").awaitExit();

        serve();

        owner.heartbeat().is(200);
        assertThat(folder.resolve("muster/hub-127.0.0.1-" + control.number() + "/muster.json"))
                .exists();
    }
}
