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

/** Adds the health indicator, and hides the registry's password from the actuator. */
@Configuration(proxyBeanMethods = false)
@Import({ActuatorBeans.HealthBeans.class, ActuatorBeans.NoHealthWarning.class, ActuatorBeans.SanitizerBeans.class})
public final class ActuatorBeans {
    @ConditionalOnClass(name = "org.springframework.boot.health.contributor.HealthIndicator")
    static final class HealthBeans {
        @Bean
        @ConditionalOnEnabledHealthIndicator("muster")
        @ConditionalOnMissingBean(name = "musterHealthIndicator")
        MusterHealth musterHealthIndicator(FollowedServices services, ObjectProvider<AutoRegistration> registrations) {
            return new MusterHealth(services, registrations);
        }
    }

    /** Spring Boot 3 has its health classes in another package. */
    @ConditionalOnClass(name = "org.springframework.boot.actuate.health.HealthIndicator")
    @ConditionalOnProperty(name = "management.health.muster.enabled", havingValue = "true", matchIfMissing = true)
    @Lazy(false)
    static final class NoHealthWarning {
        NoHealthWarning() {
            LoggerFactory.getLogger(ActuatorBeans.class)
                    .warn("The muster health indicator needs Spring Boot 4. Set management.health.muster.enabled=false"
                            + " to go without it and without this warning.");
        }
    }

    @ConditionalOnClass(name = "org.springframework.boot.actuate.endpoint.SanitizingFunction")
    static final class SanitizerBeans {
        @Bean
        SanitizingFunction musterRegistrySanitizer(MusterProperties properties) {
            return new RegistrySanitizer(properties.registry());
        }
    }
}
