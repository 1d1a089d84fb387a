package dev.muster.node.ucx;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.node.Operation;
import dev.muster.node.runtime.Node;
import dev.muster.node.runtime.ShutdownPolicy;
import dev.muster.node.ucx.internal.UcxEndpoint;
import dev.muster.tests.servers.Child;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.AfterEach;

/** A node in this process, and the peers that a test starts in others. */
abstract class UcxFixture {
    static final Operation<byte[], byte[]> ECHO = Operation.bytes("echo");
    static final Duration PATIENCE = Duration.ofMinutes(1);
    static final int LARGE = 20_000_000;

    final Ucx ucx;
    final UcxEndpoint transport;
    final Node node;
    final List<Child> children = new ArrayList<>();

    UcxFixture(Ucx ucx) {
        this.ucx = ucx;
        this.transport = (UcxEndpoint) ucx.builder().build();
        this.node = Node.builder().transport(transport).start();
    }

    static byte[] pattern(int length) {
        byte[] bytes = new byte[length];
        for (int at = 0; at < length; at++) {
            bytes[at] = (byte) (at % 251);
        }
        return bytes;
    }

    static void assertPattern(byte[] bytes, int length) {
        assertThat(Arrays.mismatch(bytes, pattern(length))).isNegative();
    }

    /** UCX logs to standard output, so a peer's own lines begin with a word. */
    static String next(Child peer, String word) throws InterruptedException {
        String line = peer.awaitLine(word + " ");
        return line.substring(line.indexOf(word + " ") + word.length() + 1);
    }

    static String ask(Child peer, String command) throws InterruptedException {
        peer.send(command);
        return next(peer, "answer");
    }

    @AfterEach
    final void stopAll() throws InterruptedException {
        children.forEach(Child::close);
        assertThat(node.shutdown(ShutdownPolicy.timeout(Duration.ZERO)).unreleasedBytes())
                .isZero();
        assertThat(transport.registrations()).isZero();
    }
}
