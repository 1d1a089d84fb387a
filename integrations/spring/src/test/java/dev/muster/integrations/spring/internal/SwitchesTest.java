package dev.muster.integrations.spring.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.discovery.Registry;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.cloud.client.loadbalancer.reactive.LoadBalancedExchangeFilterFunction;
import org.springframework.context.ApplicationContext;

@Tag("long")
class SwitchesTest {
    @AutoClose
    final Apps apps = new Apps();

    private static List<String> parts(ApplicationContext app) {
        Stream<String> beans = Stream.of(
                        Registry.class,
                        AutoRegistration.class,
                        MusterDiscoveryClient.class,
                        MusterReactiveDiscoveryClient.class,
                        RequestTracker.class)
                .filter(type -> app.getBeanNamesForType(type).length > 0)
                .map(Class::getSimpleName);
        boolean marked = app.getEnvironment().containsProperty("eureka.instance.metadata-map.muster-service");
        return Stream.concat(beans, marked ? Stream.of("mark") : Stream.empty()).toList();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            muster.enabled=false |
            spring.cloud.discovery.enabled=false |
            muster.registration.enabled=off spring.cloud.discovery.blocking.enabled=false | Registry MusterReactiveDiscoveryClient RequestTracker
            spring.cloud.service-registry.auto-registration.enabled=false spring.cloud.discovery.reactive.enabled=false | Registry MusterDiscoveryClient RequestTracker
            muster.enabled=yes spring.cloud.loadbalancer.enabled=false | Registry AutoRegistration MusterDiscoveryClient MusterReactiveDiscoveryClient mark
            """)
    void eachSwitchTurnsOffItsOwnPart(String properties, String left) {
        assertThat(String.join(" ", parts(apps.start(List.of(), properties.split(" ")))))
                .isEqualTo(left == null ? "" : left);
    }

    @Test
    void aSwitchThatIsNoBooleanStopsTheStart() {
        assertThatThrownBy(() -> apps.start(List.of(), "muster.enabled=flase"))
                .hasStackTraceContaining("muster.enabled");
    }

    @ParameterizedTest
    @CsvSource({"false, ReactorLoadBalancerExchangeFilterFunction", "true, RetryableLoadBalancerExchangeFilterFunction"
    })
    void theRetrySwitchChoosesTheWebClientsOneFilter(boolean retry, String springs) {
        Class<?> filter = apps
                .start(List.of(), "spring.cloud.loadbalancer.retry.enabled=" + retry)
                .getBeansOfType(LoadBalancedExchangeFilterFunction.class)
                .values()
                .stream()
                .<Class<?>>map(Object::getClass)
                .filter(type -> type.getNestHost() == WebClientBeans.class)
                .reduce((one, other) -> {
                    throw new AssertionError("there are two filters");
                })
                .orElseThrow();
        assertThat(filter.getSuperclass().getSimpleName()).isEqualTo(springs);
    }
}
