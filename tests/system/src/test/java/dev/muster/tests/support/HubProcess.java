package dev.muster.tests.support;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.cli.Main;
import dev.muster.tests.servers.Child;
import dev.muster.tests.servers.Ports;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** {@code muster serve} in a process of its own, which can be started again at the same ports. */
public final class HubProcess implements AutoCloseable {
    public final Port open = new Port(Ports.free());
    public final Port control = new Port(Ports.free());
    private final List<String> jvmOptions = new ArrayList<>();
    private Object[] flags = {};
    private Child child;

    /** The URI of these hubs, in this order. */
    public static String uri(HubProcess... hubs) {
        return Stream.of(hubs)
                .map(hub -> "127.0.0.1:" + hub.open.number())
                .collect(Collectors.joining(",", "hub://", ""));
    }

    /** A heap such as {@code 128m}, whose exhaustion ends the process. */
    public HubProcess withHeap(String size) {
        jvmOptions.addAll(List.of("-Xmx" + size, "-XX:+ExitOnOutOfMemoryError"));
        return this;
    }

    /** Returns without waiting for it. */
    public HubProcess start(Object... flags) {
        this.flags = flags;
        Stream<Object> ports = Stream.of("serve", "--public-port", open.number(), "--control-port", control.number());
        List<String> command =
                Child.java(Main.class, Stream.concat(ports, Stream.of(flags)).toArray());
        command.addAll(command.indexOf("-cp"), jvmOptions);
        child = Child.start(command, Map.of());
        return this;
    }

    /** Kills it if it is running, and starts it with the flags that it last had. */
    public HubProcess startAgain() {
        close();
        return start(flags);
    }

    public HubProcess awaitReady() throws InterruptedException {
        child.awaitLine("curl");
        return this;
    }

    public HubProcess awaitStandingBy() {
        await().until(() -> child.err().stream().anyMatch(line -> line.contains("Standing by")));
        return this;
    }

    /** With {@code 0}, each write to a file fails as on a full disk, until the limit is {@code unlimited}. */
    public void limitFileSize(String bytes) throws InterruptedException {
        try (Child prlimit =
                Child.start(List.of("prlimit", "--pid", "" + child.pid(), "--fsize=" + bytes + ":"), Map.of())) {
            assertThat(prlimit.awaitExit()).isZero();
        }
    }

    public Child process() {
        return child;
    }

    @Override
    public void close() {
        if (child != null) {
            child.close();
        }
    }
}
