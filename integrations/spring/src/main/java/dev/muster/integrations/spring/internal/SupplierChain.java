package dev.muster.integrations.spring.internal;

import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.cloud.client.discovery.DiscoveryClient;
import org.springframework.cloud.client.discovery.ReactiveDiscoveryClient;
import org.springframework.cloud.client.discovery.composite.CompositeDiscoveryClient;
import org.springframework.cloud.client.discovery.composite.reactive.ReactiveCompositeDiscoveryClient;
import org.springframework.cloud.loadbalancer.annotation.LoadBalancerClientConfiguration;
import org.springframework.cloud.loadbalancer.config.LoadBalancerZoneConfig;
import org.springframework.cloud.loadbalancer.core.CachingServiceInstanceListSupplier;
import org.springframework.cloud.loadbalancer.core.DelegatingServiceInstanceListSupplier;
import org.springframework.cloud.loadbalancer.core.DiscoveryClientServiceInstanceListSupplier;
import org.springframework.cloud.loadbalancer.core.RetryAwareServiceInstanceListSupplier;
import org.springframework.cloud.loadbalancer.core.ServiceInstanceListSupplier;
import org.springframework.cloud.loadbalancer.core.ZonePreferenceServiceInstanceListSupplier;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;

/**
 * A service's chain of Spring's suppliers, and what is known of it.
 *
 * @param copiesTheView whether it is Spring's own default or {@code zone-preference} chain, and takes its list from Muster alone
 * @param zone the zone that it prefers
 */
record SupplierChain(
        ServiceInstanceListSupplier supplier,
        boolean copiesTheView,
        @Nullable String zone) {
    private static final Set<Class<?>> NEUTRAL =
            Set.of(CachingServiceInstanceListSupplier.class, RetryAwareServiceInstanceListSupplier.class);

    /** @param context the service's own */
    static SupplierChain of(ConfigurableApplicationContext context) {
        ServiceInstanceListSupplier supplier = context.getBean(ServiceInstanceListSupplier.class);
        String zone = null;
        ServiceInstanceListSupplier link = supplier;
        while (link instanceof DelegatingServiceInstanceListSupplier outer) {
            if (link.getClass() == ZonePreferenceServiceInstanceListSupplier.class) {
                zone = context.getBean(LoadBalancerZoneConfig.class).getZone();
            } else if (!NEUTRAL.contains(link.getClass())) {
                break;
            }
            link = outer.getDelegate();
        }
        boolean copies = link.getClass() == DiscoveryClientServiceInstanceListSupplier.class
                && isSpringsOwn(context.getBeanFactory())
                && isMusterFirstAndUnmerged(context);
        return new SupplierChain(supplier, copies, zone);
    }

    private static boolean isSpringsOwn(ConfigurableListableBeanFactory beans) {
        String[] names = beans.getBeanNamesForType(ServiceInstanceListSupplier.class);
        return names.length > 0
                && Stream.of(names)
                        .allMatch(name -> beans.containsBeanDefinition(name)
                                && String.valueOf(beans.getBeanDefinition(name).getFactoryBeanName())
                                        .startsWith(LoadBalancerClientConfiguration.class.getName()));
    }

    /** The chain asks one of the two kinds of client, so both must do. */
    private static boolean isMusterFirstAndUnmerged(ApplicationContext context) {
        DiscoveryClient blocking =
                context.getBeanProvider(DiscoveryClient.class).getIfUnique();
        ReactiveDiscoveryClient reactive =
                context.getBeanProvider(ReactiveDiscoveryClient.class).getIfUnique();
        return (blocking == null
                        || (blocking instanceof CompositeDiscoveryClient all && qualify(all.getDiscoveryClients())))
                && (reactive == null
                        || (reactive instanceof ReactiveCompositeDiscoveryClient all
                                && qualify(all.getDiscoveryClients())));
    }

    private static boolean qualify(List<?> clients) {
        return !clients.isEmpty()
                && (clients.get(0) instanceof MusterDiscoveryClient
                        || clients.get(0) instanceof MusterReactiveDiscoveryClient)
                && clients.stream().noneMatch(EurekaMerge::isEurekas);
    }
}
