package dev.muster.integrations.spring.internal;

import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.actuate.endpoint.SanitizingFunction;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Lazy;

/** What the actuator shows, and what it must not. */
@Configuration(proxyBeanMethods = false)
@Import({ActuatorBeans.Healthy.class, ActuatorBeans.NoHealth.class, ActuatorBeans.Discreet.class})
public final class ActuatorBeans {
    @ConditionalOnClass(name = "org.springframework.boot.health.contributor.HealthIndicator")
    static final class Healthy {
        @Bean
        @ConditionalOnEnabledHealthIndicator("muster")
        @ConditionalOnMissingBean(name = "musterHealthIndicator")
        MusterHealth musterHealthIndicator(Services services, ObjectProvider<Listing> listing) {
            return new MusterHealth(services, listing);
        }
    }

    /** Spring Boot 3 has its health classes in another package. */
    @ConditionalOnClass(name = "org.springframework.boot.actuate.health.HealthIndicator")
    @ConditionalOnProperty(name = "management.health.muster.enabled", havingValue = "true", matchIfMissing = true)
    @Lazy(false)
    static final class NoHealth {
        NoHealth() {
            LoggerFactory.getLogger(ActuatorBeans.class)
                    .warn("The muster health indicator needs Spring Boot 4. Set management.health.muster.enabled=false"
                            + " to go without it and without this warning.");
        }
    }

    @ConditionalOnClass(name = "org.springframework.boot.actuate.endpoint.SanitizingFunction")
    static final class Discreet {
        @Bean
        SanitizingFunction musterRegistrySanitizer(MusterProperties properties) {
            return new RegistrySanitizer(properties.registry());
        }
    }
}
