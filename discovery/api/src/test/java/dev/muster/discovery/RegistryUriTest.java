package dev.muster.discovery;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.discovery.internal.provider.UriOptions;
import dev.muster.discovery.spi.RegistryUri;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RegistryUriTest {
    @Test
    void aPathWithNoHostIsShownAsItCanBeRead() {
        assertThat(RegistryUri.parse("etcd:///a//")).hasToString("etcd:///a");
    }

    @Test
    void readsSeveralHostsAPathAndParameters() {
        RegistryUri uri = RegistryUri.parse("Redis+Sentinel://user:p%40ss@a,b:7,[::1]/master/?prefix=a%2Fb+c");
        assertThat(uri.scheme()).isEqualTo("redis+sentinel");
        assertThat(uri.hosts(9)).extracting(Endpoint::address).containsExactly("a:9", "b:7", "[::1]:9");
        assertThat(uri.path()).isEqualTo("/master");
        assertThat(uri.userInfo()).hasValue("user:p%40ss");
        assertThat(uri.parameters("prefix", "tls")).isEqualTo(Map.of("prefix", "a/b+c"));
        assertThat(uri).hasToString("redis+sentinel://a,b:7,[::1]/master");
    }

    @Test
    void readsHostsInEverySpelling() {
        RegistryUri uri =
                RegistryUri.parse("hub://Hub.Example.:1,my_hub,[0:0:0:0:0:0:0:1]:2,[FE80::1%25eth0],bücher.example");
        assertThat(uri.hosts(9))
                .extracting(Endpoint::address)
                .containsExactly(
                        "hub.example.:1", "my_hub:9", "[::1]:2", "[fe80::1%eth0]:9", "xn--bcher-kva.example:9");
        assertThat(RegistryUri.parse(uri.toString()).hosts(9)).isEqualTo(uri.hosts(9));
    }

    @Test
    void aFileNameOrACallersNameMayHaveAnAtSign() {
        assertThat(RegistryUri.parse("hub://a:1?token_file=/run/credentials/api@1.service/token&name=api@b&x=c%40d")
                        .parameters("token_file", "name", "x"))
                .isEqualTo(Map.of("token_file", "/run/credentials/api@1.service/token", "name", "api@b", "x", "c@d"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "12?abc=x",
                "12?abc",
                "12?abc=x&abc=y",
                "12?abc=x&name=y",
                "12?prefix=abc",
                "12?ca_file=abc",
                "12?timeout=abc",
                "12?timeout=abc&name=y",
                "12?abc=%",
                "x@abc?abc=12",
                "abc?12=x",
                "12/abc",
                "12/abc?abc=x",
                "12#abc",
                "12,abc?x=y",
                "91212?abc=x",
                "12@abc/x",
                "abc%12%"
            })
    void noPartOfARawPasswordIsShown(String password) {
        for (String rest : List.of("@host", "@host:1/0?prefix=a", "@no host")) {
            assertThatThrownBy(() -> {
                        UriOptions options = new UriOptions(
                                RegistryUri.parse("redis://user:" + password + rest), "prefix", "timeout");
                        options.duration("timeout", Duration.ZERO, Duration.ZERO);
                        options.login();
                    })
                    .isInstanceOf(MalformedException.class)
                    .hasNoCause()
                    .hasMessageNotContainingAny("abc", "12");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            localhost:1337              | looks like
            zk://user:secret@a          | no backend for the scheme "zk"
            memory://user:secret@a      | no host
            memory:?ttl=secret          | unknown parameter "ttl"
            memory:?a=secret&a=secret   | repeats
            memory:?secret              | NAME=VALUE
            memory:?a=secret%           | two hex digits
            memory://user:se/cret@a     | looks like
            memory:?secret=x@b          | unknown parameter
            memory://a,,b               | each host
            memory://a..b               | each host
            memory://[a]                | each host
            memory://::1                | each host
            memory://a:0                | from 1 to 65535
            memory://a:65536            | from 1 to 65535
            memory://user:12?secret=x@a | percent-encode
            """)
    void namesTheMistakeAndNeverTheSecret(String uri, String complaint) {
        assertThatThrownBy(() -> Registry.open(uri))
                .isInstanceOf(MalformedException.class)
                .hasMessageContaining(complaint)
                .hasMessageNotContaining("cret");
    }
}
