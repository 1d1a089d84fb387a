package dev.muster.integrations.spring.internal;

import java.util.HashMap;
import java.util.Map;
import org.springframework.boot.EnvironmentPostProcessor;
import org.springframework.boot.SpringApplication;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.Environment;
import org.springframework.core.env.MapPropertySource;

/** Defaults for other starters' properties. Any other source of properties outranks them. */
final class StarterDefaults implements EnvironmentPostProcessor {
    static final String AUTO_REGISTRATION = "spring.cloud.service-registry.auto-registration.enabled";

    @Override
    public void postProcessEnvironment(ConfigurableEnvironment environment, SpringApplication application) {
        if (!isOn(environment, "muster.enabled") || !isOn(environment, "spring.cloud.discovery.enabled")) {
            return;
        }
        Map<String, Object> defaults = new HashMap<>();
        // Spring would otherwise advise a better cache for the one that goes unused.
        defaults.put("spring.cloud.loadbalancer.cache.enabled", "false");
        if (isOn(environment, "muster.registration.enabled") && isOn(environment, AUTO_REGISTRATION)) {
            defaults.put(
                    "eureka.instance.metadata-map." + EurekaMerge.MARK,
                    "${muster.registration.service:${spring.application.name:}}");
        }
        environment.getPropertySources().addLast(new MapPropertySource("musterDefaults", defaults));
    }

    private static boolean isOn(Environment environment, String property) {
        return environment.getProperty(property, Boolean.class, true);
    }
}
