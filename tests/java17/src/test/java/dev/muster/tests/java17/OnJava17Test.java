package dev.muster.tests.java17;

import static dev.muster.discovery.Withdrawal.Outcome.CONFIRMED;
import static dev.muster.discovery.Withdrawal.Outcome.UNCONFIRMED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.discovery.Withdrawal;
import dev.muster.tests.servers.Certificates;
import dev.muster.tests.servers.Child;
import dev.muster.tests.servers.ConsulAgents;
import dev.muster.tests.servers.EtcdCluster;
import dev.muster.tests.servers.RedisServers;
import dev.muster.tests.support.HubFixture;
import java.io.File;
import java.net.URL;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** On each registry, a program on Java 17 holds, follows, reads its meters, withdraws, and exits by itself. */
@Tag("long")
class OnJava17Test extends HubFixture {
    private void run(String registry, Withdrawal.Outcome outcome) throws Exception {
        URL tests = ClientProgram.class.getProtectionDomain().getCodeSource().getLocation();
        String classPath = Path.of(tests.toURI()) + File.pathSeparator + ClientLibraries.classPath();
        Child program =
                closing(Child.start(Child.java17(classPath, ClientProgram.class.getName(), registry), Map.of()));

        assertThat(program.awaitExit()).as("%s", program).isZero();
        assertThat(program.out())
                .as("%s", program)
                .filteredOn(line -> line.startsWith("> "))
                .containsExactly("> Java 17", "> picked 192.0.2.1:80 of 1", "> withdrawal " + outcome, "> left 0");
        // A background task that meets a newer JDK's method would only log it.
        assertThat(program.toString()).doesNotContainPattern("java\\.lang\\.\\w+Error");
    }

    @Test
    void aHubConfirmsTheWithdrawal() throws Exception {
        startEmpty();
        run(uri(), CONFIRMED);
    }

    @Test
    void alsoOverTls() throws Exception {
        Certificates.Issued own = closing(new Certificates()).issue("127.0.0.1");
        set("tls_cert_file", own.cert().toString(), "tls_key_file", own.key().toString());
        startEmpty();
        run(uri() + "?ca_file=" + own.ca(), CONFIRMED);
    }

    @Test
    void etcdWorks() throws Exception {
        run("etcd://" + closing(EtcdCluster.start(1)).hosts(), UNCONFIRMED);
    }

    @Test
    void consulWorks() throws Exception {
        run("consul://" + closing(ConsulAgents.start(1)).agents().get(0).address(), UNCONFIRMED);
    }

    @Test
    void redisWorks() throws Exception {
        run("redis://" + closing(RedisServers.standalone()).servers().get(0).address(), UNCONFIRMED);
    }
}
