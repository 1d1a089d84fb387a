package dev.muster.node.ucx.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.discovery.MalformedException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a peer says of its address and keys, none of which reaches UCX here. */
class FormatsTest {
    private static final String SPEED = "0000803f0000803f0000803f00000000";

    // A device each: its domain and address, then one lane with its name's CRC, attributes and address.
    private static final String TCP = "0006" + "01027f000001" + "cf19" + SPEED + "82" + "c350";
    private static final String CMA = "0108" + "1111111111111111" + "478b" + SPEED + "84" + "01000000";
    private static final String RC = "0203" + "010203" + "278a" + SPEED + "81" + "00";

    private static byte[] hex(String digits) {
        return HexFormat.of().parseHex(digits);
    }

    private static byte[] address(String devices) {
        return hex("20" + "0102030405060708"
                + devices.replace("tcp", TCP)
                        .replace("far", CMA.replace("1111", "2222"))
                        .replace("cma", CMA)
                        .replace("rc", RC)
                        .replace(" ", "")
                + "8680");
    }

    @Test
    void anEntryIsReadBackAndOnlyMustersBearsItsMark() {
        UcxEntry read = UcxEntry.decode(
                UcxEntry.own(-2, ByteBuffer.wrap(address("tcp"))).encode());
        assertThat(read.incarnation()).isEqualTo(-2);
        assertThat(read.isMuster()).isTrue();
        assertThat(read.lanes().canForbidEmulation()).isTrue();

        UcxEntry rust = UcxEntry.decode(
                hex("9502cd5645ce0010000007c428" + HexFormat.of().formatHex(address("tcp"))));
        assertThat(rust.isMuster()).isFalse();
        assertThat(rust.maxFrameBytes()).isEqualTo(1 << 20);
    }

    @ParameterizedTest
    @CsvSource({
        "9501cd56450107c40120, version 2",
        "9502cd56460107c40120, version 2",
        "9502cd56450107c67fffffff, over 16384 bytes",
        "9502cd56450107c4012f, unknown version",
        "9502cd56450107c40a200102030405060708ff, no lane",
        "c0, not a ucx entry"
    })
    void aWrongEntrySaysWhatIsWrong(String entry, String fault) {
        assertThatThrownBy(() -> UcxEntry.decode(hex(entry)))
                .isInstanceOf(MalformedException.class)
                .hasMessageContaining(fault);
    }

    @Test
    void anAddressThatIsCutShortAnywhereIsRefused() {
        byte[] whole = address("tcp cma rc");
        for (int length = 0; length < whole.length; length++) {
            byte[] cut = Arrays.copyOf(whole, length);
            assertThatThrownBy(() -> new UcpAddress(cut)).isInstanceOf(MalformedException.class);
        }
    }

    @Test
    void damageAnywhereInAnEntryIsRefusedAsMalformedOrReadsWhole() {
        UcxEntry sound = UcxEntry.own(7, ByteBuffer.wrap(address("tcp cma rc")));
        Random random = new Random(1);
        int refused = 0;
        for (int round = 0; round < 5000; round++) {
            byte[] entry = sound.encode();
            entry[random.nextInt(entry.length)] = (byte) random.nextInt();
            try {
                UcxEntry.decode(entry).lanes().checkUsableFrom(sound.lanes());
            } catch (MalformedException e) {
                refused++;
            }
        }
        assertThat(refused).isBetween(1, 4999);
    }

    @ParameterizedTest
    @CsvSource({
        "tcp, tcp, false, false",
        "tcp cma, tcp cma, true, false",
        "tcp cma, tcp far, false, false",
        "tcp rc, tcp rc, true, false",
        "rc, tcp rc, true, true",
        "tcp rc, tcp cma, false, false"
    })
    void readsNeedADirectLaneAndNoWayToEmulateThem(String own, String peer, boolean byMuster, boolean byRust) {
        UcpAddress ours = new UcpAddress(address(own));
        assertThat(ours.allowsReadsWith(new UcpAddress(address(peer)), true)).isEqualTo(byMuster);
        assertThat(ours.allowsReadsWith(new UcpAddress(address(peer)), false)).isEqualTo(byRust);
    }

    @Test
    void aKeyKeepsOnlyItsAdaptersPartAndMustBeWhole() {
        UcpAddress owner = new UcpAddress(address("tcp cma rc"));
        byte[] key = hex("0c00000000000000" + "00" + "08" + "1122334455667788" + "02" + "aabb");
        assertThat(RemoteKey.sanitize(key, owner::isAdapterDomain))
                .startsWith(hex("0400000000000000" + "00" + "08" + "1122334455667788" + "ffffffff"));
        for (int length = 0; length < key.length; length++) {
            byte[] cut = Arrays.copyOf(key, length);
            assertThatThrownBy(() -> RemoteKey.sanitize(cut, domain -> true)).hasMessageContaining("ends early");
        }
        assertThatThrownBy(() -> RemoteKey.sanitize(hex("00000000000000000a"), domain -> true))
                .hasMessageContaining("host memory");
    }
}
