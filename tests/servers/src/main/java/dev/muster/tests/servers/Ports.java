package dev.muster.tests.servers;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * Ports for servers that must come back at the same address. Each JVM takes its ports in turn from a block of its own,
 * so tests that run side by side are never given the same one.
 */
public final class Ports {
    /** Below the range that systems hand to outgoing connections, so that none takes a port while its server is down. */
    private static final int FIRST = 20_000;

    private static final int BLOCKS = 48;
    private static final int BLOCK_SIZE = 250;

    /** Listening on a block's first port claims the block, until this JVM ends. */
    private static @Nullable ServerSocket claim;

    private static int taken;

    private Ports() {}

    public static synchronized int free() {
        if (claim == null) {
            claim = claimBlock();
        }
        for (int tries = 1; tries < BLOCK_SIZE; tries++) {
            int port = claim.getLocalPort() + 1 + taken++ % (BLOCK_SIZE - 1);
            if (isFree(port)) {
                return port;
            }
        }
        throw new IllegalStateException("no free port in the block at " + claim.getLocalPort());
    }

    private static ServerSocket claimBlock() {
        int start = ThreadLocalRandom.current().nextInt(BLOCKS);
        IOException last = null;
        for (int i = 0; i < BLOCKS; i++) {
            try {
                return listen(FIRST + (start + i) % BLOCKS * BLOCK_SIZE);
            } catch (IOException claimed) {
                last = claimed;
            }
        }
        throw new IllegalStateException("other processes have claimed all " + BLOCKS + " blocks of ports", last);
    }

    public static boolean isFree(int port) {
        try (ServerSocket socket = listen(port)) {
            return true;
        } catch (IOException inUse) {
            return false;
        }
    }

    private static ServerSocket listen(int port) throws IOException {
        return new ServerSocket(port, 1, InetAddress.getLoopbackAddress());
    }
}
