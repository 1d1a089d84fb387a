package dev.muster.node.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.muster.discovery.Endpoint;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.msgpack.core.MessagePacker;
import org.msgpack.core.MessageUnpacker;
import org.msgpack.value.ValueType;

/**
 * The MessagePack forms of an address. A length that exceeds the input is refused before it is allocated.
 *
 * <pre>
 * address        { transport name: [ one integer per byte, ... ], ... }
 * an IP entry    [ [ interface name, ip, port, prefix length, NUMA node or nil ], ... ]
 * </pre>
 */
public final class AddressCodec {
    private static final int LISTEN_FIELDS = 5;
    private static final Pattern TEXT_FORM = Pattern.compile("(?:(?:tcp|grpc)://)?([!-~]+)");

    private AddressCodec() {}

    public static byte[] encodeEntries(Map<String, byte[]> entries) {
        return Packing.encode(out -> {
            out.packMapHeader(entries.size());
            for (Map.Entry<String, byte[]> entry : entries.entrySet()) {
                writeBytes(out.packString(entry.getKey()), entry.getValue());
            }
        });
    }

    public static Map<String, byte[]> decodeEntries(byte[] bytes) {
        return Packing.decode("a worker address", bytes, in -> {
            Map<String, byte[]> entries = new LinkedHashMap<>();
            for (int left = in.unpackMapHeader(); left > 0; left--) {
                entries.put(in.unpackString(), readBytes(in, bytes.length));
            }
            return entries;
        });
    }

    static void writeBytes(MessagePacker out, byte[] bytes) throws IOException {
        out.packArrayHeader(bytes.length);
        for (byte b : bytes) {
            out.packInt(Byte.toUnsignedInt(b));
        }
    }

    static byte[] readBytes(MessageUnpacker in, int maxLength) throws IOException {
        if (in.getNextFormat().getValueType() == ValueType.BINARY) {
            return in.readPayload(within(in.unpackBinaryHeader(), maxLength));
        }
        byte[] entry = new byte[within(in.unpackArrayHeader(), maxLength)];
        for (int i = 0; i < entry.length; i++) {
            entry[i] = (byte) within(in.unpackInt(), 255);
        }
        return entry;
    }

    public static byte[] encodeListenAddresses(List<ListenAddress> addresses) {
        return Packing.encode(out -> {
            out.packArrayHeader(addresses.size());
            for (ListenAddress address : addresses) {
                out.packArrayHeader(LISTEN_FIELDS)
                        .packString(address.interfaceName())
                        .packString(address.ip());
                out.packInt(address.port()).packInt(address.prefixLength());
                if (address.numaNode() == null) {
                    out.packNil();
                } else {
                    out.packInt(address.numaNode());
                }
            }
        });
    }

    /** Also reads the text forms {@code tcp://host:port}, {@code grpc://host:port} and {@code host:port}. */
    public static List<ListenAddress> decodeListenAddresses(byte[] entry) {
        Matcher text = TEXT_FORM.matcher(new String(entry, UTF_8));
        if (text.matches()) {
            Endpoint parsed = Endpoint.parse(requireNonNull(text.group(1)));
            return List.of(ListenAddress.of(parsed.host(), parsed.port()));
        }
        return Packing.decode("a list of listen addresses", entry, in -> {
            List<ListenAddress> addresses = new ArrayList<>();
            for (int left = in.unpackArrayHeader(); left > 0; left--) {
                if (in.unpackArrayHeader() != LISTEN_FIELDS) {
                    throw new IOException("an address has five fields");
                }
                addresses.add(new ListenAddress(
                        in.unpackString(),
                        in.unpackString(),
                        within(in.unpackInt(), 65_535),
                        within(in.unpackInt(), 255),
                        in.tryUnpackNil() ? null : in.unpackInt()));
            }
            return addresses;
        });
    }

    static int within(int value, int max) throws IOException {
        if (value < 0 || value > max) {
            throw new IOException(value + " is out of range");
        }
        return value;
    }
}
