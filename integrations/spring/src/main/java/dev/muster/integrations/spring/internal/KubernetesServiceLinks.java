package dev.muster.integrations.spring.internal;

import java.util.List;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.AbstractBindHandler;
import org.springframework.boot.context.properties.bind.BindContext;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.PropertySourcesPlaceholdersResolver;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.core.env.Environment;
import org.springframework.core.env.SystemEnvironmentPropertySource;

/**
 * Ignores {@code MUSTER_REGISTRATION_PORT=tcp://IP:PORT}, which Kubernetes sets in every pod of a namespace that has a
 * Service named {@code muster-registration}. No other variable that it sets for a Service is one of the starter's properties.
 */
final class KubernetesServiceLinks extends AbstractBindHandler {
    private static final ConfigurationPropertyName PORT = ConfigurationPropertyName.of("muster.registration.port");

    private final Environment environment;

    KubernetesServiceLinks(BindHandler parent, Environment environment) {
        super(parent);
        this.environment = environment;
    }

    @Override
    public @Nullable Object onFailure(
            ConfigurationPropertyName name, Bindable<?> target, BindContext context, Exception failure)
            throws Exception {
        if (!PORT.equals(name)) {
            return super.onFailure(name, target, context, failure);
        }
        List<ConfigurationPropertySource> others = StreamSupport.stream(
                        context.getSources().spliterator(), false)
                .filter(source -> !hasLink(source))
                .toList();
        Integer port = new Binder(others, new PropertySourcesPlaceholdersResolver(environment))
                .bind(PORT, Bindable.of(Integer.class))
                .orElse(null);
        // A key that is not reported as bound would be refused as unknown.
        return port == null ? null : onSuccess(name, target, context, port);
    }

    private static boolean hasLink(ConfigurationPropertySource source) {
        ConfigurationProperty property = source.getConfigurationProperty(PORT);
        return source.getUnderlyingSource() instanceof SystemEnvironmentPropertySource
                && property != null
                && property.getValue().toString().matches("(tcp|udp|sctp)://.*");
    }
}
