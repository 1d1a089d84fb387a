package dev.muster.node.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.node.runtime.Node;
import dev.muster.node.runtime.UdsTransport;
import dev.muster.node.spi.Transport;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class UdsTransportTest extends TransportContract {
    private final AtomicInteger sockets = new AtomicInteger();

    @TempDir
    Path folder;

    @Override
    protected Transport create(Duration grace) {
        return UdsTransport.builder(folder.resolve("s" + sockets.incrementAndGet()))
                .teardownGrace(grace)
                .build();
    }

    @Test
    void replacesOnlyASocketThatNobodyListensOnAndRemovesItsOwn() throws IOException {
        Path file = Files.writeString(folder.resolve("file"), "kept");
        assertThatThrownBy(Node.builder().uds(file)::start).hasMessageContaining("in use");
        assertThat(file).hasContent("kept");

        Path socket = folder.resolve("socket");
        ServerSocketChannel.open(StandardProtocolFamily.UNIX)
                .bind(UnixDomainSocketAddress.of(socket))
                .close();
        try (Node node = Node.builder().uds(socket).start()) {
            assertThatThrownBy(Node.builder().uds(socket)::start).hasMessageContaining("in use");
            assertThat(socket).exists();
        }
        assertThat(socket).doesNotExist();
    }
}
