package dev.muster.tests.hub;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.hub.server.Extension;
import dev.muster.hub.server.Hub;
import dev.muster.hub.server.HubConfig;
import dev.muster.hub.server.Routes;
import dev.muster.tests.servers.Child;
import dev.muster.tests.support.Line;
import dev.muster.tests.support.Port;
import java.net.Socket;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A program that only serves a hub, in a JVM with no flag about running out of memory. */
@Tag("long")
class OutOfMemoryTest {
    private static final List<byte[]> LEAKED = new CopyOnWriteArrayList<>();

    private record Leak(String name) implements Extension<Void, Void> {
        @Override
        public Class<Void> payloadType() {
            return Void.class;
        }

        @Override
        public void publicRoutes(Routes routes) {
            routes.get("/", request -> {
                for (int mebibytes = 0; mebibytes < 1024; mebibytes++) {
                    LEAKED.add(new byte[1 << 20]);
                }
                return null;
            });
        }
    }

    public static void main(String[] arguments) throws InterruptedException {
        Hub hub = Hub.builder(HubConfig.defaults().withPorts(0, 0))
                .extension(new Leak("leak"))
                .serve();
        Thread main = Thread.currentThread();
        Thread.startVirtualThread(() -> {
            await().until(() -> main.getState() == Thread.State.TIMED_WAITING);
            System.out.println("port " + hub.publicAddress().getPort());
        });
        hub.runUntilSignal();
    }

    @Test
    void itExitsWhenItsHeapIsFull() throws Exception {
        try (Child program = Child.start(Child.java(OutOfMemoryTest.class), Map.of())) {
            Port port = new Port(Integer.parseInt(program.awaitLine("port ").substring("port ".length())));
            try (Socket request = port.open(Line.get("/v1/ext/leak"))) {
                assertThat(program.awaitExit()).isEqualTo(3);
            }
        }
    }
}
