package dev.muster.integrations.spring.internal;

import java.util.HashMap;
import java.util.Map;
import org.springframework.context.ApplicationContextInitializer;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.MapPropertySource;

/**
 * Defaults for other starters' properties. Any other source of properties outranks them. This is not an
 * {@code EnvironmentPostProcessor}, because Spring Boot 3 and 4 each have their own.
 */
final class StarterDefaults implements ApplicationContextInitializer<ConfigurableApplicationContext> {
    @Override
    public void initialize(ConfigurableApplicationContext context) {
        ConfigurableEnvironment environment = context.getEnvironment();
        if (!Switches.isEnabled(environment)) {
            return;
        }
        Map<String, Object> defaults = new HashMap<>();
        // Spring would otherwise advise a better cache for the one that goes unused.
        defaults.put("spring.cloud.loadbalancer.cache.enabled", "false");
        // Spring's health check would otherwise ask the registry each time, and be as slow as an outage makes that.
        defaults.put("spring.cloud.discovery.client.health-indicator.use-services-query", "false");
        if (Switches.registers(environment)) {
            defaults.put(
                    "eureka.instance.metadata-map." + EurekaMerge.MARK,
                    "${muster.registration.service:${spring.application.name:}}");
        }
        environment.getPropertySources().addLast(new MapPropertySource("musterDefaults", defaults));
    }
}
