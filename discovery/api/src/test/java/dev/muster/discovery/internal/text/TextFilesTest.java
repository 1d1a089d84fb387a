package dev.muster.discovery.internal.text;

import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.provider.UriOptions;
import dev.muster.discovery.internal.security.SecretFiles;
import dev.muster.discovery.internal.security.Tls;
import dev.muster.discovery.spi.RegistryUri;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Token and password files as people save them. */
class TextFilesTest {
    @TempDir
    Path folder;

    private String secret(String text, Charset charset) throws IOException {
        return SecretFiles.open(Files.write(folder.resolve("secret"), text.getBytes(charset)))
                .get();
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32BE"})
    void aByteOrderMarkAndTheWhiteSpaceAroundASecretAreDropped(Charset charset) throws IOException {
        for (String space : List.of("", "\n", "\r\n", "\r", " \t\n\n")) {
            assertThat(secret("\uFEFF" + space + "Hünter 2" + space, charset)).isEqualTo("Hünter 2");
        }
    }

    @Test
    void aNameThatNoFileCanHaveIsMalformed() {
        UriOptions options = new UriOptions(RegistryUri.parse("hub://h?token_file=a%00"), "token_file");

        assertThatThrownBy(() -> options.file("token_file"))
                .isInstanceOf(MalformedException.class)
                .hasMessageContaining("is no path");
    }

    @Test
    void quotesAndHashesArePartOfASecret() throws IOException {
        assertThat(secret("\"hunter\" #2\n", UTF_8)).isEqualTo("\"hunter\" #2");
    }

    @ParameterizedTest
    @CsvSource({
        "hünter2,          windows-1252,  save it as UTF-8",
        "þhunter,          windows-1252,  save it as UTF-8",
        "hunter2,          UTF-16LE,      save it as UTF-8",
        "'hunter2\nold',   UTF-8,         more than one line",
        "'# Ours\rhunter2', UTF-8,        more than one line",
        "' \n',            UTF-8,         is empty"
    })
    void whatWouldBeSentAsAWrongSecretIsRefusedAndNotShown(String text, Charset charset, String complaint) {
        assertThatThrownBy(() -> secret(text, charset))
                .isInstanceOf(MalformedException.class)
                .hasMessageContainingAll(folder.resolve("secret").toString(), complaint)
                .hasMessageNotContaining("nter");
    }

    @ParameterizedTest
    @ValueSource(strings = {"61c3", "c080", "eda080", "efbbbf61ff", "fffe610062", "fffe00d86100", "feffdc000061", "ff"})
    void bytesThatAreCutShortOrInvalidAreNeverReplaced(String hex) {
        assertThatThrownBy(() -> TextFiles.decode(HexFormat.of().parseHex(hex)))
                .isInstanceOf(MalformedException.class)
                .hasMessageContaining("save it as UTF-8");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "a", "ab", "é", "😀", "a\uFFFDb", "a\uFEFFb"})
    void validTextOfAnyLengthIsUnchanged(String text) {
        assertThat(TextFiles.decode(text.getBytes(UTF_8))).isEqualTo(text);
        assertThat(TextFiles.decode(("\uFEFF" + text).getBytes(UTF_8))).isEqualTo(text);
        assertThat(TextFiles.decode(("\uFEFF" + text).getBytes(UTF_16LE))).isEqualTo(text);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"-----BEGIN PRIVATE KEY-----\nsecret\n-----END PRIVATE KEY-----", "secret0123456789abcdef=="})
    void aSecretInPlaceOfItsFilesNameIsNotShown(String pasted) {
        Path file = TextFiles.path(pasted);
        for (ThrowingCallable open :
                List.<ThrowingCallable>of(() -> SecretFiles.open(file), () -> Tls.fromFiles(file, null, null))) {
            assertThatThrownBy(open)
                    .hasMessageContaining("the name of a file")
                    .hasMessageNotContaining("secret")
                    .hasNoCause();
        }
    }
}
