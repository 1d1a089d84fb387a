package dev.muster.integrations.spring.internal;

import java.util.concurrent.atomic.AtomicBoolean;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.cloud.client.ServiceInstance;
import org.springframework.cloud.client.loadbalancer.reactive.LoadBalancerClientRequestTransformer;
import org.springframework.cloud.client.loadbalancer.reactive.LoadBalancerRetryPolicy;
import org.springframework.cloud.client.loadbalancer.reactive.ReactiveLoadBalancer;
import org.springframework.cloud.client.loadbalancer.reactive.ReactorLoadBalancerExchangeFilterFunction;
import org.springframework.cloud.client.loadbalancer.reactive.RetryableLoadBalancerExchangeFilterFunction;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.web.reactive.function.client.ClientRequest;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.ExchangeFunction;
import reactor.core.publisher.Mono;

/** Spring's two {@code WebClient} filters, made to fail over, and to hold a pick until the body ends or the request is cancelled. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(name = "org.springframework.web.reactive.function.client.WebClient")
final class WebClientBeans {
    private static final String RETRY = "spring.cloud.loadbalancer.retry.enabled";

    @Bean
    @ConditionalOnMissingBean
    @ConditionalOnProperty(name = RETRY, havingValue = "false", matchIfMissing = true)
    ReactorLoadBalancerExchangeFilterFunction loadBalancerExchangeFilterFunction(
            ReactiveLoadBalancer.Factory<ServiceInstance> balancers,
            ObjectProvider<LoadBalancerClientRequestTransformer> transformers) {
        return new ReactorLoadBalancerExchangeFilterFunction(
                balancers, transformers.orderedStream().toList()) {
            @Override
            public Mono<ClientResponse> filter(ClientRequest request, ExchangeFunction next) {
                return untilBodyEnds(
                        Failover.send(request.method().name(), Mono.defer(() -> super.filter(request, next))));
            }
        };
    }

    @Bean
    @ConditionalOnMissingBean
    @ConditionalOnProperty(name = RETRY, havingValue = "true")
    RetryableLoadBalancerExchangeFilterFunction retryableLoadBalancerExchangeFilterFunction(
            LoadBalancerRetryPolicy.Factory policies,
            ReactiveLoadBalancer.Factory<ServiceInstance> balancers,
            ObjectProvider<LoadBalancerClientRequestTransformer> transformers) {
        return new RetryableLoadBalancerExchangeFilterFunction(
                policies, balancers, transformers.orderedStream().toList()) {
            @Override
            public Mono<ClientResponse> filter(ClientRequest request, ExchangeFunction next) {
                return untilBodyEnds(
                        Failover.send(request.method().name(), Mono.defer(() -> super.filter(request, next))));
            }
        };
    }

    private static Mono<ClientResponse> untilBodyEnds(Mono<ClientResponse> call) {
        return Mono.defer(() -> {
            RequestPicks picks = new RequestPicks();
            AtomicBoolean answered = new AtomicBoolean();
            return call.map(response -> {
                        answered.set(true);
                        return response.mutate()
                                .body(body -> body.doFinally(signal -> picks.close()))
                                .build();
                    })
                    .doFinally(signal -> {
                        if (!answered.get()) {
                            picks.close();
                        }
                    })
                    .contextWrite(picks::addTo);
        });
    }
}
