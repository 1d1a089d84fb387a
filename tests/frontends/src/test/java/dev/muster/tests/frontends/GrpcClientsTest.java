package dev.muster.tests.frontends;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.discovery.Lease;
import dev.muster.discovery.Withdrawal;
import dev.muster.tests.servers.Child;
import dev.muster.tests.servers.Libraries;
import dev.muster.tests.servers.Ports;
import dev.muster.tests.support.Docs;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** gRPC's own xDS clients, in Python and in Java, as processes that call without a pause. */
@Tag("long")
@Timeout(Libraries.TIMEOUT_SECONDS)
class GrpcClientsTest extends FrontendFixture {
    private final List<Child> callers = new ArrayList<>();

    private record Provider(Child process, Lease lease, int port) {}

    GrpcClientsTest() {
        super("xds");
    }

    private Provider provider(String... metadata) throws Exception {
        int port = Ports.free();
        Child process = python(Map.of(), "grpc_provider.py", port);
        process.awaitLine("serving");
        Provider provider = new Provider(process, register("greeter", "127.0.0.1:" + port, metadata), port);
        for (Child caller : callers) {
            caller.awaitLine(String.valueOf(port));
        }
        return provider;
    }

    private void startCallers() throws Exception {
        Map<String, String> bootstrap = Map.of(
                "GRPC_XDS_BOOTSTRAP_CONFIG",
                Docs.blocks("docs/frontends.md", "json").getFirst().replace("18000", "" + xds.number()));
        String classPath = Libraries.of(
                        "io.grpc:grpc-bom:1.85.1", "io.grpc:grpc-xds", "io.grpc:grpc-netty-shaded", "io.grpc:grpc-stub")
                .classPathWith(getClass());
        callers.add(python(bootstrap, "grpc_caller.py"));
        callers.add(closing(Child.start(Child.java(classPath, JavaCaller.class.getName()), bootstrap)));
        for (Child caller : callers) {
            caller.awaitLine("answered");
        }
    }

    @Test
    void aRollLosesNoCallAndThenWeightsTakeEffect() throws Exception {
        startEmpty();
        Deque<Provider> providers = new ArrayDeque<>(List.of(provider(), provider()));
        startCallers();
        assertThat(callers("greeter")).containsExactly("xds connected", "xds connected");
        for (int i = 0; i < 4; i++) {
            providers.add(provider());
            stop(providers.remove());
        }

        stop(providers.remove());
        int heavy = provider("weight", "900").port;
        for (Child caller : callers) {
            caller.awaitLine("answered");
            Matcher count = Pattern.compile(heavy + "\\D+(\\d+)").matcher(caller.awaitLine("answered"));
            assertThat(count.find()).isTrue();
            // 450 are expected, and this is six standard deviations.
            assertThat(Integer.parseInt(count.group(1))).isBetween(410, 490);
            assertThat(caller.out()).noneMatch(line -> line.startsWith("failed"));
        }
    }

    private void stop(Provider leaving) throws Exception {
        assertThat(withdraw(leaving.lease).get().outcome()).isEqualTo(Withdrawal.Outcome.CONFIRMED);
        leaving.process.signal("TERM").awaitExit();
    }
}
