package dev.muster.hub.etcd;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.discovery.MalformedException;
import dev.muster.hub.server.Hub;
import dev.muster.hub.server.HubConfig;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StoreUriTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            etcd://u:hunter2@127.0.0.1:1/p?lock=1         | unknown parameter "lock"
            etcd://127.0.0.1:1?lock_ttl=9s&custody_ttl=3s | custody_ttl
            """)
    void aUriThatCannotWorkIsRefusedByName(String uri, String complaint) {
        HubConfig config = HubConfig.defaults().withPorts(0, 0).with("store", uri);
        assertThatThrownBy(() -> Hub.builder(config).serve().close())
                .isInstanceOf(MalformedException.class)
                .hasMessageContaining(complaint)
                .hasMessageNotContaining("hunter2");
    }
}
