package dev.muster.integrations.spring.internal;

import dev.muster.discovery.Registry;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.context.properties.ConfigurationPropertiesBindHandlerAdvisor;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.cloud.client.discovery.DiscoveryClient;
import org.springframework.cloud.client.discovery.ReactiveDiscoveryClient;
import org.springframework.cloud.commons.util.InetUtils;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Role;
import org.springframework.core.env.Environment;

/** The registry and what stands on it. Beans are destroyed after the web server has drained, so lookups work until then. */
@Configuration(proxyBeanMethods = false)
@EnableConfigurationProperties(MusterProperties.class)
public final class DiscoveryBeans {
    /** Static and of the infrastructure role, since it is needed to bind the properties of other infrastructure. */
    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static ConfigurationPropertiesBindHandlerAdvisor musterServiceLinks(Environment environment) {
        return handler -> new ServiceLinks(handler, environment);
    }

    @Bean
    @ConditionalOnMissingBean
    Registry musterRegistry(MusterProperties properties) {
        return Registry.open(properties.registryUri());
    }

    @Bean
    Services musterServices(Registry registry, MusterProperties properties) {
        return new Services(registry, properties.discovery());
    }

    @Bean
    @ConditionalOnProperty(
            name = "spring.cloud.discovery.blocking.enabled",
            havingValue = "true",
            matchIfMissing = true)
    MusterDiscoveryClient musterDiscoveryClient(Services services, ObjectProvider<DiscoveryClient> clients) {
        return new MusterDiscoveryClient(services, clients);
    }

    @Bean
    @ConditionalOnProperty(
            name = "spring.cloud.discovery.reactive.enabled",
            havingValue = "true",
            matchIfMissing = true)
    MusterReactiveDiscoveryClient musterReactiveDiscoveryClient(
            Services services, ObjectProvider<ReactiveDiscoveryClient> clients) {
        return new MusterReactiveDiscoveryClient(services, clients);
    }

    @Bean
    @Conditional(Switches.Registers.class)
    Listing musterListing(
            Registry registry,
            MusterProperties properties,
            ApplicationContext context,
            ObjectProvider<InetUtils> network) {
        OwnEndpoint own = new OwnEndpoint(properties, context.getEnvironment(), network);
        return new Listing(registry, own, properties.registration(), context);
    }
}
