package dev.muster.integrations.spring.internal;

import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotatedTypeMetadata;

/**
 * The properties that turn the starter or a part of it off. They are read as any boolean property is, so {@code off} is
 * off, and a word that is no boolean stops the start.
 */
public final class Switches {
    private Switches() {}

    static boolean isEnabled(Environment environment) {
        return isOn(environment, "muster.enabled") && isOn(environment, "spring.cloud.discovery.enabled");
    }

    static boolean registers(Environment environment) {
        return isOn(environment, "muster.registration.enabled")
                && isOn(environment, "spring.cloud.service-registry.auto-registration.enabled");
    }

    private static boolean isOn(Environment environment, String property) {
        return !Boolean.FALSE.equals(
                Binder.get(environment).bind(property, Boolean.class).orElse(true));
    }

    public static final class Enabled implements Condition {
        @Override
        public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
            return isEnabled(context.getEnvironment());
        }
    }

    static final class ReportsHealth implements Condition {
        @Override
        public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
            String own = "management.health.muster.enabled";
            Environment environment = context.getEnvironment();
            return isOn(environment, environment.containsProperty(own) ? own : "management.health.defaults.enabled");
        }
    }

    static final class Registers implements Condition {
        @Override
        public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
            return registers(context.getEnvironment());
        }
    }
}
