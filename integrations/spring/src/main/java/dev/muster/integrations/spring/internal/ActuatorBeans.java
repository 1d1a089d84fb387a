package dev.muster.integrations.spring.internal;

import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.actuate.endpoint.SanitizingFunction;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;

/** Adds the health indicator, and hides the registry's password from the actuator. */
@Configuration(proxyBeanMethods = false)
@Import({ActuatorBeans.HealthBeans.class, ActuatorBeans.Boot3HealthBeans.class, ActuatorBeans.SanitizerBeans.class})
public final class ActuatorBeans {
    @ConditionalOnClass(name = "org.springframework.boot.health.contributor.HealthIndicator")
    static final class HealthBeans {
        @Bean
        @Conditional(Switches.ReportsHealth.class)
        @ConditionalOnMissingBean(name = "musterHealthIndicator")
        HealthIndicator musterHealthIndicator(FollowedServices services, MusterServiceRegistry registrations) {
            return () -> {
                MusterHealth now = MusterHealth.of(services, registrations);
                return Health.status(now.status()).withDetails(now.details()).build();
            };
        }
    }

    @ConditionalOnClass(name = Boot3HealthIndicator.INDICATOR)
    static final class Boot3HealthBeans {
        @Bean
        @Conditional(Switches.ReportsHealth.class)
        @ConditionalOnMissingBean(name = "musterHealthIndicator")
        Boot3HealthIndicator musterHealthIndicator(
                ObjectProvider<FollowedServices> services, ObjectProvider<MusterServiceRegistry> registrations) {
            // Spring makes a factory bean early to learn its type, when the properties cannot be bound yet.
            return new Boot3HealthIndicator(() -> MusterHealth.of(services.getObject(), registrations.getObject()));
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
