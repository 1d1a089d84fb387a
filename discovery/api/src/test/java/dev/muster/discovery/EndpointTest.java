package dev.muster.discovery;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class EndpointTest {
    private static final Endpoint ANY = Endpoint.parse("10.0.0.1:80");

    @ParameterizedTest
    @CsvSource({
        "10.0.0.1:12000, 10.0.0.1, 12000",
        "[::1]:80, ::1, 80",
        "[fe80::1%eth0]:1, fe80::1%eth0, 1",
        "my_host.example:65535, my_host.example, 65535"
    })
    void parsesAndPrintsAnAddress(String address, String host, int port) {
        Endpoint endpoint = Endpoint.parse(address);
        assertThat(endpoint).isEqualTo(Endpoint.of(host, port));
        assertThat(endpoint.address()).isEqualTo(address).isEqualTo(endpoint.id());
        assertThat(endpoint.weight()).isEqualTo(100);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "host",
                ":80",
                "host:",
                "host:-1",
                "host:65536",
                "::1:80",
                "[::1]",
                "[host]:80",
                "[:::]:80",
                "http://host:80",
                "a b:80",
                "10.0.0.256:80",
                "a\n:80"
            })
    void refusesWhatIsNoAddress(String text) {
        assertThatThrownBy(() -> Endpoint.parse(text))
                .isInstanceOf(MalformedException.class)
                .hasMessageNotContaining("\n");
    }

    @Test
    void hasOneJsonForm() {
        Endpoint endpoint =
                Endpoint.parse("[::1]:80").withId("a").withWeight(0).withMetadata(Map.of("z", "\"é\n", "a", ""));
        String json =
                "{\"id\":\"a\",\"host\":\"::1\",\"port\":80,\"weight\":0,\"metadata\":{\"a\":\"\",\"z\":\"\\\"é\\n\"}}";
        assertThat(endpoint.toJson()).isEqualTo(json);
        assertThat(Endpoint.fromJson(json)).isEqualTo(endpoint);
        assertThat(Endpoint.fromJson("{\"host\":\"10.0.0.1\",\"port\":80,\"later\":[1]}"))
                .isEqualTo(ANY);
        Update update = Update.of("g", 3, List.of(endpoint, ANY));
        assertThat(Update.fromJson(update.toJson())).isEqualTo(update);
        assertThat(update.endpoints()).containsExactly(ANY, endpoint);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {"port":80}                                    | "host" is missing
            {"host":"a","port":"80"}                       | "port" must be a whole number
            {"host":"a","port":80.5}                       | "port" must be a whole number
            {"host":"a","port":4294967376}                 | "port" must be from
            {"host":"a","port":80,"metadata":{"k":1}}      | "metadata.k" must be a string
            {"host":"a","port":80,"port":81}               | Duplicate
            {"host":"a","port":80} x                       | line 1
            """)
    void namesWhatIsWrongWithJson(String json, String complaint) {
        assertThatThrownBy(() -> Endpoint.fromJson(json))
                .isInstanceOf(MalformedException.class)
                .hasMessageContaining(complaint);
    }

    @Test
    void takesValuesUpToEachLimitAndNoFurther() {
        Map<String, String> full = IntStream.range(0, 64).boxed().collect(Collectors.toMap(i -> "k" + i, i -> ""));
        assertThat(ANY.withMetadata(full)
                        .withWeight(65_535)
                        .withId("é".repeat(256))
                        .metadata())
                .hasSize(64);
        assertThat(ANY.withMetadata("kk", "é".repeat(4095)).metadata()).hasSize(1);

        assertThatThrownBy(() -> ANY.withMetadata(full).withMetadata("more", ""))
                .hasMessageContaining("65 pairs");
        assertThatThrownBy(() -> ANY.withMetadata("kkk", "é".repeat(4095))).hasMessageContaining("8193 bytes");
        assertThatThrownBy(() -> ANY.withMetadata("k", "\ud800")).hasMessageContaining("surrogate");
        assertThatThrownBy(() -> ANY.withWeight(70_000)).hasMessageContaining("weight");
        for (String id : List.of("", "x".repeat(257), "tab\t")) {
            assertThatThrownBy(() -> ANY.withId(id)).hasMessageContaining("printable");
        }
    }

    @Test
    void aLeaseIsRenewedAtAThirdOfItsTtlAndHidesItsToken() {
        assertThat(Lease.renewAfter(Lease.DEFAULT_TTL)).isEqualTo(Duration.ofMillis(3333));
        assertThat(Lease.renewAfter(Duration.ofMillis(1))).isEqualTo(Duration.ofMillis(1));
        assertThat(Lease.of("s", ANY, Lease.DEFAULT_TTL, "secret").toString()).doesNotContain("secret");
    }
}
