package dev.muster.discovery;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.discovery.internal.text.Text;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class HostSpellingTest {
    private static final Duration TTL = Duration.ofMinutes(1);

    @ParameterizedTest
    @CsvSource(textBlock = """
            0:0:0:0:0:0:0:1,            ::1
            0000::0001,                 ::1
            2001:DB8:0:0:1:0:0:1,       2001:db8::1:0:0:1
            2001:0:0:1:0:0:0:1,         2001:0:0:1::1
            0:0:1:0:0:1:1:1,            ::1:0:0:1:1:1
            2001:db8::1:1:1:1:1,        2001:db8:0:1:1:1:1:1
            10:0:0:100:0:1:0:10,        10::100:0:1:0:10
            2001:db8:0:0:0:0:0:0,       2001:db8::
            64:ff9b::192.0.2.1,         64:ff9b::c000:201
            ::FFFF:192.0.2.1,           192.0.2.1
            ::ffff:c000:201,            192.0.2.1
            FE80:0::1%En0,              fe80::1%En0
            API.Example,                api.example
            My_Host,                    my_host
            LOCALHOST.,                 localhost
            Bücher.example,             xn--bcher-kva.example
            """)
    void everySpellingIsOneEndpoint(String spelled, String canonical) {
        assertThat(Endpoint.of(spelled, 80).host()).isEqualTo(canonical);
        try (Registry registry = Registry.open("memory:")) {
            registry.register("api", Endpoint.of(canonical, 80), TTL);
            registry.register("api", Endpoint.of(spelled, 80), TTL);
            assertThat(registry.resolve("api").endpoints()).containsExactly(Endpoint.of(canonical, 80));
        }
    }

    @Test
    void aTrailingDotIsKeptForTheResolverAndMakesNoSecondEndpoint() {
        Endpoint complete = Endpoint.parse("API.example.:80");
        assertThat(complete.address()).isEqualTo("api.example.:80");
        assertThat(complete.id()).isEqualTo(Endpoint.parse("api.example:80").id());
    }

    static Stream<String> noHosts() {
        return Stream.of(
                "a..b",
                "a..",
                ".a",
                ".",
                "-a",
                "a-",
                "a.-b",
                "a-.b",
                "a".repeat(64),
                "a.".repeat(127) + "a",
                "1.2.3",
                "1.2.3.4.",
                "010.0.0.1",
                "2130706433",
                "0x7f000001",
                "0x7f.0.0.1",
                "straße.example",
                "1::2::3",
                "::1%",
                "[::1]",
                "*.example",
                "a b");
    }

    @ParameterizedTest
    @MethodSource("noHosts")
    void whatNoResolverReadsAlikeIsRefused(String host) {
        try (Registry registry = Registry.open("memory:")) {
            assertThatThrownBy(() -> registry.register("api", Endpoint.of(host, 80), TTL))
                    .isInstanceOf(MalformedException.class)
                    .hasMessageContaining("must be a host name or an IP address");
            assertThat(registry.services()).isEmpty();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"a..b", "a-", "0x7f000001"})
    void aHostThatAnEarlierReleaseStoredIsStillRead(String host) {
        assertThat(Endpoint.fromJson("{\"id\":\"Kept:80\",\"host\":\"" + host + "\",\"port\":80}"))
                .extracting(Endpoint::id, Endpoint::host)
                .containsExactly("Kept:80", host);
    }

    @ParameterizedTest
    @ValueSource(strings = {"http://user:secret@a:80", "user:secret@a:80", "secret@a:80", "http://a:80/?token=secret"})
    void aUrlInPlaceOfAnAddressIsRefusedWithoutItsSecret(String url) {
        assertThatThrownBy(() -> Endpoint.parse(url))
                .hasMessageContaining("a:80")
                .hasMessageNotContaining("cret");
        assertThatThrownBy(() -> Endpoint.of(url, 80))
                .hasMessageContaining("a:80")
                .hasMessageNotContaining("cret");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            http://a:80/health            | http://a:80/health
            http://user:p@ss/w@a/health   | http://...@a/health
            http://a/health?token=secret  | http://a/health?...
            http://user:12?abc=x@a/health | http://...
            http://user:12#abc@a/health   | http://...
            """)
    void aUrlIsShownWithoutItsLoginOrQuery(String url, String shown) {
        assertThat(Text.withoutSecrets(url)).isEqualTo(shown);
    }
}
