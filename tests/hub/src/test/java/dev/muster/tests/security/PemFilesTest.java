package dev.muster.tests.security;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.security.Tls;
import dev.muster.tests.servers.Certificates;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Certificates and keys as people save and paste them. */
class PemFilesTest {
    @AutoClose
    private final Certificates authority = new Certificates();

    private final Certificates.Issued plain = authority.issue("127.0.0.1");

    private static List<Object> load(Path ca, Path cert, Path key) {
        Tls tls = Tls.fromFiles(ca, cert, key);
        String alias = tls.keys().chooseServerAlias("EC", null, null);
        return List.of(
                List.of(tls.trust().getAcceptedIssuers()),
                List.of(tls.keys().getCertificateChain(alias)),
                tls.keys().getPrivateKey(alias));
    }

    private static Path saved(Path file, UnaryOperator<String> edit, Charset charset) throws IOException {
        return Files.writeString(Path.of(file + ".saved"), edit.apply(Files.readString(file)), charset);
    }

    private void assertUnchangedBy(UnaryOperator<String> edit, Charset charset) throws IOException {
        assertThat(load(
                        saved(plain.ca(), edit, charset),
                        saved(plain.cert(), edit, charset),
                        saved(plain.key(), edit, charset)))
                .isEqualTo(load(plain.ca(), plain.cert(), plain.key()));
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
    void byteOrderMarksLineEndsAndIndentsChangeNothing(Charset charset) throws IOException {
        for (String lineEnd : List.of("\r\n", "\r", " \n\n\t", " ")) {
            assertUnchangedBy(text -> "\uFEFF" + text.replace("\n", lineEnd), charset);
        }
    }

    @Test
    void norDoRemarksOrTheMarksOfFilesThatWereJoined() throws IOException {
        assertUnchangedBy(text -> "\uFEFFsubject=Société\n\uFEFF" + text, UTF_8);
    }

    @Test
    void norDoesARemarkInAnotherEncoding() throws IOException {
        assertUnchangedBy(text -> "subject=Société\n" + text, ISO_8859_1);
    }

    @Test
    void aCertificateThatLostItsEndIsNotPassedOver() throws IOException {
        Path bundle = saved(plain.ca(), text -> text + text.substring(0, 200), UTF_8);

        assertThatThrownBy(() -> Tls.fromFiles(bundle, null, null))
                .isInstanceOf(MalformedException.class)
                .hasMessageContainingAll(bundle.toString(), "cut short");
    }
}
