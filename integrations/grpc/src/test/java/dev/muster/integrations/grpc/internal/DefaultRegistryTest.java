package dev.muster.integrations.grpc.internal;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.Properties;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The URIs here are data: none is opened. */
class DefaultRegistryTest {
    @ParameterizedTest
    @CsvSource({
        "'',                    hub://localhost?token_file=a%20b&ca_file=ca",
        "consul://c?tls=false,  consul://c?tls=false&token_file=a%20b",
        "hub://h?token_file=t,  hub://h?token_file=t&ca_file=ca",
        "hub://h/staging,       hub://h/staging?token_file=a%20b&ca_file=ca",
        "etcd://e/prefix,       etcd://e/prefix?ca_file=ca",
        "memory:,               memory:"
    })
    void theFilesGoToTheBackendsThatTakeThem(String registry, String expected) {
        var environment = Map.of("MUSTER_REGISTRY", registry, "MUSTER_TOKEN_FILE", "a b", "MUSTER_TLS_CA", "ca");
        assertThat(DefaultRegistry.uri(new Properties(), environment)).isEqualTo(expected);
    }

    @Test
    void theVariablesThatKubernetesSetsForServicesNamedMusterChangeNothing() {
        var environment = Map.of(
                "MUSTER_PORT", "tcp://10.0.0.9:1337",
                "MUSTER_SERVICE_HOST", "10.0.0.9",
                "MUSTER_REGISTRY_PORT", "tcp://10.0.0.9:1337",
                "MUSTER_REGISTRY_SERVICE_HOST", "10.0.0.9",
                "MUSTER_TLS_PORT", "tcp://10.0.0.9:1337");
        assertThat(DefaultRegistry.uri(new Properties(), environment)).isEqualTo("hub://localhost");
    }

    @Test
    void aPropertyOutranksItsVariable() {
        Properties properties = new Properties();
        properties.setProperty("muster.registry", "hub://p");
        properties.setProperty("muster.token-file", "p");
        assertThat(DefaultRegistry.uri(properties, Map.of("MUSTER_REGISTRY", "hub://e", "MUSTER_TOKEN_FILE", "e")))
                .isEqualTo("hub://p?token_file=p");
    }
}
