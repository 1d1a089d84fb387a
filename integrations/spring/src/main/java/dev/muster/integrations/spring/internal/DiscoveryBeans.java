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
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Fallback;
import org.springframework.context.annotation.Role;
import org.springframework.core.env.Environment;

/** The registry and the beans that use it. Beans are destroyed after the web server has drained, so lookups work until then. */
@Configuration(proxyBeanMethods = false)
@EnableConfigurationProperties(MusterProperties.class)
public final class DiscoveryBeans {
    /** Static and of the infrastructure role, since it is needed to bind the properties of other infrastructure. */
    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static ConfigurationPropertiesBindHandlerAdvisor musterServiceLinks(Environment environment) {
        return handler -> new KubernetesServiceLinks(handler, environment);
    }

    @Bean
    @ConditionalOnMissingBean
    Registry musterRegistry(MusterProperties properties) {
        return Registry.open(properties.registryUri());
    }

    @Bean
    FollowedServices musterServices(Registry registry, MusterProperties properties) {
        return new FollowedServices(registry, properties.discovery());
    }

    @Bean
    @ConditionalOnProperty(
            name = "spring.cloud.discovery.blocking.enabled",
            havingValue = "true",
            matchIfMissing = true)
    MusterDiscoveryClient musterDiscoveryClient(FollowedServices services, ObjectProvider<DiscoveryClient> clients) {
        return new MusterDiscoveryClient(services, clients);
    }

    @Bean
    @ConditionalOnProperty(
            name = "spring.cloud.discovery.reactive.enabled",
            havingValue = "true",
            matchIfMissing = true)
    MusterReactiveDiscoveryClient musterReactiveDiscoveryClient(
            FollowedServices services, ObjectProvider<ReactiveDiscoveryClient> clients) {
        return new MusterReactiveDiscoveryClient(services, clients);
    }

    @Bean
    Heartbeats musterHeartbeats(
            FollowedServices services, ApplicationEventPublisher events, MusterProperties properties) {
        return new Heartbeats(services, events, properties.discovery().heartbeat());
    }

    /** This and the next two give way to another starter's, for an application that registers in both while it moves. */
    @Bean
    @Fallback
    MusterServiceRegistry musterServiceRegistry(
            Registry registry, MusterProperties properties, ApplicationContext context) {
        return new MusterServiceRegistry(registry, properties.registration(), context);
    }

    @Bean
    @Fallback
    @Conditional(Switches.Registers.class)
    OwnRegistration musterRegistration(
            MusterProperties properties, Environment environment, ObjectProvider<InetUtils> network) {
        return new OwnRegistration(new OwnEndpoint(properties, environment, network));
    }

    @Bean
    @Fallback
    @Conditional(Switches.Registers.class)
    AutoRegistration musterAutoRegistration(
            MusterServiceRegistry registry, OwnRegistration own, ApplicationEventPublisher events) {
        return new AutoRegistration(registry, own, events);
    }
}
