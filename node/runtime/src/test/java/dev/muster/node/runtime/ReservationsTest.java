package dev.muster.node.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.MalformedException;
import dev.muster.node.Anchor;
import dev.muster.node.Codec;
import dev.muster.node.DataHandle;
import dev.muster.node.EventHandle;
import dev.muster.node.StreamException;
import dev.muster.node.StreamHandle;
import dev.muster.node.StreamSender;
import dev.muster.node.StreamTicket;
import dev.muster.node.WorkerId;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ReservationsTest extends StreamFixture {
    private final AtomicLong nanos = new AtomicLong();
    private final Node reader = start(loopback().clock(nanos::get));
    private final Node producer = node();

    public record Invitation(StreamHandle anchor, StreamTicket ticket, DataHandle data, EventHandle event) {}

    @BeforeEach
    void meet() {
        producer.peer(reader.peerInfo());
    }

    private void pass(int seconds) {
        nanos.addAndGet(SECONDS.toNanos(seconds));
    }

    @Test
    void aTicketOpensOnceAndEvenDuringADrainThatRefusesAnAttach() throws Exception {
        Anchor<String> anchor = reader.streams().anchor(TEXT);
        StreamTicket ticket = anchor.prebind();
        assertThatThrownBy(anchor::prebind).isInstanceOf(IllegalStateException.class);
        reader.beginDrain();
        assertThat(failure(
                        StreamException.Reason.REFUSED, () -> producer.streams().attach(anchor.handle(), TEXT)))
                .hasMessageContaining("shutting down");

        StreamSender<String> first = producer.streams().open(anchor.handle(), ticket, TEXT);
        StreamSender<String> second = producer.streams().open(anchor.handle(), ticket, TEXT);
        second.whenStopRequested().get();
        failure(StreamException.Reason.CANCELLED, () -> second.send("never"));
        first.send("only");
        first.finish();
        assertThat(all(anchor)).containsExactly("only");
    }

    @Test
    void anAttachTakesOverAnUnusedTicket() {
        Anchor<String> anchor = reader.streams().anchor(TEXT);
        anchor.prebind();
        StreamSender<String> sender = producer.streams().attach(anchor.handle(), TEXT);
        sender.send("attached");
        sender.finish();
        assertThat(all(anchor)).containsExactly("attached");
    }

    @Test
    void anchorsAndTicketsExpireUnlessRenewed() {
        List<Anchor<String>> anchors =
                Stream.generate(() -> reader.streams().anchor(TEXT)).limit(4).toList();
        anchors.get(2).prebind();
        StreamTicket ticket = anchors.get(3).prebind();
        pass(100);
        producer.streams().renew(anchors.get(1).handle());
        producer.streams().renew(anchors.get(3).handle(), ticket);
        pass(100);
        assertThat(failure(StreamException.Reason.TIMED_OUT, () -> all(anchors.get(0))))
                .hasMessageContaining("no producer");
        assertThat(failure(StreamException.Reason.TIMED_OUT, () -> all(anchors.get(2))))
                .hasMessageContaining("ticket");
        await().during(MOMENT).until(() -> reader.streams().count() == 2);
        pass(100);
        awaitNoStreams(reader);
    }

    @Test
    void streamsBeyondTheLimitAreRefusedByName() {
        Node small = start(loopback().streams(StreamOptions.defaults().withMaxStreams(1)));
        Anchor<String> anchor = small.streams().anchor(TEXT);
        assertThat(failure(StreamException.Reason.REFUSED, () -> small.streams().anchor(TEXT)))
                .hasMessageContaining("maxStreams");
        try (StreamSender<String> toItself = small.streams().attach(anchor.handle(), TEXT)) {
            assertThat(failure(
                            StreamException.Reason.REFUSED,
                            () -> small.streams().attach(anchor.handle(), TEXT)))
                    .hasMessageContaining("maxStreams");
        }
        awaitNoStreams(small);
        small.streams().anchor(TEXT).close();
    }

    @Test
    void aProducerWithNoPathInCommonIsToldSo() {
        Node tcpOnly = start(loopback()
                .streams(StreamOptions.defaults().withoutMux())
                .streamTransport(TcpTransport.builder().bind("127.0.0.1", 0).buildForStreams()));
        producer.peer(tcpOnly.peerInfo());
        StreamHandle anchor = tcpOnly.streams().anchor(TEXT).handle();
        assertThat(failure(
                        StreamException.Reason.REFUSED, () -> producer.streams().attach(anchor, TEXT)))
                .hasMessageContaining("[tcp-stream]");
    }

    @Test
    void handlesAndTicketsTravelInMessagesInRustsForms() {
        WorkerId owner = WorkerId.parse("18295945282392615379");
        Invitation sent = new Invitation(
                new StreamHandle(owner, Long.MIN_VALUE | 7),
                reader.streams().anchor(TEXT).prebind(),
                new DataHandle(owner, 7),
                new EventHandle(owner, 5L << 32 | 1));
        Codec<Invitation> codec = Codec.json(Invitation.class);
        assertThat(new String(codec.encode(sent), UTF_8))
                .contains(
                        "\"anchor\":{\"hi\":18295945282392615379,\"lo\":9223372036854775815}",
                        "\"streaming_transport_key\":\"messenger-mux-v2\"",
                        "\"data\":{\"hi\":18295945282392615379,\"lo\":7}",
                        "\"event\":337500620210890206542906155277110738945");
        assertThat(codec.decode(codec.encode(sent))).isEqualTo(sent);
        assertThat(DataHandle.parse("337500620210890206542906155255635902471")).isEqualTo(sent.data());
        assertThatThrownBy(() -> StreamHandle.parse("9".repeat(39))).isInstanceOf(MalformedException.class);
    }
}
