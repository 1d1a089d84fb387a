package dev.muster.node.runtime.internal;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.muster.node.PeerInfo;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;

/**
 * Greets a peer on its line for requests. A dial that succeeds proves little: a proxy with nothing behind it takes the
 * connection too, as does another instance. Such a line is closed, so that the peer's name is resolved again and its other
 * addresses are tried.
 */
final class Greeter {
    private static final int MAX_ADDRESSES = 4;
    private static final Duration POLL = Duration.ofMillis(250);

    /** For how many polls a connected address may be silent while the peer has others. */
    private static final int SILENT_POLLS = 12;

    private Greeter() {}

    /** Blocks, and returns the line on which the peer was greeted. */
    static Line greet(Peer peer, PeerInfo expected) throws IOException {
        for (int tried = 1; ; tried++) {
            Line line = peer.openRequestLine();
            boolean mayMoveOn = tried < MAX_ADDRESSES && !line.isConfirmed;
            CompletableFuture<byte[]> answer = peer.sendHello(line);
            if (mayMoveOn && isSilentWithOtherAddresses(line, answer) && peer.holdsRequestLine(line)) {
                line.closeUnanswered();
                continue;
            }
            try {
                Greetings.readWelcome(answer.join(), peer, expected);
                line.isConfirmed = true;
                return line;
            } catch (Greetings.AnotherInstance | CompletionException e) {
                boolean leadsNowhere =
                        e instanceof Greetings.AnotherInstance || !line.isOpen() || Greetings.timedOut(e);
                if (line.isConfirmed || !leadsNowhere || !peer.holdsRequestLine(line)) {
                    throw e;
                }
                line.closeUnanswered();
                if (!mayMoveOn || !line.connection().hasOtherAddresses()) {
                    throw e;
                }
            }
        }
    }

    /** False once the greeting has ended, well or not. */
    private static boolean isSilentWithOtherAddresses(Line line, CompletableFuture<?> answer) throws IOException {
        for (int silent = 0; silent < SILENT_POLLS; ) {
            try {
                answer.get(POLL.toNanos(), NANOSECONDS);
                return false;
            } catch (TimeoutException waiting) {
                silent += line.connection().hasOtherAddresses() ? 1 : 0;
            } catch (ExecutionException failed) {
                return false;
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new InterruptedIOException();
            }
        }
        return true;
    }
}
