package dev.muster.discovery.consul.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ConsulMetaTest {
    private static final Endpoint BARE = Endpoint.parse("192.0.2.1:80");

    @Test
    void theFirstFormatOfMetadataInSeveralPartsOpensWholeAndALaterKeyOfOursIsIgnored() throws IOException {
        Map<String, String> stored = Json.parse(Files.readString(Path.of("src/test/resources/consul-meta-v1.json")))
                .map(JsonValue::string);
        Endpoint endpoint = BARE.withMetadata(Map.of("a.b", "é".repeat(200), "muster_own", "1", "zone", "a"));

        assertThat(ConsulMeta.of(endpoint)).isEqualTo(stored);
        stored.put("muster_later", "x");
        assertThat(ConsulMeta.applyTo(BARE, stored)).isEqualTo(endpoint);
    }
}
