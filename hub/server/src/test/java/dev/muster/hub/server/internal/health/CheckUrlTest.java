package dev.muster.hub.server.internal.health;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.discovery.MalformedException;
import java.util.Base64;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CheckUrlTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        http://u:secret@127.0.0.1:81/h     | u:secret    | /h             | http://127.0.0.1:81/h
        http://u%40x:a%2Fb%C3%BC@web/h     | u@x:a/bü    | /h             | http://web/h
        http://u:p@s/w?r#d@127.0.0.1:81/h  | u:p@s/w?r#d | /h             | http://127.0.0.1:81/h
        http://u:12?abc=x@own:81/h         | u:12?abc=x  | /h             | http://own:81/h
        http://u:a/b@web/h                 | u:a/b       | /h             | http://web/h
        http://u:100% +ü$1:\\@web          | u:100% +ü$1:\\ | /           | http://web/
        http://token@web/h                 | token:      | /h             | http://web/h
        http://localhost:81/h?to=a@b.c     |             | /h?to=a@b.c    | http://localhost:81/h
        http://web/@me                     |             | /@me           | http://web/@me
        HTTPS://My_Web:443?t={a}#top       |             | /?t=%7Ba%7D    | https://my_web/
        http://[0:0:0:0:0:0:0:1]/a b/ü%20% |             | /a%20b/%C3%BC%20%25 | http://[::1]/a%20b/%C3%BC%20%25
        """)
    void theLoginAndTheQueryAreSentButNotShown(String text, String login, String target, String shown) {
        CheckUrl url = CheckUrl.parse(text, "own");
        assertThat(url.authorization()
                        .map(value -> new String(Base64.getDecoder().decode(value.replace("Basic ", "")), UTF_8))
                        .orElse(null))
                .isEqualTo(login);
        assertThat(url.target()).isEqualTo(target);
        assertThat(url).hasToString(shown);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ftp://u:secret@web/",
                "u:secret@web/h",
                "http://u:secret@/h",
                "http://u:secret@web:99999/",
                "http://u:secret/h",
                "http://u:x@secret/y@web/h"
            })
    void aUrlThatIsWrongOrAmbiguousIsRefusedAndNotQuoted(String text) {
        assertThatThrownBy(() -> CheckUrl.parse(text, "own"))
                .isInstanceOf(MalformedException.class)
                .hasMessageStartingWith("--check")
                .hasMessageNotContaining("secret")
                .hasNoCause();
    }

    @ParameterizedTest
    @CsvSource({
        "/x?y=1, /x?y=1",
        "c, /a/c",
        "../ü, /%C3%BC",
        "?page=2, /a/b?page=2",
        "http://WEB:81/x, /x",
        "//web:81/x, /x",
        "http://web:82/x,",
        "https://web:81/x,",
        "//other:81/x,",
        "mailto:someone,"
    })
    void aRedirectIsFollowedOnlyOnTheSameServer(String location, String target) {
        assertThat(CheckUrl.parse("http://u:p@web:81/a/b?t=1", "web")
                        .follow(location)
                        .map(CheckUrl::target)
                        .orElse(null))
                .isEqualTo(target);
    }
}
