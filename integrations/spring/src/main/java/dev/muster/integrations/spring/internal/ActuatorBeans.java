package dev.muster.integrations.spring.internal;

import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.actuate.endpoint.SanitizingFunction;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;

/** What the actuator shows, and what it must not. */
@Configuration(proxyBeanMethods = false)
@Import({ActuatorBeans.Healthy.class, ActuatorBeans.Discreet.class})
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

    @ConditionalOnClass(name = "org.springframework.boot.actuate.endpoint.SanitizingFunction")
    static final class Discreet {
        /** Hides a URI that has a password, even where {@code env} and {@code configprops} are told to show values. */
        @Bean
        SanitizingFunction musterRegistrySanitizer() {
            return data -> data.getKey().replace('_', '.').equalsIgnoreCase("muster.registry")
                            && String.valueOf(data.getValue()).contains("@")
                    ? data.withSanitizedValue()
                    : data;
        }
    }
}
