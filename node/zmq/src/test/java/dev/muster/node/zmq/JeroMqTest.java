package dev.muster.node.zmq;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.node.spi.Frame;
import dev.muster.node.spi.Transport;
import java.io.IOException;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.zeromq.SocketType;
import org.zeromq.ZContext;
import org.zeromq.ZMQ;

/** Against another implementation of ZeroMQ. */
@Timeout(60)
class JeroMqTest {
    private final ZContext context = new ZContext();
    private final BlockingQueue<Frame> received = new LinkedBlockingQueue<>();
    private final Transport transport =
            ZmqTransport.builder().bind("127.0.0.1", 0).build();
    private String address;

    @BeforeEach
    void listen() throws IOException {
        address = new String(
                transport.start((frame, source) -> {
                    received.add(frame);
                    source.refuse(new Frame(Frame.Type.SHUTTING_DOWN, frame.header(), new byte[0]));
                }),
                UTF_8);
    }

    @AfterEach
    void close() throws InterruptedException {
        context.close();
        transport.shutdown();
    }

    private static void send(ZMQ.Socket socket, byte[]... parts) {
        for (int i = 0; i < parts.length; i++) {
            assertThat(socket.send(parts[i], i + 1 < parts.length ? ZMQ.SNDMORE : 0))
                    .isTrue();
        }
    }

    @Test
    void aDealersFramesArriveAndItsOtherMessagesArePassedOver() throws InterruptedException {
        ZMQ.Socket dealer = context.createSocket(SocketType.DEALER);
        // JeroMQ now and then forgets a socket that has just connected, until its handshake times out.
        dealer.setHandshakeIvl(500);
        dealer.connect(address);
        byte[] type = {(byte) Frame.Type.MESSAGE.code()};
        send(dealer, new byte[8]);
        send(dealer, type, new byte[1], new byte[1], new byte[1], new byte[1]);
        send(dealer, new byte[] {99}, new byte[1], new byte[1]);
        for (int size : new int[] {0, 255, 256, 100_000}) {
            send(dealer, type, new byte[] {7}, new byte[size]);
            assertThat(received.take().payload()).hasSize(size);
            assertThat(dealer.recv()).containsExactly(Frame.Type.SHUTTING_DOWN.code());
            assertThat(dealer.recv()).containsExactly(7);
            assertThat(dealer.recv()).isEmpty();
        }
    }

    @Test
    void aPeerThatReadsNoRefusalsAsRustDoesIsStillRead() throws InterruptedException {
        ZMQ.Socket dealer = context.createSocket(SocketType.DEALER);
        dealer.setHandshakeIvl(500);
        dealer.setIdentity("sixteen bytes id".getBytes(UTF_8));
        dealer.setRcvHWM(1);
        dealer.connect(address);
        byte[] header = new byte[50_000];
        for (int i = 0; i < 1000; i++) {
            send(dealer, new byte[] {(byte) Frame.Type.MESSAGE.code()}, header, new byte[0]);
            assertThat(received.take().header()).hasSize(header.length);
        }
    }

    @Test
    void aSocketOfAnotherKindIsNotSentFrames() throws Exception {
        int port = context.createSocket(SocketType.PUB).bindToRandomPort("tcp://127.0.0.1", 20_000, 30_000);
        CompletableFuture<IOException> closed = new CompletableFuture<>();
        transport.connect(("tcp://127.0.0.1:" + port).getBytes(UTF_8), closed::complete);
        assertThat(closed.get()).hasMessageContaining("cannot connect");
    }
}
