package dev.muster.frontends.consul.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** These addresses are only judged. */
class ProbeTargetTest {
    private static ProbeTarget of(String node, String address, String url) {
        ServiceDefinition service = ServiceDefinition.read(
                Fields.of(JsonValue.of(Json.object(
                        "Name", "web", "Address", address, "Check", Json.object("HTTP", url, "Interval", "1m30.5s")))),
                node);
        return ProbeTarget.of(service, service.checks().getFirst().probe());
    }

    @ParameterizedTest
    @CsvSource({
        "10.0.0.1, web.example, http://WEB.example:81/a?b, http://web.example:81/a?b",
        "10.0.0.1, web.example, http://10.0.0.1:81/, http://10.0.0.1:81/",
        "10.0.0.1, '', http://localhost:81/, http://10.0.0.1:81/",
        "10.0.0.1, 127.0.0.1, https://127.0.0.1:81/, https://10.0.0.1:81/",
        "127.0.0.1, '', http://localhost:81/, http://localhost:81/"
    })
    void aCheckGoesToTheServiceOrItsNodeAndNeverToTheHubsLoopbackForAnotherMachine(
            String node, String address, String url, String checked) {
        assertThat(of(node, address, url).check().target()).isEqualTo(checked);
        assertThat(of(node, address, url).check().interval()).isEqualTo(Duration.ofMillis(90_500));
    }

    @ParameterizedTest
    @CsvSource({"web.example, http://other.example/, own address", "169.254.1.1, http://169.254.1.1/, link-local"})
    void anyOtherIsRefused(String address, String url, String cause) {
        assertThatThrownBy(() -> of("10.0.0.1", address, url))
                .isInstanceOf(MalformedException.class)
                .hasMessageContaining(cause);
    }
}
