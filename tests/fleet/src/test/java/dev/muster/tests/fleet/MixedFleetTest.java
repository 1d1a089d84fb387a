package dev.muster.tests.fleet;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.cli.Main;
import dev.muster.discovery.Endpoint;
import dev.muster.tests.servers.Child;
import dev.muster.tests.servers.Libraries;
import dev.muster.tests.servers.Ports;
import dev.muster.tests.support.ExampleProxy;
import dev.muster.tests.support.HubFixture;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Every kind of provider and caller, as real processes under load:
 *
 * <pre>
 * Python → nginx → "caller" (Boot 3, Boot 4) ─┐
 * Python → muster proxy ──────────────────────┴→ "greeter" (Boot 3, Boot 4, Python)
 * gRPC → "greeter" of another namespace (gRPC)
 * </pre>
 */
@Tag("long")
@Timeout(900)
class MixedFleetTest extends HubFixture {
    private static final String EXAMPLES = "dev.muster.examples.";
    private static final int GRPC_THREADS = 4;

    private final String boot3 = boot("3.4.0", "2024.0.0", "spring-boot-starter-web");
    private final String boot4 = boot("4.2.0", "2026.0.0", "spring-boot-starter-webmvc");
    private final List<Child> pythonCallers = new ArrayList<>();
    private Child grpcCaller;

    MixedFleetTest() throws IOException, InterruptedException {}

    private static String boot(String version, String cloud, String web) throws IOException, InterruptedException {
        return Libraries.of(
                        "org.springframework.boot:spring-boot-dependencies:" + version,
                        "org.springframework.cloud:spring-cloud-dependencies:" + cloud,
                        "org.springframework.boot:" + web,
                        "org.springframework.cloud:spring-cloud-starter-loadbalancer",
                        "tools.jackson.core:jackson-core:3.3.0")
                .classPath();
    }

    @Test
    void aRollFailsNoRequestAndAKillFailsOnlyThoseInHand() throws Exception {
        startEmpty();
        List<Callable<Child>> kinds = List.of(
                () -> greeter(spring(boot3, "Provider")),
                () -> greeter(spring(boot4, "Provider")),
                this::pythonProvider,
                this::grpcProvider,
                () -> spring(boot3, "Caller"),
                () -> spring(boot4, "Caller"));
        List<Child> old = new ArrayList<>();
        for (Callable<Child> kind : kinds) {
            old.add(kind.call());
        }
        startCallers();

        for (int i = 0; i < kinds.size(); i++) {
            kinds.get(i).call();
            Child leaving = old.get(i);
            leaving.signal("TERM").awaitExit();
            assertThat(Stream.concat(leaving.out().stream(), leaving.err().stream()))
                    .anyMatch(line -> line.contains(", confirmed"));
        }
        assertThat(failures()).as("with the callers %s", old.subList(4, 6)).isEmpty();

        killWithRequestsInHand();
        Child doomed = grpcProvider();
        doomed.signal("KILL").awaitExit();
        grpcProvider();
        grpcCaller.send("");
        assertThat(Integer.parseInt(grpcCaller.awaitLine(" answered, ").replaceFirst(".*, ([0-9]+) failed", "$1")))
                .isLessThanOrEqualTo(GRPC_THREADS);
    }

    private void startCallers() throws Exception {
        ExampleProxy nginx = closing(new ExampleProxy("nginx", "nginx.conf"));
        muster(nginx.watchArguments("caller"));
        int proxy = Ports.free();
        muster("proxy", "greeter", "--listen", proxy).awaitLine("proxying");
        await().until(() -> !Ports.isFree(nginx.port()));
        pythonCallers.add(start(python("caller.py", proxy, "/greeting", "keep-alive")));
        // nginx closes idle connections as it reloads, which only a client that retries can ride out.
        pythonCallers.add(start(python("caller.py", nginx.port(), "/", "close")));
        grpcCaller = grpc("Caller");
        grpcCaller.awaitLine("Hello");
    }

    /** The provider stays listed, so the callers must find their own way round it. */
    private void killWithRequestsInHand() throws Exception {
        int port = Ports.free();
        Child doomed = start(python("provider.py", port));
        doomed.awaitLine("Python is");
        client().register("greeter", Endpoint.of("127.0.0.1", port), Duration.ofHours(1));
        greeter(doomed).signal("USR1");
        for (int i = 0; i < pythonCallers.size(); i++) {
            doomed.awaitLine("holding a request");
        }
        doomed.signal("KILL").awaitExit();
        pythonProvider();
        assertThat(failures()).isNotEmpty().hasSizeLessThanOrEqualTo(pythonCallers.size());
    }

    private List<String> failures() {
        return Stream.concat(pythonCallers.stream(), Stream.of(grpcCaller))
                .flatMap(caller -> caller.out().stream())
                .filter(line -> line.startsWith("failed"))
                .toList();
    }

    private Child spring(String classPath, String main) throws InterruptedException {
        String name = EXAMPLES + "spring." + main;
        Child child = start(
                classPath.equals(boot3)
                        ? Child.java17(classPath, name, "--server.port=0")
                        : Child.java(classPath, name, "--server.port=0"));
        child.awaitLine("is LISTED");
        return child;
    }

    private Child pythonProvider() throws Exception {
        int port = Ports.free();
        Child wrapper = muster(Stream.concat(
                        Stream.of("register", "greeter", "127.0.0.1:" + port, "--"),
                        python("provider.py", port).stream())
                .toArray());
        String pid = wrapper.awaitLine("Python is").replaceAll("[^0-9]", "");
        wrapper.awaitLine("registered");
        awaitAnswersFrom(pid);
        return wrapper;
    }

    private Child greeter(Child provider) throws InterruptedException {
        awaitAnswersFrom(String.valueOf(provider.pid()));
        return provider;
    }

    private void awaitAnswersFrom(String pid) throws InterruptedException {
        for (Child caller : pythonCallers) {
            caller.awaitLine("process " + pid + ".");
        }
    }

    private Child grpcProvider() throws InterruptedException {
        Child provider = grpc("Provider");
        provider.awaitLine("serving");
        if (grpcCaller != null) {
            grpcCaller.awaitLine("pid " + provider.pid());
        }
        return provider;
    }

    /** The example's caller never pauses, so it gets only the CPU time that the others leave. */
    private Child grpc(String main) {
        List<String> command = new ArrayList<>(main.equals("Caller") ? List.of("nice", "-n", "15") : List.of());
        command.addAll(Child.java(System.getProperty("java.class.path"), EXAMPLES + "grpc." + main));
        // The command line's jar, which is on this class path, would silence the withdrawal's outcome.
        String logging = "-Dorg.slf4j.simpleLogger.log.dev.muster.discovery.Hold=info";
        return closing(Child.start(command, Map.of("MUSTER_REGISTRY", uri() + "/grpc", "JAVA_TOOL_OPTIONS", logging)));
    }

    private Child muster(Object... args) {
        return start(Child.java(Main.class, args));
    }

    private List<String> python(String script, Object... args) throws URISyntaxException {
        Path file = Path.of(getClass().getResource("/" + script).toURI());
        return Stream.concat(Stream.of("python3", file), Stream.of(args))
                .map(String::valueOf)
                .toList();
    }

    private Child start(List<String> command) {
        return closing(Child.start(command, Map.of("MUSTER_REGISTRY", uri())));
    }
}
