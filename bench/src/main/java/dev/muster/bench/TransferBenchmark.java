package dev.muster.bench;

import dev.muster.node.DataHandle;
import dev.muster.node.PeerInfo;
import dev.muster.node.runtime.Node;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;

/** Fetches 64 MiB from one heap into a new array on another: by a rendezvous, and by a plain socket. */
public final class TransferBenchmark {
    private static final int BYTES = 64 << 20;
    private static final int FETCHES = 10;

    private TransferBenchmark() {}

    public static void main(String[] args) throws Exception {
        if (args.length == 0) {
            List<String> contenders = List.of("muster", "socket");
            Race race = Race.run(TransferBenchmark.class, 1024, contenders, List.of("fetch"));
            System.out.println("MiB a second, 64 MiB at a time, " + Race.conditions());
            contenders.forEach(name ->
                    System.out.printf("%-8s %s%n", name, Figures.spread("%,.0f", race.of(name, "fetch"))));
            System.out.println("muster over socket: " + race.ratio("muster", "socket", "fetch"));
            return;
        }
        byte[] data = new byte[BYTES];
        new Random(1).nextBytes(data);
        boolean muster = args[0].equals("muster");
        if (args.length == 1) {
            Race.serveAt(muster ? stage(data) : listen(data));
        } else {
            Callable<byte[]> fetch = muster ? pull(args[1]) : dial(args[1]);
            Race.answer(work -> () -> mebibytesPerSecond(fetch, data));
        }
    }

    private static double mebibytesPerSecond(Callable<byte[]> fetch, byte[] expected) throws Exception {
        long nanos = 0;
        for (int i = 0; i < FETCHES; i++) {
            long start = System.nanoTime();
            byte[] fetched = fetch.call();
            nanos += System.nanoTime() - start;
            if (!Arrays.equals(fetched, expected)) {
                throw new IllegalStateException("wrong bytes");
            }
        }
        return FETCHES * 64 * 1e9 / nanos;
    }

    private static String stage(byte[] data) {
        Node node = Node.builder().tcp("127.0.0.1", 0).start();
        return node.rendezvous().stage(data) + " " + node.peerInfo().toJson();
    }

    private static Callable<byte[]> pull(String server) {
        String[] parts = server.split(" ", 2);
        Node node = Node.builder().tcp("127.0.0.1", 0).start();
        node.peer(PeerInfo.fromJson(parts[1]));
        return () -> node.rendezvous().get(DataHandle.parse(parts[0]));
    }

    private static String listen(byte[] data) throws IOException {
        ServerSocket listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        Thread.ofPlatform().daemon().start(() -> {
            try (listener;
                    Socket socket = listener.accept()) {
                while (socket.getInputStream().read() >= 0) {
                    socket.getOutputStream().write(data);
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
        return String.valueOf(listener.getLocalPort());
    }

    private static Callable<byte[]> dial(String port) throws IOException {
        Socket socket = new Socket(InetAddress.getLoopbackAddress(), Integer.parseInt(port));
        return () -> {
            socket.getOutputStream().write(0);
            byte[] body = new byte[BYTES];
            socket.getInputStream().readNBytes(body, 0, BYTES);
            return body;
        };
    }
}
