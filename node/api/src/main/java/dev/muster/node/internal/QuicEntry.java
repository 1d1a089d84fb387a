package dev.muster.node.internal;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import org.msgpack.core.MessageUnpacker;

/**
 * The {@code quic} entry of an address: a MessagePack map, as is each of its endpoints.
 *
 * @param fingerprint the SHA-256 of the listener's certificate, in hex
 * @param ports other ports of the listener, any of which may be dialled in place of an endpoint's own
 */
public record QuicEntry(List<ListenAddress> endpoints, String fingerprint, List<Integer> ports) {
    private static final int FINGERPRINT_BYTES = 32;

    public byte[] encode() {
        return Packing.encode(out -> {
            out.packMapHeader(3).packString("endpoints").packArrayHeader(endpoints.size());
            for (ListenAddress endpoint : endpoints) {
                out.packMapHeader(5).packString("name").packString(endpoint.interfaceName());
                out.packString("ip")
                        .packString(endpoint.ip())
                        .packString("port")
                        .packInt(endpoint.port());
                out.packString("prefix_len")
                        .packInt(endpoint.prefixLength())
                        .packString("numa_node")
                        .packNil();
            }
            AddressCodec.writeBytes(
                    out.packString("fingerprint"), HexFormat.of().parseHex(fingerprint));
            out.packString("ports").packArrayHeader(ports.size());
            for (int port : ports) {
                out.packInt(port);
            }
        });
    }

    public static QuicEntry decode(byte[] entry) {
        return Packing.decode("a QUIC entry", entry, in -> {
            List<ListenAddress> endpoints = new ArrayList<>();
            List<Integer> ports = new ArrayList<>();
            byte[] fingerprint = {};
            for (int fields = in.unpackMapHeader(); fields > 0; fields--) {
                switch (in.unpackString()) {
                    case "endpoints" -> readAll(in, QuicEntry::readEndpoint, endpoints);
                    case "ports" -> readAll(in, QuicEntry::readPort, ports);
                    case "fingerprint" -> fingerprint = AddressCodec.readBytes(in, FINGERPRINT_BYTES);
                    default -> in.skipValue();
                }
            }
            if (fingerprint.length != FINGERPRINT_BYTES) {
                throw new IOException("it has no fingerprint of 32 bytes");
            }
            return new QuicEntry(endpoints, HexFormat.of().formatHex(fingerprint), ports);
        });
    }

    private static <T> void readAll(MessageUnpacker in, Packing.Reader<T> reader, List<T> into) throws IOException {
        for (int left = in.unpackArrayHeader(); left > 0; left--) {
            into.add(reader.read(in));
        }
    }

    private static int readPort(MessageUnpacker in) throws IOException {
        return AddressCodec.within(in.unpackInt(), 65_535);
    }

    private static ListenAddress readEndpoint(MessageUnpacker in) throws IOException {
        String ip = "";
        int port = 0;
        int prefixLength = 0;
        for (int fields = in.unpackMapHeader(); fields > 0; fields--) {
            switch (in.unpackString()) {
                case "ip" -> ip = in.unpackString();
                case "port" -> port = readPort(in);
                case "prefix_len" -> prefixLength = AddressCodec.within(in.unpackInt(), 255);
                default -> in.skipValue();
            }
        }
        return new ListenAddress("", ip, port, prefixLength, null);
    }
}
