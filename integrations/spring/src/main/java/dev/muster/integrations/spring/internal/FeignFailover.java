package dev.muster.integrations.spring.internal;

import feign.Capability;
import feign.Client;

/** Gives each Feign client a {@link Failover}. Public because Feign calls it by reflection. */
public final class FeignFailover implements Capability {
    FeignFailover() {}

    @Override
    public Client enrich(Client client) {
        return (request, options) ->
                Failover.send(request.httpMethod().name(), failover -> client.execute(request, options));
    }
}
