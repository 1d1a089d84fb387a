package dev.muster.frontends.consul.internal;

import dev.muster.hub.server.internal.config.ListenerConfig;
import dev.muster.hub.server.internal.config.Setting;
import dev.muster.hub.server.internal.frontend.Frontend;
import dev.muster.hub.server.internal.frontend.FrontendHub;
import dev.muster.hub.server.internal.http.Route;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Consul's HTTP API for services. Each source address is taken for a node that has its own agent. */
final class ConsulServer implements Frontend {
    private static final Logger LOG = LoggerFactory.getLogger(ConsulServer.class);

    private final BlockingQueries queries = new BlockingQueries();
    private final CheckRunner checks;
    private final List<Route> routes;
    private final InetSocketAddress address;

    ConsulServer(FrontendHub hub, ListenerConfig listener) throws InterruptedException {
        Registrations registrations = new Registrations(hub);
        ConsulJson json = new ConsulJson(hub.settings().get(Setting.DATACENTER));
        checks = new CheckRunner(hub, registrations);
        routes = Stream.concat(
                        new ReadRoutes(hub, json, queries).routes(), new AgentRoutes(hub, json, registrations).routes())
                .toList();
        address = hub.http().listen(listener, new ConsulDialect(), routes);
        hub.catalog().listen(queries);
        if (hub.reads().forgetsAtRestart()) {
            LOG.warn(
                    "Consul's clients never register again, and the memory store forgets them at a restart: use the disk store");
        }
    }

    @Override
    public InetSocketAddress address() {
        return address;
    }

    @Override
    public List<Route> routes() {
        return routes;
    }

    @Override
    public void tick(boolean leads) {
        checks.tick(leads);
    }

    @Override
    public void stop() {
        checks.tick(false);
        queries.reset();
    }
}
