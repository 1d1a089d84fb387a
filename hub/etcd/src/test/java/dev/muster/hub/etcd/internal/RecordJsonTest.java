package dev.muster.hub.etcd.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.discovery.MalformedException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Function;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a later release may store. */
class RecordJsonTest {
    @ParameterizedTest
    @ValueSource(strings = {Keys.RECORD, Keys.SERVICES})
    void anUnknownFieldIsIgnoredAndALaterFormatIsRefused(String folder) throws IOException {
        String stored = Files.readAllLines(Path.of("src/test/resources/prefix-v1.txt")).stream()
                .filter(line -> line.startsWith(folder))
                .findFirst()
                .orElseThrow()
                .split(" ", 2)[1];
        Function<byte[], Object> reader =
                folder.equals(Keys.RECORD) ? RecordJson::readRecord : RecordJson::readServices;
        String extended = stored.replaceAll("\"(instance_id|pinned|format|host)\"", "\"later\":[{}],$0");
        String later = stored.replace("\"format\":1", "\"format\":3");

        assertThat(reader.apply(extended.getBytes(UTF_8))).isEqualTo(reader.apply(stored.getBytes(UTF_8)));
        assertThatThrownBy(() -> reader.apply(later.getBytes(UTF_8)))
                .isInstanceOf(MalformedException.class)
                .hasMessageContaining("format\" must be at most");
    }
}
