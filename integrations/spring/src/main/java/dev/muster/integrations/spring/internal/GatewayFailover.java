package dev.muster.integrations.spring.internal;

import java.net.URI;
import java.util.concurrent.atomic.AtomicBoolean;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.cloud.gateway.filter.GlobalFilter;
import org.springframework.cloud.gateway.filter.ReactiveLoadBalancerClientFilter;
import org.springframework.cloud.gateway.support.ServerWebExchangeUtils;
import org.springframework.core.Ordered;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** Gives each request of a reactive gateway a {@link Failover}. It comes just before the balancer, so a route's filters run once. */
final class GatewayFailover implements GlobalFilter, Ordered {
    @Override
    public Mono<Void> filter(ServerWebExchange exchange, GatewayFilterChain chain) {
        URI unbalanced = exchange.getAttribute(ServerWebExchangeUtils.GATEWAY_REQUEST_URL_ATTR);
        if (unbalanced == null) {
            return chain.filter(exchange);
        }
        AtomicBoolean isRetry = new AtomicBoolean();
        return Failover.send(exchange.getRequest().getMethod().name(), Mono.defer(() -> {
            if (isRetry.getAndSet(true)) {
                ServerWebExchangeUtils.removeAlreadyRouted(exchange);
                exchange.getAttributes().put(ServerWebExchangeUtils.GATEWAY_REQUEST_URL_ATTR, unbalanced);
            }
            return chain.filter(exchange);
        }));
    }

    @Override
    public int getOrder() {
        return ReactiveLoadBalancerClientFilter.LOAD_BALANCER_CLIENT_FILTER_ORDER - 1;
    }
}
