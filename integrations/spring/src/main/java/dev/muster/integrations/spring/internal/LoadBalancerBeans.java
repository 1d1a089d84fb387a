package dev.muster.integrations.spring.internal;

import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.cache.support.NoOpCacheManager;
import org.springframework.cloud.client.loadbalancer.LoadBalancerClient;
import org.springframework.cloud.client.loadbalancer.LoadBalancerRequestFactory;
import org.springframework.cloud.client.loadbalancer.LoadBalancerRequestTransformer;
import org.springframework.cloud.loadbalancer.annotation.LoadBalancerClients;
import org.springframework.cloud.loadbalancer.cache.LoadBalancerCacheManager;
import org.springframework.cloud.loadbalancer.support.LoadBalancerClientFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Primary;

/** Leaves Spring's chain of suppliers as its users configure it, but takes its cache away and adds picks and failover. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnProperty(name = "spring.cloud.loadbalancer.enabled", havingValue = "true", matchIfMissing = true)
@LoadBalancerClients(defaultConfiguration = PerServiceBeans.class)
@Import({
    WebClientBeans.class,
    LoadBalancerBeans.Blocking.class,
    LoadBalancerBeans.Feign.class,
    LoadBalancerBeans.Gateway.class
})
public final class LoadBalancerBeans {
    /** This is no autowire candidate, or it would take the place of the application's own cache manager. */
    @Primary
    @Bean(autowireCandidate = false)
    LoadBalancerCacheManager musterNoCache() {
        return new NoCache();
    }

    @Bean
    RequestTracker musterRequestTracker() {
        return new RequestTracker();
    }

    private static final class NoCache extends NoOpCacheManager implements LoadBalancerCacheManager {}

    @ConditionalOnClass(name = "org.springframework.web.client.RestClient")
    static final class Blocking {
        @Bean
        @ConditionalOnMissingBean
        LoadBalancerClient blockingLoadBalancerClient(LoadBalancerClientFactory balancers) {
            return new HoldingLoadBalancerClient(balancers);
        }

        @Bean
        @ConditionalOnMissingBean
        LoadBalancerRequestFactory loadBalancerRequestFactory(
                LoadBalancerClient balancer, ObjectProvider<LoadBalancerRequestTransformer> transformers) {
            return new RepeatableRequests(balancer, transformers.orderedStream().toList());
        }
    }

    @ConditionalOnClass(name = "org.springframework.cloud.gateway.filter.GlobalFilter")
    static final class Gateway {
        @Bean
        GatewayPicks musterGatewayPicks() {
            return new GatewayPicks();
        }

        @Bean
        GatewayFailover musterGatewayFailover() {
            return new GatewayFailover();
        }
    }

    @ConditionalOnClass(name = "feign.Capability")
    static final class Feign {
        @Bean
        FeignFailover musterFeignFailover() {
            return new FeignFailover();
        }
    }
}
