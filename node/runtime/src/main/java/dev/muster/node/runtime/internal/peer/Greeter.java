package dev.muster.node.runtime.internal.peer;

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
 * Greets a peer on its connection for requests. A dial that succeeds proves little: a proxy with nothing behind it takes the
 * connection too, as does another instance. Such a connection is closed, so that the peer's name is resolved again and its other
 * addresses are tried.
 */
final class Greeter {
    private static final int MAX_ADDRESSES = 4;
    private static final Duration POLL = Duration.ofMillis(250);

    /** For how many polls a connected address may be silent while the peer has others. */
    private static final int SILENT_POLLS = 12;

    private Greeter() {}

    /** Blocks, and returns the connection on which the peer was greeted. */
    static PeerConnection greet(Peer peer, PeerInfo expected) throws IOException {
        for (int tried = 1; ; tried++) {
            PeerConnection connection = peer.openRequestConnection();
            boolean mayMoveOn = tried < MAX_ADDRESSES && !connection.isConfirmed;
            CompletableFuture<byte[]> answer = peer.sendHello(connection);
            if (mayMoveOn
                    && isSilentWithOtherAddresses(connection, answer)
                    && peer.holdsRequestConnection(connection)) {
                connection.closeUnanswered();
                continue;
            }
            try {
                Greetings.readWelcome(answer.join(), peer, expected);
                connection.isConfirmed = true;
                return connection;
            } catch (Greetings.AnotherInstance | CompletionException e) {
                boolean leadsNowhere =
                        e instanceof Greetings.AnotherInstance || !connection.isOpen() || Greetings.timedOut(e);
                if (connection.isConfirmed || !leadsNowhere || !peer.holdsRequestConnection(connection)) {
                    throw e;
                }
                connection.closeUnanswered();
                if (!mayMoveOn || !connection.transport().hasOtherAddresses()) {
                    throw e;
                }
            }
        }
    }

    /** Returns false as soon as the greeting has been answered or has failed. */
    private static boolean isSilentWithOtherAddresses(PeerConnection connection, CompletableFuture<?> answer)
            throws IOException {
        for (int silent = 0; silent < SILENT_POLLS; ) {
            try {
                answer.get(POLL.toNanos(), NANOSECONDS);
                return false;
            } catch (TimeoutException waiting) {
                silent += connection.transport().hasOtherAddresses() ? 1 : 0;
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
