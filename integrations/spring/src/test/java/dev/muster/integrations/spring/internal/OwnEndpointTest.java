package dev.muster.integrations.spring.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Registry;
import java.net.InetAddress;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.beans.factory.support.StaticListableBeanFactory;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.cloud.commons.util.InetUtils;
import org.springframework.cloud.commons.util.InetUtilsProperties;
import org.springframework.context.ApplicationContext;
import org.springframework.core.env.Environment;

/** The addresses outside loopback here are data: none is dialled. */
class OwnEndpointTest {
    @AutoClose
    final Apps apps = new Apps();

    /** The variables that Kubernetes gives a pod for the Services of its namespace. */
    private static Map<String, Object> serviceLinks() {
        Map<String, Object> variables = new HashMap<>();
        for (String suffix :
                List.of("", "_registry", "_public", "_registration", "_discovery", "_tls", "_advertise", "_enabled")) {
            String name = "MUSTER" + suffix.toUpperCase(Locale.ROOT);
            variables.put(name + "_SERVICE_HOST", "10.0.0.9");
            variables.put(name + "_SERVICE_PORT", "1337");
            variables.put(name + "_SERVICE_PORT_HTTP", "1337");
            variables.put(name + "_PORT", "tcp://10.0.0.9:1337");
            variables.put(name + "_PORT_1337_TCP", "tcp://10.0.0.9:1337");
            variables.put(name + "_PORT_1337_TCP_PROTO", "tcp");
            variables.put(name + "_PORT_1337_TCP_PORT", "1337");
            variables.put(name + "_PORT_1337_TCP_ADDR", "10.0.0.9");
        }
        return variables;
    }

    private static Endpoint registered(ApplicationContext app) {
        Registry registry = app.getBean(Registry.class);
        return await().atMost(Duration.ofSeconds(30))
                .until(() -> registry.resolve("greeter").endpoints(), list -> list.size() == 1)
                .getFirst();
    }

    @Test
    @Tag("long")
    void besideServicesNamedMusterItRegistersItsOwnNameAndPort() {
        var app = apps.start(
                serviceLinks(),
                List.of(),
                "spring.application.name=greeter",
                "spring.main.web-application-type=servlet");
        assertThat(registered(app))
                .isEqualTo(Endpoint.of("127.0.0.1", app.getEnvironment().getProperty("local.server.port", int.class)));
    }

    @Test
    @Tag("long")
    void aPortInAFileOutranksTheVariableOfAService() {
        var app = apps.start(serviceLinks(), List.of(), "spring.config.import=classpath:mapped-port.properties");
        assertThat(registered(app).port()).isEqualTo(8443);
    }

    @Test
    @Tag("long")
    void aPortVariableOfTheUsersOwnIsTakenOrRefused() {
        Map<String, Object> variables = serviceLinks();
        variables.put("MUSTER_REGISTRATION_PORT", "9443");
        assertThat(registered(apps.start(variables, List.of(), "spring.application.name=greeter"))
                        .port())
                .isEqualTo(9443);
        assertThatThrownBy(() -> apps.start(Map.of("MUSTER_REGISTRATION_PORT", "94x3"), List.of()))
                .hasStackTraceContaining("muster.registration.port");
    }

    @Test
    void theVariablesOfServicesLeaveTheDefaults() {
        Map<String, Object> variables = serviceLinks();
        Environment environment = Apps.environment(variables);
        assertThat(Binder.get(environment)
                        .bindOrCreate(
                                "muster",
                                Bindable.of(MusterProperties.class),
                                new KubernetesServiceLinks(BindHandler.DEFAULT, environment)))
                .isEqualTo(Binder.get(Apps.environment(Map.of())).bindOrCreate("muster", MusterProperties.class));
    }

    @ParameterizedTest
    @CsvSource({
        "SERVER_ADDRESS,   0.0.0.0,           10.0.0.7",
        "SERVER_ADDRESS,   0,                 10.0.0.7",
        "SERVER_ADDRESS,   ::,                10.0.0.7",
        "SERVER_ADDRESS,   [::],              10.0.0.7",
        "SERVER_ADDRESS,   0:0:0:0:0:0:0:0,   10.0.0.7",
        "SERVER_ADDRESS,   [::1],             ::1",
        "SERVER_ADDRESS,   0:0:0:0:0:0:0:1,   ::1",
        "SERVER_ADDRESS,   127.1,             127.0.0.1",
        "SERVER_ADDRESS,   ::ffff:127.0.0.1,  127.0.0.1",
        "SERVER_ADDRESS,   LocalHost,         localhost",
        "MUSTER_ADVERTISE, Web_1.Example.,    web_1.example.",
        "MUSTER_ADVERTISE, 2001:DB8:0:0::1,   2001:db8::1"
    })
    void eachSpellingOfItsHostIsRegisteredInCanonicalForm(String variable, String value, String host) throws Exception {
        Environment environment = Apps.environment(Map.of(variable, value, "MUSTER_REGISTRATION_PORT", "80"));
        InetAddress detected = InetAddress.getByAddress(new byte[] {10, 0, 0, 7});
        InetUtils network = apps.keep(new InetUtils(new InetUtilsProperties()) {
            @Override
            public InetAddress findFirstNonLoopbackAddress() {
                return detected;
            }
        });
        OwnEndpoint own = new OwnEndpoint(
                Binder.get(environment).bindOrCreate("muster", MusterProperties.class),
                environment,
                new StaticListableBeanFactory(Map.of("network", network)).getBeanProvider(InetUtils.class));
        assertThat(own.endpoint().orElseThrow().host()).isEqualTo(host);
    }
}
