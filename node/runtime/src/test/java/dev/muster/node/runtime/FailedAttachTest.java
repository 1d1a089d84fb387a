package dev.muster.node.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.node.Anchor;
import dev.muster.node.PeerInfo;
import dev.muster.node.StreamException;
import dev.muster.node.StreamSender;
import dev.muster.node.WorkerAddress;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The anchor grants a place, but the producer lacks the address of the reader's stream listener. */
class FailedAttachTest extends StreamFixture {
    private final Node reader = withoutMux();
    private final Node producer = withoutMux();

    /** Its clock stands still, so no silent producer is dropped. */
    private Node withoutMux() {
        return start(loopback()
                .clock(() -> 0)
                .streams(StreamOptions.defaults().withoutMux())
                .streamTransport(TcpTransport.builder().bind("127.0.0.1", 0).buildForStreams()));
    }

    private void failToAttach(Anchor<String> anchor) {
        PeerInfo whole = reader.peerInfo();
        producer.peer(PeerInfo.of(
                whole.instanceId(),
                WorkerAddress.of(Map.of("tcp", whole.address().entries().get("tcp")))));
        assertThat(failure(
                        StreamException.Reason.REFUSED, () -> producer.streams().attach(anchor.handle(), TEXT)))
                .hasMessageContaining("no tcp-stream entry");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theProducerCanTryAgain(boolean shared) {
        Anchor<String> anchor = shared
                ? reader.streams().sharedAnchor(TEXT, 1)
                : reader.streams().anchor(TEXT);
        failToAttach(anchor);
        producer.peer(reader.peerInfo());
        StreamSender<String> sender = producer.streams().attach(anchor.handle(), TEXT);
        sender.send("kept");
        sender.finish();
        assertThat(all(anchor)).containsExactly("kept");
        awaitNoStreams(reader, producer);
    }

    @Test
    void theReadersShutdownDoesNotWaitForIt() {
        failToAttach(reader.streams().anchor(TEXT));
        await().until(async(() -> reader.shutdown(ShutdownPolicy.waitForever()))::isDone);
    }
}
