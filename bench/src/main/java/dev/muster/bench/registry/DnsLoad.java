package dev.muster.bench.registry;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** SRV queries over UDP for the 1,000 services in turn, 64 at a time from one thread. */
final class DnsLoad {
    static final String WORK = "answers";

    private static final int IN_FLIGHT = 64;
    private static final int SRV = 33;
    private static final int OPT = 41;
    private static final int INTERNET = 1;
    private static final int ANSWER_BYTES = 1232;
    private static final int ENDPOINTS_EACH = HttpRegistry.ENDPOINTS / HttpRegistry.SERVICES;

    private DnsLoad() {}

    private static byte[] query(int service) {
        ByteBuffer query = ByteBuffer.allocate(64)
                .putShort((short) service)
                .putShort((short) 0)
                .putShort((short) 1)
                .putInt(0)
                .putShort((short) 1);
        for (String label : List.of("s" + service, "service", "consul", "")) {
            query.put((byte) label.length()).put(label.getBytes(US_ASCII));
        }
        query.putShort((short) SRV).putShort((short) INTERNET);
        query.put((byte) 0)
                .putShort((short) OPT)
                .putShort((short) ANSWER_BYTES)
                .putInt(0)
                .putShort((short) 0);
        return Arrays.copyOf(query.array(), query.position());
    }

    /** Throws if an answer lacks an endpoint, or is lost. */
    static Map<String, Double> run(int port, int seconds) throws IOException {
        List<byte[]> queries = IntStream.range(0, HttpRegistry.SERVICES)
                .mapToObj(DnsLoad::query)
                .toList();
        try (DatagramSocket socket = new DatagramSocket(0, InetAddress.getLoopbackAddress())) {
            socket.connect(InetAddress.getLoopbackAddress(), port);
            socket.setSoTimeout(10_000);
            DatagramPacket answer = new DatagramPacket(new byte[ANSWER_BYTES], ANSWER_BYTES);
            long start = System.nanoTime();
            int sent = 0;
            int answered = 0;
            do {
                while (sent - answered < IN_FLIGHT && System.nanoTime() - start < SECONDS.toNanos(seconds)) {
                    byte[] query = queries.get(sent++ % queries.size());
                    socket.send(new DatagramPacket(query, query.length));
                }
                socket.receive(answer);
                if (ByteBuffer.wrap(answer.getData()).getShort(6) != ENDPOINTS_EACH) {
                    throw new IOException(
                            "a wrong answer: " + HexFormat.of().formatHex(answer.getData(), 0, answer.getLength()));
                }
            } while (++answered < sent);
            return Map.of(WORK, answered * 1e9 / (System.nanoTime() - start));
        }
    }
}
