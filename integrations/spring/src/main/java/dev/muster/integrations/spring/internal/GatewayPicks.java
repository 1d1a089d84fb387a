package dev.muster.integrations.spring.internal;

import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.cloud.gateway.filter.GlobalFilter;
import org.springframework.cloud.gateway.filter.NettyWriteResponseFilter;
import org.springframework.core.Ordered;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** Holds a reactive gateway's pick until the response has been passed on, or its client has gone. */
final class GatewayPicks implements GlobalFilter, Ordered {
    @Override
    public Mono<Void> filter(ServerWebExchange request, GatewayFilterChain chain) {
        return Mono.using(
                RequestPicks::new, picks -> chain.filter(request).contextWrite(picks::addTo), RequestPicks::close);
    }

    @Override
    public int getOrder() {
        return NettyWriteResponseFilter.WRITE_RESPONSE_FILTER_ORDER - 1;
    }
}
