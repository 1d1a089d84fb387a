package dev.muster.tests.cluster;

import static org.awaitility.Awaitility.await;

import dev.muster.hub.client.HubClient;
import dev.muster.tests.servers.Ports;
import dev.muster.tests.servers.Scratch;
import dev.muster.tests.support.HubProcess;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** Three {@code muster serve} that form a cluster, each in a process of its own. */
public final class HubCluster implements AutoCloseable {
    private static final List<String> NAMES = List.of("a", "b", "c");

    public final List<HubProcess> hubs =
            NAMES.stream().map(name -> new HubProcess()).toList();
    private final Scratch scratch = new Scratch();

    /** The settings are the hubs' config, as the inside of a YAML map. */
    public HubCluster start(String settings) throws InterruptedException {
        Path config = scratch.write("hub.yaml", "server: {" + settings + "}");
        String members =
                NAMES.stream().map(name -> name + "=127.0.0.1:" + Ports.free()).collect(Collectors.joining(","));
        for (int i = 0; i < NAMES.size(); i++) {
            String name = NAMES.get(i);
            hubs.get(i).start("--config", config, "--data", scratch.path(name), "--name", name, "--cluster", members);
        }
        for (HubProcess hub : hubs) {
            hub.awaitReady();
        }
        return this;
    }

    public String uri() {
        return HubProcess.uri(hubs.toArray(HubProcess[]::new));
    }

    public HubProcess leader() {
        try (HubClient client = HubClient.connect(uri())) {
            return hubs.get(NAMES.indexOf(await().until(() -> client.cluster().leader(), Optional::isPresent)
                    .orElseThrow()));
        }
    }

    public List<HubProcess> allBut(HubProcess hub) {
        return hubs.stream().filter(other -> other != hub).toList();
    }

    @Override
    public void close() {
        hubs.forEach(HubProcess::close);
        scratch.close();
    }
}
