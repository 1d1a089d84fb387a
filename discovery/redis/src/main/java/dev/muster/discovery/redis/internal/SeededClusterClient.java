package dev.muster.discovery.redis.internal;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.internal.net.ServerAddress;
import io.lettuce.core.RedisException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.resource.ClientResources;
import java.util.List;

/** A cluster's client that asks every address that the URI's names have now, whenever it knows no node that answers. */
final class SeededClusterClient extends RedisClusterClient {
    private final List<Endpoint> seeds;
    private final ConnectionSettings settings;
    private volatile List<RedisURI> askInstead = List.of();
    private volatile boolean knowsNodes;

    SeededClusterClient(ClientResources resources, List<Endpoint> seeds, ConnectionSettings settings) {
        super(
                resources,
                seeds.stream()
                        .map(ServerAddress::byName)
                        .map(settings.withoutLogin()::at)
                        .toList());
        this.seeds = seeds;
        this.settings = settings;
    }

    /**
     * Lettuce logs in to every node as this URI says. No other has the login, since Lettuce would copy it to URIs of its own and log
     * the password's length.
     */
    @Override
    protected RedisURI getFirstUri() {
        // Lettuce's constructor asks too, for the timeout.
        return settings == null ? super.getFirstUri() : settings.at(ServerAddress.byName(seeds.get(0)));
    }

    @Override
    public void refreshPartitions() {
        if (knowsNodes) {
            try {
                super.refreshPartitions();
                return;
            } catch (RedisException e) {
                if (Failures.isRefusal(e)) {
                    throw e;
                }
            }
        }
        askInstead = Addresses.resolve(seeds).stream()
                .map(settings.withoutLogin()::at)
                .toList();
        try {
            super.refreshPartitions();
            knowsNodes = true;
        } finally {
            askInstead = List.of();
        }
    }

    @Override
    protected Iterable<RedisURI> getTopologyRefreshSource() {
        List<RedisURI> instead = askInstead;
        return instead.isEmpty() ? super.getTopologyRefreshSource() : instead;
    }
}
