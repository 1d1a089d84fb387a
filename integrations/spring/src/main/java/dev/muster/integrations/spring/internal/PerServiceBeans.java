package dev.muster.integrations.spring.internal;

import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.cloud.loadbalancer.core.ReactorServiceInstanceLoadBalancer;
import org.springframework.cloud.loadbalancer.core.RoundRobinLoadBalancer;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;

/** Wraps the load balancer in each service's own Spring context. A bean in its place would compete with a user's. */
final class PerServiceBeans {
    private static final String SPRINGS_DEFAULT = "reactorServiceInstanceLoadBalancer";

    private PerServiceBeans() {}

    @Bean
    static BeanPostProcessor musterPicking(ConfigurableApplicationContext context) {
        return new BeanPostProcessor() {
            @Override
            public Object postProcessAfterInitialization(Object bean, String name) {
                if (bean instanceof RoundRobinLoadBalancer && name.equals(SPRINGS_DEFAULT)) {
                    return new PickingLoadBalancer(new MusterLoadBalancer(context));
                }
                return bean instanceof ReactorServiceInstanceLoadBalancer own ? new PickingLoadBalancer(own) : bean;
            }
        };
    }
}
