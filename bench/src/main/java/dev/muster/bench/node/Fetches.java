package dev.muster.bench.node;

import dev.muster.node.DataHandle;
import dev.muster.node.PeerInfo;
import dev.muster.node.runtime.Node;
import java.util.Arrays;
import java.util.concurrent.Callable;

/** Fetches 64 MiB from one heap into a new array on another. As a program, it is either side of a rendezvous. */
public final class Fetches {
    static final String WORK = "fetch";
    static final int BYTES = 64 << 20;

    private static final int FETCHES = 10;

    private Fetches() {}

    public static void main(String[] args) throws Exception {
        Node node = Node.builder().tcp("127.0.0.1", 0).start();
        if (args.length == 0) {
            Pairs.serveAt(node.rendezvous().stage(Side.payload(BYTES)) + " "
                    + node.peerInfo().toJson());
        } else {
            String[] server = args[0].split(" ", 2);
            node.peer(PeerInfo.fromJson(server[1]));
            Pairs.answer(work -> mebibytesPerSecond(() -> node.rendezvous().get(DataHandle.parse(server[0]))));
        }
    }

    static double mebibytesPerSecond(Callable<byte[]> fetch) throws Exception {
        byte[] expected = Side.payload(BYTES);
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
}
