package dev.muster.node.runtime.internal.peer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.discovery.MalformedException;
import dev.muster.node.internal.HeaderMap;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Map;
import org.junit.jupiter.api.Test;

class HeadersTest {
    private static final HexFormat HEX = HexFormat.of();
    private static final String ID = "d3e9fe5a4c41e8fd0100020000000000";
    private static final String REQUEST = "0102" + ID + "040070696e67050081a16ba176";

    @Test
    void matchesTheBytesOfTheProtocol() {
        byte[] header = Headers.request(
                Headers.Mode.UNARY,
                0xfde8414c5afee9d3L,
                0x20001,
                "ping".getBytes(UTF_8),
                HeaderMap.encode(Map.of("k", "v")));
        assertThat(HEX.formatHex(header)).isEqualTo(REQUEST);
        Headers.Request request = Headers.readRequest(header);
        assertThat(request.map()).isEqualTo(Map.of("k", "v"));
        assertThat(HEX.formatHex(Headers.response(request, true, Headers.EMPTY, ByteBuffer.wrap(Headers.EMPTY))
                        .header()))
                .isEqualTo(ID + "010000");
        assertThat(HEX.formatHex(Headers.ack(request, true, Headers.EMPTY).header()))
                .isEqualTo("02" + ID);
    }

    @Test
    void everyTruncationOfARequestIsRefused() {
        byte[] whole = HEX.parseHex(REQUEST);
        for (int length = 0; length < whole.length; length++) {
            byte[] cut = Arrays.copyOf(whole, length);
            assertThatThrownBy(() -> Headers.readRequest(cut)).isInstanceOf(MalformedException.class);
        }
    }
}
