package dev.muster.tests.deploy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.tests.servers.Child;
import dev.muster.tests.servers.Ports;
import io.kubernetes.client.openapi.models.V1Container;
import io.kubernetes.client.openapi.models.V1Deployment;
import io.kubernetes.client.openapi.models.V1HTTPGetAction;
import io.kubernetes.client.openapi.models.V1PodSpec;
import io.kubernetes.client.openapi.models.V1Probe;
import io.kubernetes.client.openapi.models.V1StatefulSet;
import io.kubernetes.client.openapi.models.V1StatefulSetSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** Runs the manifests' pods as processes. Each hub has a loopback address of its own, so it keeps its ports. */
@Tag("long")
@EnabledOnOs(value = OS.LINUX, disabledReason = "other systems have only one loopback address")
@Timeout(value = 5, unit = TimeUnit.MINUTES)
class KubernetesTest {
    private static final String ENDPOINT = "{\"host\":\"127.0.0.1\",\"port\":1,\"id\":\"web-1\",\"ttl_ms\":600000}";
    private static final String WEB = "/v1/services/web/endpoints";

    private final String subnet = "127.77." + ThreadLocalRandom.current().nextInt(256) + ".";
    private final List<Pod> hubs = new ArrayList<>();
    private final List<Child> started = new ArrayList<>();
    private Pod.Namespace namespace;
    private V1StatefulSetSpec set;

    private record Reply(int status, String body) {}

    @BeforeEach
    void apply(@TempDir Path folder) throws Exception {
        namespace = new Pod.Namespace(
                Manifests.parse(Manifests.shipped()),
                Secrets.make(Files.createDirectory(folder.resolve("secrets"))),
                Installation.create(folder.resolve("image")),
                folder.resolve("hosts"),
                folder);
        set = namespace.manifests().get(V1StatefulSet.class, "muster").getSpec();
        for (int i = 0; i < set.getReplicas(); i++) {
            hubs.add(new Pod(namespace, set.getTemplate().getSpec(), "muster-" + i, subnet + (i + 1)));
        }
        publishNames();
    }

    @AfterEach
    void stopAll() {
        for (Child child : started) {
            child.close();
            System.out.println(child);
        }
    }

    @Test
    void theHubsFormAGuardedClusterThatServesTheSampleAndTakesAPodBackAtANewAddress() throws Exception {
        Child first = start(hubs.get(0));
        Child second = start(hubs.get(1));
        awaitPassing(hubs.get(0), V1Container::getStartupProbe);
        assertThat(probe(hubs.get(0), V1Container::getLivenessProbe)).isEqualTo(200);
        assertThat(probe(hubs.get(0), V1Container::getReadinessProbe)).isEqualTo(503);
        start(hubs.get(2));
        hubs.forEach(hub -> awaitPassing(hub, V1Container::getReadinessProbe));

        assertThat(register(hubs.get(0), "").status()).isEqualTo(401);
        assertThat(register(hubs.get(0), token("greeter")).body()).contains("forbidden");
        assertThat(register(hubs.get(0), token("admin")).status()).isEqualTo(200);
        assertThat(ask(hubs.get(1), "public", "", WEB).status()).isEqualTo(401);
        hubs.forEach(this::awaitListing);

        Child greeter = startGreeter();
        assertThat(greeter.awaitLine("serving greeter")).contains("127.0.0.1:");

        assertThat(first.signal("TERM").awaitExit()).isZero();
        hubs.set(0, new Pod(namespace, set.getTemplate().getSpec(), "muster-0", subnet + 100));
        publishNames();
        start(hubs.get(0));
        awaitPassing(hubs.get(0), V1Container::getReadinessProbe);
        awaitListing(hubs.get(0));
        assertThat(exec(hubs.get(0), "cluster")).contains("muster-0", "muster-1", "muster-2", "leader");

        // From here on, nothing is written unless the pod that moved has its part in the majority.
        second.signal("KILL").awaitExit();
        await().atMost(Duration.ofMinutes(1))
                .until(() -> register(hubs.get(2), token("admin")).status() == 200);
        assertThat(exec(hubs.get(2), "call", "--advertise=127.0.0.1", "greeter", "echo", "hello"))
                .isEqualTo("hello");
        assertThat(greeter.signal("TERM").awaitExit()).isZero();
        assertThat(greeter.out().getLast()).contains("left greeter");
    }

