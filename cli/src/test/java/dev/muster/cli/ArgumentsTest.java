package dev.muster.cli;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ArgumentsTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        etcd://root:hunter2@a:1            | bad <etcd://root:hunter2@a:1>   | bad <etcd://root:***>
        --ttl=redis://:12?abc=x@a          | bad <redis://:12?abc=x@a>       | bad <redis://:***>
        root:hunter2@a:1                   | bad <root:hunter2@a:1>          | bad <root:***>
        http://root:hunter2@a              | bad <http://root:hu...>         | bad <http://root:***...>
        http://root:h//unter2@a            | no file http:/root:h/unter2@a   | no file http:/root:***
        https://t0ken@a/                   | bad <https://t0ken@a/>          | bad <https://***>
        http://a/h?token=hunter2           | bad <http://a/h?token=hunter2>  | bad <http://a/h?***>
        redis://redis:6pack@redis:6379     | redis:6379 is down              | redis:6379 is down
        hub://a?token_file=/run/token      | cannot read /run/token          | cannot read /run/token
        """)
    void aMessageShowsNoSecretOfAnArgumentAndIsOtherwiseUnchanged(String argument, String message, String shown) {
        assertThat(new Arguments(new String[] {argument}).withoutSecrets(message))
                .isEqualTo(shown);
    }

    @Test
    void theRestOfAPasswordThatASpaceHasSplitIsNotShown() {
        assertThat(Arguments.unexpected("horse@a:1/health")).isEqualTo("unexpected \"***@a:1/health\"");
    }
}
