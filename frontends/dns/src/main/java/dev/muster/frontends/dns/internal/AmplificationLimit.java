package dev.muster.frontends.dns.internal;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.muster.discovery.MonotonicClock;
import java.net.InetAddress;
import java.util.Arrays;

/**
 * Bounds how many more bytes a network is sent over UDP than came from it, since a source address can be forged. Beyond that, a
 * real client is told to use TCP. Thread-safe.
 */
final class AmplificationLimit {
    /** Networks share these by a hash, so the table cannot grow. */
    private static final int SLOTS = 4096;

    private final MonotonicClock clock;
    private final long bytesPerSecond;
    private final long[] spent = new long[SLOTS];
    private long secondBeganNanos;

    AmplificationLimit(long bytesPerSecond, MonotonicClock clock) {
        this.bytesPerSecond = bytesPerSecond;
        this.clock = clock;
        this.secondBeganNanos = clock.nanos();
    }

    /** Nobody else can forge a loopback address. */
    boolean allows(InetAddress source, int excessBytes) {
        return excessBytes <= 0 || source.isLoopbackAddress() || spend(slotOf(source), excessBytes);
    }

    /** A network is a /24, or in IPv6 a /56. */
    private static int slotOf(InetAddress source) {
        byte[] address = source.getAddress();
        return Math.floorMod(Arrays.hashCode(Arrays.copyOf(address, address.length == 4 ? 3 : 7)), SLOTS);
    }

    private synchronized boolean spend(int slot, int bytes) {
        if (clock.nanos() - secondBeganNanos >= SECONDS.toNanos(1)) {
            secondBeganNanos = clock.nanos();
            Arrays.fill(spent, 0);
        }
        if (spent[slot] + bytes > bytesPerSecond) {
            return false;
        }
        spent[slot] += bytes;
        return true;
    }
}
