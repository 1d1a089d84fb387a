package dev.muster.node.runtime.internal.transport;

import dev.muster.discovery.internal.text.Text;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.SocketAddress;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;
import java.util.stream.Collectors;

/**
 * Tries a peer's addresses in turn, and remembers those that failed, so that later dials try them last. An address that is
 * slow gets little time while others remain, and a second, longer try once they have failed. Thread-safe.
 */
public final class Dialler {
    private static final Duration SHORT_TRY = Duration.ofSeconds(2);
    private static final Duration LAST_TRY = Duration.ofSeconds(10);
    private static final int MAX_REMEMBERED = 4096;

    /** Each with the number of its last failure, the oldest first. */
    private final SequencedMap<SocketAddress, Long> failed = new LinkedHashMap<>();

    private long failures;

    /** Connects to one address, with any handshake. */
    public interface Attempt<A, T> {
        /** Throws {@link SocketTimeoutException} if the time runs out. */
        T connect(A address, Duration timeout) throws IOException;
    }

    /** Blocks. If no address answers, the exception gives each with its cause. */
    public <A extends SocketAddress, T> T dial(List<A> addresses, Attempt<A, T> attempt) throws IOException {
        Deque<A> untried = new ArrayDeque<>(inOrder(addresses));
        Deque<A> slow = new ArrayDeque<>();
        List<IOException> causes = new ArrayList<>();
        while (!untried.isEmpty() || !slow.isEmpty()) {
            boolean isLastTry = untried.isEmpty() || (untried.size() == 1 && slow.isEmpty());
            A address = untried.isEmpty() ? slow.remove() : untried.remove();
            forgetFailure(address);
            try {
                return attempt.connect(address, isLastTry ? LAST_TRY : SHORT_TRY);
            } catch (IOException e) {
                if (Thread.currentThread().isInterrupted()) {
                    throw new InterruptedIOException("interrupted while connecting");
                }
                if (addresses.size() > 1) {
                    avoid(address);
                }
                if (e instanceof SocketTimeoutException && !isLastTry) {
                    slow.add(address);
                } else {
                    causes.add(IpListener.cannotConnect(address, e));
                }
            }
        }
        throw causes.size() == 1
                ? causes.getFirst()
                : new IOException(
                        causes.stream().map(Text::describe).collect(Collectors.joining("; ")), causes.getFirst());
    }

    private synchronized <A extends SocketAddress> List<A> inOrder(List<A> addresses) {
        return addresses.stream()
                .sorted(Comparator.comparingLong(address -> failed.getOrDefault(address, 0L)))
                .toList();
    }

    synchronized void avoid(SocketAddress address) {
        failed.putLast(address, ++failures);
        if (failed.size() > MAX_REMEMBERED) {
            failed.pollFirstEntry();
        }
    }

    private synchronized void forgetFailure(SocketAddress address) {
        failed.remove(address);
    }
}
