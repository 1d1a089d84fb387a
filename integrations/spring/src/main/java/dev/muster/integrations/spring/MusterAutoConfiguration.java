package dev.muster.integrations.spring;

import dev.muster.integrations.spring.internal.ActuatorBeans;
import dev.muster.integrations.spring.internal.DiscoveryBeans;
import dev.muster.integrations.spring.internal.LoadBalancerBeans;
import dev.muster.integrations.spring.internal.Switches;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Import;

/** Registers the application, and feeds Spring Cloud's discovery and load balancing. Public so that it can be named in an ordering. */
@AutoConfiguration(
        beforeName = {
            "org.springframework.cloud.client.CommonsClientAutoConfiguration",
            "org.springframework.cloud.client.ReactiveCommonsClientAutoConfiguration",
            "org.springframework.cloud.client.serviceregistry.ServiceRegistryAutoConfiguration",
            "org.springframework.cloud.client.loadbalancer.LoadBalancerAutoConfiguration",
            "org.springframework.cloud.client.loadbalancer.reactive.ReactorLoadBalancerClientAutoConfiguration",
            "org.springframework.cloud.loadbalancer.config.BlockingLoadBalancerClientAutoConfiguration",
            "org.springframework.cloud.loadbalancer.config.LoadBalancerCacheAutoConfiguration"
        })
@Conditional(Switches.Enabled.class)
@Import({DiscoveryBeans.class, LoadBalancerBeans.class, ActuatorBeans.class})
public final class MusterAutoConfiguration {
    MusterAutoConfiguration() {}
}
