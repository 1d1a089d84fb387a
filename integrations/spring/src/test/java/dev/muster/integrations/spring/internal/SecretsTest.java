package dev.muster.integrations.spring.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Map;
import org.assertj.core.util.Throwables;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.actuate.endpoint.SanitizableData;
import org.springframework.web.client.RestClient;

class SecretsTest {
    private static final String URI = "redis://:hunter2@127.0.0.1";

    @AutoClose
    final Apps apps = new Apps();

    @ParameterizedTest
    @Tag("long")
    @CsvSource(delimiter = '|', textBlock = """
            muster.token=hunter2 muster.registry.url=redis://:hunter2@a         | Muster has no property muster.registry.url
            muster.discovery=redis://:hunter2@a                                 | muster.discovery
            muster.registry=redis://:hunter2@a muster.discovery.max-services=0  | max-services must
            muster.registry=redis://:hunter2@a muster.registration.ttl=soon     | is not a valid Duration
            muster.registry=redis://:hunter2/x@a                                | registry URI
            """)
    void aStartThatFailsNamesTheMistakeAndNoPassword(String properties, String mistake) {
        String log = Apps.output(() -> assertThatThrownBy(() -> apps.start(List.of(), properties.split(" ")))
                .satisfies(
                        failure -> assertThat(Throwables.getStackTrace(failure)).doesNotContain("hunter2")));
        assertThat(log).contains(mistake).doesNotContain("hunter2");
    }

    @Test
    @Tag("long")
    void theActuatorShowsOtherValuesAndNoPassword() {
        var app = apps.start(
                Map.of("REDIS_URL", URI, "MUSTER_REGISTRY", "etcd://old:hunter2@127.0.0.1"),
                List.of(Apps.InMemory.class),
                "muster.registry=${REDIS_URL}",
                "muster.registration.id=in-plain-sight",
                "spring.main.web-application-type=servlet",
                "management.endpoints.web.exposure.include=env,configprops",
                "management.endpoint.env.show-values=always",
                "management.endpoint.configprops.show-values=always");
        String actuator = "http://127.0.0.1:" + app.getEnvironment().getProperty("local.server.port") + "/actuator/";
        for (String endpoint : List.of("env", "configprops/muster")) {
            assertThat(RestClient.create()
                            .get()
                            .uri(actuator + endpoint)
                            .retrieve()
                            .body(String.class))
                    .contains("in-plain-sight")
                    .doesNotContain("hunter2");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            muster.registry         | etcd://u:p@a                             | true
            MUSTER_REGISTRY         | etcd://u:p@a                             | true
            sun.java.command        | app.jar --muster.registry=etcd://u:p@a   | true
            JAVA_TOOL_OPTIONS       | -Dmuster.registry=etcd://u:p@a           | true
            SPRING_APPLICATION_JSON | {"muster": {"registry": "etcd://u:p@a"}} | true
            REDIS_URL               | redis://:hunter2@127.0.0.1/1             | true
            muster.registry         | hub://a                                  | false
            owner                   | team@example.org                         | false
            """)
    void aValueIsHiddenIfItHoldsARegistrysPassword(String key, String value, boolean hidden) {
        assertThat(new RegistrySanitizer(URI)
                        .apply(new SanitizableData(null, key, value))
                        .getValue())
                .isEqualTo(hidden ? SanitizableData.SANITIZED_VALUE : value);
    }
}
