package dev.muster.hub.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.discovery.MalformedException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DiskSettingsTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            data: d, cluster: 'a=127.0.0.1:1,b=127.0.0.1:2'                      | --name
            data: d, name: c, cluster: 'a=127.0.0.1:1,b=127.0.0.1:2'             | [a, b]
            name: a, cluster: 'a=127.0.0.1:1'                                    | --data
            data: d, name: a, cluster: 'a=127.0.0.1:1,a=127.0.0.1:2'             | repeats
            data: d, name: a, cluster: 'a=127.0.0.1:1,b=127.0.0.1:1'             | repeats
            data: d, name: a, cluster: 'a=127.0.0.1'                             | HOST:PORT
            data: d, name: a, cluster: 'a=10.0.0.1:1,b=10.0.0.2:1'               | prove who they are
            data: d, name: a, restore: r, cluster: 'a=127.0.0.1:1,b=127.0.0.1:2' | only this hub
            data: d, join: true                                                  | --cluster
            data: d, store: memory                                               | disk store
            """)
    void settingsThatDoNotAgreeAreNamed(String settings, String cause) {
        byte[] file = ("server: {" + settings + "}").getBytes(UTF_8);

        assertThatThrownBy(() -> Hub.builder(HubConfig.parse(file).withPorts(0, 0))
                        .serve()
                        .close())
                .isInstanceOf(MalformedException.class)
                .hasMessageContaining(cause);
    }
}