    /** A node binds loopback alone only if it advertises 127.0.0.1, where its own port may be taken. */
    private Child startGreeter() throws IOException {
        V1PodSpec spec = namespace
                .manifests()
                .get(V1Deployment.class, "greeter")
                .getSpec()
                .getTemplate()
                .getSpec();
        Pod pod = new Pod(namespace, spec, "greeter", "127.0.0.1");
        String probed = "--port="
                + pod.port(pod.container
                        .getReadinessProbe()
                        .getTcpSocket()
                        .getPort()
                        .getStrValue());
        assertThat(pod.container.getArgs()).contains(probed);
        pod.container.getArgs().replaceAll(arg -> arg.equals(probed) ? "--port=" + Ports.free() : arg);
        return start(pod);
    }

    /** Writes what the two Services would put in DNS. */
    private void publishNames() throws IOException {
        List<String> lines = new ArrayList<>(List.of("127.0.0.1 localhost"));
        hubs.forEach(hub -> lines.add(hub.address + " " + hostOf(hub) + " muster"));
        Path next = Files.write(namespace.folder().resolve("hosts.next"), lines);
        Files.move(next, namespace.hostsFile(), StandardCopyOption.ATOMIC_MOVE);
    }

    private String hostOf(Pod hub) {
        return hub.name + "." + set.getServiceName();
    }

    private Child start(Pod pod) {
        started.add(pod.start());
        return started.getLast();
    }

    private static String exec(Pod pod, String... args) throws InterruptedException {
        try (Child command = pod.exec(List.of(args))) {
            assertThat(command.awaitExit()).as("%s", command).isZero();
            return String.join("\n", command.out());
        }
    }

    private static void awaitPassing(Pod hub, Function<V1Container, V1Probe> which) {
        await().atMost(Duration.ofSeconds(90))
                .pollInterval(Duration.ofMillis(250))
                .until(() -> probe(hub, which) == 200);
    }

    /** Like the kubelet, it has no token and checks no certificate. */
    private static int probe(Pod hub, Function<V1Container, V1Probe> which) throws InterruptedException {
        V1HTTPGetAction get = which.apply(hub.container).getHttpGet();
        String url = get.getScheme().toLowerCase(Locale.ROOT) + "://" + hub.address + ":"
                + hub.port(get.getPort().getStrValue()) + get.getPath();
        return curl(List.of("--insecure", url)).status();
    }

    private void awaitListing(Pod hub) {
        await().untilAsserted(() ->
                assertThat(ask(hub, "public", token("greeter"), WEB).body()).contains("web-1"));
    }

    private Reply register(Pod hub, String token) throws InterruptedException {
        return ask(hub, "control", token, WEB, "-H", "Content-Type: application/json", "-d", ENDPOINT);
    }

    /** Asks one hub by the name that clients use, which its certificate must have. The token may be empty. */
    private Reply ask(Pod hub, String portName, String token, String path, String... more) throws InterruptedException {
        String service = "muster:" + hub.port(portName);
        List<String> args = new ArrayList<>(List.of(more));
        args.addAll(List.of("--cacert", namespace.secrets().folder() + "/ca.crt"));
        args.addAll(List.of("--resolve", service + ":" + hub.address, "https://" + service + path));
        if (!token.isEmpty()) {
            args.addAll(List.of("-H", "Authorization: Bearer " + token));
        }
        return curl(args);
    }

    private String token(String name) throws IOException {
        return Files.readString(namespace.secrets().folder().resolve(name + ".token"))
                .strip();
    }

    /** The status is 0 if nothing answered. */
    private static Reply curl(List<String> args) throws InterruptedException {
        List<String> command =
                new ArrayList<>(List.of("curl", "-q", "-s", "-m", "20", "--noproxy", "*", "-w", "\\n%{http_code}"));
        command.addAll(args);
        try (Child curl = Child.start(command, Map.of())) {
            curl.awaitExit();
            return new Reply(Integer.parseInt(curl.out().getLast()), String.join("\n", curl.out()));
        }
    }
}
