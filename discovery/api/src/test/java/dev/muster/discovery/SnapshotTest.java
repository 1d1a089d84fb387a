package dev.muster.discovery;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Snapshots that have been through an editor, a full disk or a later release. */
class SnapshotTest {
    private final MemoryRegistry registry = MemoryRegistry.withoutExpiry();
    private String fixture;

    @BeforeEach
    void fill() throws IOException {
        fixture = Files.readString(Path.of("src/test/resources/snapshot-v1.json"));
        registry.register("kept", Endpoint.parse("192.0.2.1:80"), Duration.ofSeconds(10));
    }

    @AfterEach
    void close() {
        registry.close();
    }

    private void assertReadsAsTheFixture(byte[] file) {
        assertThat(Snapshot.decode(file)).isEqualTo(Snapshot.decode(fixture.getBytes(UTF_8)));
    }

    private void assertRefusedWithNothingLost(byte[] file, String complaint) {
        byte[] before = registry.snapshot();
        assertThatThrownBy(() -> registry.restore(file))
                .isInstanceOf(MalformedException.class)
                .hasMessageContaining(complaint);
        assertThat(registry.snapshot()).isEqualTo(before);
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
    void encodingsLineEndsAndWhiteSpaceChangeNothing(Charset charset) {
        for (String mark : List.of("", "\uFEFF")) {
            for (String lineEnd : List.of("\r\n", "\r", " \t\n\n")) {
                assertReadsAsTheFixture((mark + fixture.replace("\n", lineEnd).replace("  ", "\t")).getBytes(charset));
            }
        }
    }

    @Test
    void unknownFieldsAreIgnoredAtEveryLevel() {
        assertReadsAsTheFixture(fixture.replaceAll("\"(format|service|host)\"", "\"later\": [{}], $0")
                .getBytes(UTF_8));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            "format": 1 | "format": 2 | "format" must be 1 for this release
            12000       | "12000"     | "leases[0].endpoint.port" must be a whole number, not the string "12000"
            10000       | 10000.0     | "leases[0].ttl_ms" must be a whole number
            "service"   | "Service"   | "leases[0].service" is missing
            "id"        | "ID"        | "leases[0].endpoint.id" is missing
            "weight"    | "Weight"    | "leases[0].endpoint.weight" is missing
            "metadata"  | "Metadata"  | "leases[0].endpoint.metadata" is missing
            "t-1"       | "t-1",      | (line 10)
            """)
    void anEditThatCouldBeMisreadIsNamed(String plain, String edited, String complaint) {
        assertRefusedWithNothingLost(fixture.replace(plain, edited).getBytes(UTF_8), complaint);
    }

    @Test
    void soAreAnotherEncodingAndAFileThatWasCutShort() {
        assertRefusedWithNothingLost(fixture.getBytes(Charset.forName("windows-1252")), "UTF-8");
        byte[] whole = fixture.strip().getBytes(UTF_8);
        for (int length = 0; length < whole.length; length++) {
            assertRefusedWithNothingLost(Arrays.copyOf(whole, length), "not a registry snapshot");
        }
    }
}
