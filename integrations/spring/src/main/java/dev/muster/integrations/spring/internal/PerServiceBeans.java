package dev.muster.integrations.spring.internal;

import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.cloud.loadbalancer.core.ReactorServiceInstanceLoadBalancer;
import org.springframework.cloud.loadbalancer.core.RoundRobinLoadBalancer;
import org.springframework.cloud.loadbalancer.core.ServiceInstanceListSupplier;
import org.springframework.context.annotation.Bean;

/** Added to the context that Spring makes for each service. It wraps, so that it never competes with a user's bean. */
final class PerServiceBeans {
    private static final String SPRINGS_DEFAULT = "reactorServiceInstanceLoadBalancer";

    private PerServiceBeans() {}

    @Bean
    static BeanPostProcessor musterPicking(ObjectProvider<ServiceInstanceListSupplier> instances) {
        return new BeanPostProcessor() {
            @Override
            public Object postProcessAfterInitialization(Object bean, String name) {
                if (bean instanceof RoundRobinLoadBalancer && name.equals(SPRINGS_DEFAULT)) {
                    return new PickingLoadBalancer(new WeightedLoadBalancer(instances));
                }
                return bean instanceof ReactorServiceInstanceLoadBalancer own ? new PickingLoadBalancer(own) : bean;
            }
        };
    }
}
