package dev.muster.tests.torture.member;

import dev.muster.hub.server.Hub;
import dev.muster.hub.server.HubConfig;
import dev.muster.tests.torture.history.Kind;

/**
 * A standby hub with short TTLs. What decides a withdrawal's outcome keeps its default. Arguments: name, store, public
 * port, control port.
 */
public final class HubProgram {
    private HubProgram() {}

    public static void main(String[] args) throws InterruptedException {
        Console console = new Console(args[0]);
        HubConfig config = HubConfig.defaults()
                .with("store", args[1] + "?lock_ttl=4s&timeout=2s")
                .with("standby", "true")
                .with("public_port", args[2])
                .with("control_port", args[3])
                .with("ttl_ms", String.valueOf(ProviderProgram.TTL.toMillis()))
                .with("heartbeat_interval_ms", "2000");
        Hub hub = Hub.builder(config).extension(new Tally()).serve();
        console.tell(Kind.SERVING);
        hub.runUntilSignal();
        System.exit(0);
    }
}
