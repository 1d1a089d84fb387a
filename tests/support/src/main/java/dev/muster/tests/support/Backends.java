package dev.muster.tests.support;

import dev.muster.tests.servers.ConsulAgents;
import dev.muster.tests.servers.EtcdCluster;
import dev.muster.tests.servers.RedisServers;
import dev.muster.tests.servers.Server;
import java.util.function.Consumer;

/** One real server of each outside registry. */
public final class Backends {
    private Backends() {}

    /** Starts one, hands it to {@code closing}, and returns its URI. */
    public static String start(String scheme, Consumer<AutoCloseable> closing) {
        Server server = switch (scheme) {
            case "etcd" -> kept(EtcdCluster.start(1), closing).members().getFirst();
            case "redis" -> kept(RedisServers.standalone(), closing).servers().getFirst();
            default -> kept(ConsulAgents.start(1), closing).agents().getFirst();
        };
        return scheme + "://" + server.address();
    }

    private static <T extends AutoCloseable> T kept(T servers, Consumer<AutoCloseable> closing) {
        closing.accept(servers);
        return servers;
    }
}
