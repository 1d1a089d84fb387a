package dev.muster.tests.java17;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Hold;
import dev.muster.discovery.Pick;
import dev.muster.discovery.Registry;
import dev.muster.discovery.View;
import dev.muster.integrations.micrometer.ViewMetrics;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.util.concurrent.Semaphore;

/** Follows a service while an endpoint joins and leaves it. It closes neither its View nor its registries. */
public final class ClientProgram {
    private ClientProgram() {}

    public static void main(String[] args) throws InterruptedException {
        System.out.println("> Java " + Runtime.version().feature());
        Semaphore changes = new Semaphore(0);
        View view = View.builder(Registry.open(args[0]), "s")
                .onChange(changed -> changes.release())
                .follow()
                .awaitLoaded(Duration.ofMinutes(1));
        MeterRegistry meters = new SimpleMeterRegistry();
        ViewMetrics.of(view).bindTo(meters);

        Hold hold = Hold.builder(Registry.open(args[0]), "s", Endpoint.parse("192.0.2.1:80"))
                .withdrawalDelay(Duration.ZERO)
                .start();
        while (view.endpoints().isEmpty()) {
            changes.acquire();
        }
        try (Pick pick = view.pick()) {
            System.out.println("> picked " + pick.endpoint().address() + " of " + endpoints(meters));
        }

        System.out.println("> withdrawal " + hold.withdraw().outcome());
        while (!view.endpoints().isEmpty()) {
            changes.acquire();
        }
        System.out.println("> left " + endpoints(meters));
    }

    private static int endpoints(MeterRegistry meters) {
        return (int) meters.get("muster.view.endpoints").gauge().value();
    }
}
