package dev.muster.examples;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Hold;
import dev.muster.discovery.Pick;
import dev.muster.discovery.Registry;
import dev.muster.discovery.View;
import java.time.Duration;

/** Lists an endpoint, finds it as a caller would, and leaves. Takes a registry's URI, by default the local hub's. */
public final class HoldAndFollow {
    private HoldAndFollow() {}

    public static void main(String[] args) throws InterruptedException {
        Endpoint self = Endpoint.parse("127.0.0.1:12000").withMetadata("zone", "a");
        try (Registry registry = Registry.open(args.length > 0 ? args[0] : "hub://localhost");
                Hold hold = Hold.of(registry, "greeter", self);
                View view = View.follow(registry, "greeter")) {
            view.awaitLoaded(Duration.ofSeconds(5));
            try (Pick pick = view.prefer("zone", "a").pick()) {
                System.out.println("picked " + pick.endpoint().address());
            }
            System.out.println("withdrawn, " + hold.withdraw());
        }
    }
}
