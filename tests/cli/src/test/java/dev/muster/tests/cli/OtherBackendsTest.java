package dev.muster.tests.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.tests.servers.Child;
import dev.muster.tests.servers.Ports;
import dev.muster.tests.support.Backends;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("long")
class OtherBackendsTest extends CliFixture {
    @ParameterizedTest
    @ValueSource(strings = {"etcd", "redis", "consul"})
    void everyCommandWorksByChangingTheUriAndAServerThatIsDownIsOneLine(String backend) throws Exception {
        environment.put("MUSTER_REGISTRY", Backends.start(backend, this::closing));
        Child watch = muster("watch", "greeter");
        watch.awaitLine("no endpoints");

        Child holder = muster("register", "greeter", "192.0.2.1:80", "--meta", "zone=a");
        watch.awaitLine("192.0.2.1:80 zone=a");
        assertThat(run("resolve", "greeter")).containsExactly("192.0.2.1:80 zone=a");
        assertThat(run("services")).contains("greeter");
        assertThat(holder.signal("TERM").awaitExit()).isZero();
        watch.awaitLine("no endpoints");
        muster("echo", "echoes").awaitLine("echoes");
        assertThat(run("call", "echoes", "echo", "hello")).containsExactly("hello");
        assertThat(run("check").getLast()).endsWith("behaviours hold");

        assertThat(watch.err()).isEmpty();
        assertThat(fail(2, "status")).contains("only a hub");
        int port = Ports.free();
        assertThat(fail(1, "resolve", "greeter", "--registry", backend + "://127.0.0.1:" + port))
                .contains("127.0.0.1:" + port)
                .doesNotContain("muster serve");
    }
}
