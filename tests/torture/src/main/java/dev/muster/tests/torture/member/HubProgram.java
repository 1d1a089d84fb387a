package dev.muster.tests.torture.member;

import dev.muster.hub.server.Hub;
import dev.muster.hub.server.HubConfig;
import dev.muster.hub.server.HubStartException;
import dev.muster.tests.torture.history.Kind;
import java.util.List;

/**
 * A hub with short TTLs. What decides a withdrawal's outcome keeps its default. Arguments: name, public port, control port,
 * and then the store's settings as {@code KEY=VALUE}.
 */
public final class HubProgram {
    private HubProgram() {}

    public static void main(String[] args) throws InterruptedException {
        Console console = new Console(args[0]);
        HubConfig config = HubConfig.defaults()
                .with("public_port", args[1])
                .with("control_port", args[2])
                .with("ttl_ms", String.valueOf(ProviderProgram.TTL.toMillis()))
                .with("heartbeat_interval_ms", "2000");
        List<String> settings = List.of(args).subList(3, args.length);
        for (String setting : settings) {
            int equals = setting.indexOf('=');
            config = config.with(setting.substring(0, equals), setting.substring(equals + 1));
        }
        Hub.Builder builder = Hub.builder(config);
        // A cluster refuses extensions, and with one a hub on disk would not keep its credentials.
        Hub.Builder whole = settings.contains("store=disk") ? builder : builder.extension(new Tally());
        try {
            Hub hub = whole.serve();
            console.tell(Kind.SERVING);
            hub.runUntilSignal();
        } catch (HubStartException e) {
            // A member may be removed while it is down. The run judges whether this one was.
            if (!String.valueOf(e.getMessage()).contains("it has been removed from its cluster")) {
                throw e;
            }
        }
        System.exit(0);
    }
}
