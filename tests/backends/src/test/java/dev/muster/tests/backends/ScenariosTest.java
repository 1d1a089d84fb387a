package dev.muster.tests.backends;

import dev.muster.discovery.Registry;
import dev.muster.discovery.testkit.Rig;
import dev.muster.discovery.testkit.Scenario;
import dev.muster.hub.server.internal.http.Route;
import dev.muster.tests.servers.ConsulAgents;
import dev.muster.tests.servers.EtcdCluster;
import dev.muster.tests.servers.FaultProxy;
import dev.muster.tests.servers.RedisServers;
import dev.muster.tests.servers.Server;
import dev.muster.tests.support.HubFixture;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;

/** The testkit's scenarios, on every backend that has a server. */
@Tag("long")
class ScenariosTest extends HubFixture {
    private interface Step {
        void run() throws Exception;
    }

    /** {@code uri} is given the ports to use in place of the server's own. */
    private record ServerRig(
            List<Integer> ports, Function<List<Integer>, String> uri, Step onStop, Step onErase, Step onStart)
            implements Rig {
        @Override
        public Registry connect() {
            return Registry.open(uri.apply(ports));
        }

        @Override
        public Route route() {
            List<FaultProxy> proxies = ports.stream().map(FaultProxy::new).toList();
            return new Proxied(
                    Registry.open(
                            uri.apply(proxies.stream().map(FaultProxy::port).toList())),
                    proxies);
        }

        @Override
        public void stop() throws Exception {
            onStop.run();
        }

        @Override
        public void erase() throws Exception {
            onErase.run();
        }

        @Override
        public void start() throws Exception {
            onStart.run();
        }
    }

    private record Proxied(Registry registry, List<FaultProxy> proxies) implements Rig.Route {
        @Override
        public void blackHole() {
            proxies.forEach(FaultProxy::blackHoleOpenConnections);
        }

        @Override
        public Rig.Delay delayNext(String text) {
            FaultProxy.Trap trap = proxies.getLast().trap(text, FaultProxy.Fault.STRAGGLE);
            return new Rig.Delay() {
                @Override
                public void awaitCaught() throws InterruptedException {
                    trap.awaitSprung();
                }

                @Override
                public void release() {
                    trap.release();
                }
            };
        }

        @Override
        public void close() {
            registry.close();
            proxies.forEach(FaultProxy::close);
        }
    }

    private static Stream<DynamicTest> on(Rig rig) {
        return Scenario.all().stream()
                .map(scenario -> DynamicTest.dynamicTest(scenario.name(), () -> scenario.run(rig)));
    }

    @TestFactory
    Stream<DynamicTest> onTheHub() {
        set("keep_alive_ms", 500);
        startEmpty();
        return on(new ServerRig(
                List.of(open.number(), control.number()),
                ports -> "hub://127.0.0.1:" + ports.get(0) + "?control=" + ports.get(1),
                () -> hub.close(),
                () -> {},
                this::startEmpty));
    }

    @TestFactory
    Stream<DynamicTest> onEtcd() {
        EtcdCluster etcd = closing(EtcdCluster.start(1));
        return on(new ServerRig(
                List.of(etcd.members().getFirst().port()),
                ports -> "etcd://127.0.0.1:" + ports.getFirst(),
                etcd::killAll,
                etcd::eraseAll,
                etcd::startAll));
    }

    @TestFactory
    Stream<DynamicTest> onRedis() {
        RedisServers redis = closing(RedisServers.standalone());
        Server server = redis.servers().getFirst();
        return on(new ServerRig(
                List.of(server.port()),
                ports -> "redis://127.0.0.1:" + ports.getFirst(),
                server::kill,
                () -> {},
                () -> redis.start(server)));
    }

    @TestFactory
    Stream<DynamicTest> onConsul() {
        ConsulAgents consul = closing(ConsulAgents.start(1));
        Server agent = consul.agents().getFirst();
        return on(new ServerRig(
                List.of(agent.port()),
                ports -> "consul://127.0.0.1:" + ports.getFirst() + "?wait=2s",
                agent::kill,
                () -> {},
                consul::start));
    }
}
