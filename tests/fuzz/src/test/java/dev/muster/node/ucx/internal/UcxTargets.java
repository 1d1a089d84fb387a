package dev.muster.node.ucx.internal;

import dev.muster.tests.fuzz.Target;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;

/** What a peer says of its address and keys. None of it reaches UCX here. */
public final class UcxTargets {
    private static final String SPEED = "0000803f0000803f0000803f00000000";

    /** Version 1: a TCP device and an adapter, each with one lane. */
    private static final String ADDRESS = "20" + "0102030405060708"
            + ("0006" + "01027f000001" + "cf19" + SPEED + "82c350")
            + ("0283" + "010203" + "278a" + SPEED + "8100");

    /** Version 2, with the TCP device alone. */
    private static final String COMPACT =
            "6102" + "0102030405060708" + "0086" + "01027f000001" + "cf19" + "0000000000000000" + "82c350";

    private static final UcxEntry OWN = entry(ADDRESS);

    private UcxTargets() {}

    public static List<Target<?>> all() {
        return List.of(
                Target.ofBytes("node/ucx-entry", UcxTargets::readEntry)
                        .writtenBy(UcxEntry::encode)
                        .comparedBy(entry -> new Object[] {
                            entry.maxFrameBytes(), entry.incarnation(), entry.address(), entry.isMuster()
                        })
                        .from(OWN)
                        .from(entry(COMPACT)),
                Target.ofBytes("node/ucx-key", key -> RemoteKey.sanitize(key, domain -> domain % 2 == 0))
                        .writtenBy(safe -> safe)
                        .comparedBy(UcxTargets::lessPadding)
                        .fromBytes(
                                HexFormat.of().parseHex("0c00000000000000" + "00" + "081122334455667788" + "02aabb")));
    }

    private static UcxEntry entry(String address) {
        return UcxEntry.own(7, ByteBuffer.wrap(HexFormat.of().parseHex(address)));
    }

    private static UcxEntry readEntry(byte[] bytes) {
        UcxEntry entry = UcxEntry.decode(bytes);
        entry.lanes().checkUsableFrom(OWN.lanes());
        OWN.lanes().allowsReadsWith(entry.lanes(), false);
        return entry;
    }

    private static byte[] lessPadding(byte[] key) {
        int end = key.length;
        while (key[end - 1] == (byte) 0xff) {
            end--;
        }
        return Arrays.copyOf(key, end);
    }
}
