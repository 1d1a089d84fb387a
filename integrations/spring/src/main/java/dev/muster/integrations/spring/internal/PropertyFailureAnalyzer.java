package dev.muster.integrations.spring.internal;

import static java.util.stream.Collectors.joining;

import dev.muster.discovery.internal.text.Text;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.BindException;
import org.springframework.boot.context.properties.bind.UnboundConfigurationPropertiesException;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.core.convert.ConversionException;

/**
 * Reports a bad {@code muster.*} property by its name and origin. Spring's own report adds the value, which under a misspelt
 * name may be a token or a URI with a password.
 */
@Order(Ordered.HIGHEST_PRECEDENCE)
final class PropertyFailureAnalyzer extends AbstractFailureAnalyzer<BindException> {
    private static final ConfigurationPropertyName PREFIX = ConfigurationPropertyName.of("muster");

    @Override
    protected @Nullable FailureAnalysis analyze(Throwable root, BindException failure) {
        if (!PREFIX.equals(failure.getName()) && !PREFIX.isAncestorOf(failure.getName())) {
            return null;
        }
        return new FailureAnalysis(describe(failure), "Correct the application's configuration.", failure);
    }

    private static String describe(BindException failure) {
        if (failure.getCause() instanceof UnboundConfigurationPropertiesException unknown) {
            return unknown.getUnboundProperties().stream()
                    .map(property -> "Muster has no property " + nameAndOrigin(property))
                    .collect(joining(System.lineSeparator()));
        }
        ConfigurationProperty property = failure.getProperty();
        String subject = property == null ? failure.getName().toString() : nameAndOrigin(property);
        return subject
                + (failure.getCause() instanceof ConversionException
                        ? " is not a valid "
                                + failure.getTarget().getType().toClass().getSimpleName()
                        : " is wrong: "
                                + Text.withoutSecrets(
                                        Text.describe(NestedExceptionUtils.getMostSpecificCause(failure))));
    }

    private static String nameAndOrigin(ConfigurationProperty property) {
        return property.getName() + (property.getOrigin() == null ? "" : " (" + property.getOrigin() + ")");
    }
}
