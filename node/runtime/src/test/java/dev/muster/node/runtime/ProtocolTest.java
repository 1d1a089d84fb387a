package dev.muster.node.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.node.Anchor;
import dev.muster.node.Arrival;
import dev.muster.node.DataHandle;
import dev.muster.node.Event;
import dev.muster.node.EventHandle;
import dev.muster.node.StreamException;
import dev.muster.node.StreamHandle;
import dev.muster.node.StreamSender;
import dev.muster.node.WorkerId;
import dev.muster.node.spi.Frame;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** What only a peer that is not a Muster node would send. */
class ProtocolTest extends StreamFixture {
    private static final HexFormat HEX = HexFormat.of();
    private static final String HI = "81a44974656da26869";
    private static final String FINALIZED = "a946696e616c697a6564";

    private final AtomicLong nanos = new AtomicLong();
    private final Node node = start(loopback().clock(nanos::get).streams(SMALL_WINDOW));
    private final WorkerId self = node.peerInfo().workerId();
    private final RawPeer peer = new RawPeer(node);

    ProtocolTest() throws IOException {}

    @AfterEach
    void closePeer() {
        peer.close();
    }

    private String naming(Anchor<?> anchor) {
        return "{\"handle\":" + RawPeer.halves(self, anchor.handle().number()) + ",\"sender_id\":1}";
    }

    private JsonValue attach(Anchor<?> anchor, String path, int laneKey) throws InterruptedException {
        String request = naming(anchor)
                .replace(
                        "\"sender_id\":1",
                        "\"session_id\":1,\"stream_cancel_handle\":" + RawPeer.halves(peer.id.workerId(), 1)
                                + ",\"supported_transport_keys\":[\"" + path + "\"],\"lane_key\":" + laneKey);
        return Json.parse(peer.ask(anchor.handle().number() < 0 ? "_mpsc_anchor_attach" : "_anchor_attach", request))
                .get("Ok");
    }

    private static String record(int type, int slot, int sequence, String body) {
        return "%02x%08x%08x%08x%s".formatted(type, slot, sequence, body.length() / 2, body);
    }

    private String open(int slot, Anchor<?> anchor, int version, int lane) throws InterruptedException {
        JsonValue terms = attach(anchor, "messenger-mux-v" + version, lane);
        assertThat(terms.get("lane").intValue()).isEqualTo(lane);
        return record(
                1,
                slot,
                0,
                "%016x%016x"
                        .formatted(
                                anchor.handle().number(),
                                terms.get("routing_session_id").longValue()));
    }

    private void batch(int version, int lane, int epoch, String... records) {
        String hex =
                "%02x%02x%04x%016x00000000%s".formatted(version, lane, records.length, epoch, String.join("", records));
        peer.send(0, lane == 0 ? "_stream_batch" : "_stream_batch." + lane, HEX.parseHex(hex));
    }

    private String nextBatch() throws InterruptedException {
        return HEX.formatHex(peer.nextTo("_stream_batch").payload());
    }

    @Test
    void bothVersionsAndEveryLaneCarryAStreamWhoseRecordsComeOutOfOrder() throws Exception {
        for (int lane = -1; lane < 16; lane++) {
            int version = lane < 0 ? 1 : 2;
            int on = Math.max(lane, 0);
            Anchor<String> anchor = node.streams().anchor(TEXT);
            batch(version, on, 1, open(0x200, anchor, version, on));
            batch(version, on, 1, record(0, 0x200, 3, FINALIZED), record(2, 0x200, 4, "00"), record(4, 0x200, 2, ""));
            batch(version, on, 1, record(0, 0x201, 1, "00"), record(0, 0x200, 1, HI), record(0, 0x200, 1, HI));
            assertThat(all(anchor)).containsExactly("hi");
        }
    }

    @Test
    void aProducerThatOverspendsLosesItsSlot() throws Exception {
        Anchor<String> anchor = node.streams().anchor(TEXT);
        batch(2, 3, 1, open(0, anchor, 2, 3));
        batch(
                2,
                3,
                1,
                IntStream.rangeClosed(1, 9).mapToObj(i -> record(0, 0, i, HI)).toArray(String[]::new));
        assertThat(nextBatch()).startsWith("0203").endsWith(record(2, 0, 0, "03"));
        List<String> items = new ArrayList<>();
        assertThat(failure(StreamException.Reason.DROPPED, () -> anchor.forEach(items::add)))
                .hasMessageContaining("credit");
        assertThat(items).hasSize(8);
    }

    @Test
    void aHigherEpochEndsTheOpenStreamsAndALowerOneIsIgnored() throws Exception {
        Anchor<String> old = node.streams().anchor(TEXT);
        Anchor<String> current = node.streams().anchor(TEXT);
        batch(1, 0, 5, open(0, old, 1, 0));
        batch(1, 0, 6, open(0, current, 1, 0));
        batch(1, 0, 5, record(0, 0, 1, HI));
        batch(1, 0, 6, record(0, 0, 1, FINALIZED));
        failure(StreamException.Reason.DROPPED, () -> all(old));
        assertThat(all(current)).isEmpty();
    }

    @Test
    void aSlotThatNobodyReservedOrThatIsOutOfRangeIsClosed() throws Exception {
        batch(1, 0, 1, record(1, 0x100, 0, "%032x".formatted(9)));
        assertThat(nextBatch()).endsWith(record(2, 0x100, 0, "02"));
        batch(1, 0, 1, record(1, 65_536 << 8, 0, "%032x".formatted(9)));
        assertThat(nextBatch()).endsWith(record(2, 65_536 << 8, 0, "03"));
    }

    @Test
    void aStreamWhoseCreditMayHaveBeenLostIsDroppedThoughItsProducerBeats() throws Exception {
        Anchor<String> anchor = node.streams().anchor(TEXT);
        batch(2, 0, 1, open(0, anchor, 2, 0));
        batch(
                2,
                0,
                1,
                IntStream.rangeClosed(1, 4).mapToObj(i -> record(0, 0, i, HI)).toArray(String[]::new));
        IntStream.range(0, 4).forEach(i -> anchor.iterator().next());
        assertThat(nextBatch()).endsWith(record(3, 0, 0, "00000004"));
        node.forget(peer.id);
        AtomicInteger sequence = new AtomicInteger(4);
        await().pollInterval(MOMENT).until(() -> {
            batch(2, 0, 1, record(4, 0, sequence.incrementAndGet(), ""));
            nanos.addAndGet(SECONDS.toNanos(5));
            return node.streams().count() == 0;
        });
        assertThat(failure(StreamException.Reason.DROPPED, () -> all(anchor))).hasMessageContaining("connection");
    }

    @Test
    void aProducerWhoseConnectionEndsIsDroppedAfterItsItems() throws Exception {
        Anchor<String> anchor = node.streams().anchor(TEXT);
        batch(2, 0, 1, open(0, anchor, 2, 0), record(0, 0, 1, HI));
        peer.close();
        assertThat(anchor.iterator().next()).isEqualTo("hi");
        assertThat(failure(StreamException.Reason.DROPPED, () -> all(anchor))).hasMessageContaining("connection");
        awaitNoStreams(node);
    }

    @Test
    void anAnchorCanBeDetachedFinalizedOrCancelledByACall() throws Exception {
        Anchor<String> single = node.streams().anchor(TEXT);
        Anchor<String> shared = node.streams().sharedAnchor(TEXT);
        Anchor<String> cancelled = node.streams().anchor(TEXT);
        attach(single, "messenger-mux-v2", 0);
        batch(2, 0, 1, open(0x100, shared, 2, 0));
        assertThat(peer.ask("_anchor_detach", naming(single))).isEqualTo("null");
        peer.ask("_mpsc_anchor_detach", naming(shared));
        assertThat(Stream.of(single, shared)
                        .map(anchor -> anchor.poll(Duration.ZERO).orElseThrow().kind()))
                .containsOnly(Arrival.Kind.DETACHED);
        peer.ask("_anchor_finalize", naming(single));
        peer.ask("_mpsc_anchor_cancel", naming(shared));
        peer.ask("_anchor_cancel", naming(cancelled));
        assertThat(all(single)).isEmpty();
        failure(StreamException.Reason.DROPPED, () -> all(shared));
        failure(StreamException.Reason.DROPPED, () -> all(cancelled));
        assertThat(peer.ask(
                        "_anchor_renew",
                        Collections.nCopies(257, naming(single)).toString()))
                .contains("256");
    }

    private String abort(Anchor<?> anchor, long stream) throws InterruptedException {
        return peer.ask(
                "_anchor_abort_attach",
                "{\"handle\":" + RawPeer.halves(self, anchor.handle().number()) + ",\"stream_cancel_handle\":"
                        + RawPeer.halves(peer.id.workerId(), stream) + "}");
    }

    @Test
    void anAbortUndoesOnlyItsOwnAttachAndTheReaderSeesNothing() throws Exception {
        Anchor<String> anchor = node.streams().anchor(TEXT);
        attach(anchor, "messenger-mux-v2", 0);
        assertThat(abort(anchor, 2)).isEqualTo("null");
        assertThat(attach(anchor, "messenger-mux-v2", 0).isPresent()).isFalse();
        assertThat(abort(anchor, 1)).isEqualTo("null");
        assertThat(anchor.poll(Duration.ZERO)).isEmpty();

        StreamSender<String> next = node.streams().attach(anchor.handle(), TEXT);
        abort(anchor, 1);
        peer.ask(
                "_anchor_abort_attach",
                "{\"handle\":" + RawPeer.halves(self, anchor.handle().number()) + ",\"stream_cancel_handle\":"
                        + RawPeer.halves(self, 1) + "}");
        next.send("kept");
        next.finish();
        assertThat(all(anchor)).containsExactly("kept");
        assertThat(abort(anchor, 1)).isEqualTo("null");
    }

    @Test
    void aProducerThatIsDetachedBeforeItOpensIsNotCountedAsFinished() throws Exception {
        Anchor<String> shared = node.streams().sharedAnchor(TEXT, 1);
        attach(shared, "messenger-mux-v2", 0);
        peer.ask("_mpsc_anchor_detach", naming(shared));
        assertThat(shared.poll(Duration.ZERO)).isEmpty();

        StreamSender<String> next = node.streams().attach(shared.handle(), TEXT);
        peer.ask("_mpsc_anchor_detach", naming(shared));
        next.send("kept");
        next.finish();
        assertThat(all(shared)).containsExactly("kept");
    }

    @Test
    void anAttachThatIsInterruptedIsAbortedOnceItIsAnswered() throws Exception {
        FutureTask<?> attach =
                new FutureTask<>(() -> node.streams().attach(new StreamHandle(peer.id.workerId(), 7), TEXT));
        Thread attaching = Thread.startVirtualThread(attach);
        peer.answer(peer.nextTo("_hello"), "{\"handlers\":[]}");
        Frame request = peer.nextTo("_anchor_attach");
        attaching.interrupt();
        assertThatThrownBy(attach::get).hasCauseInstanceOf(StreamException.class);
        peer.answer(request, "{\"Ok\":{\"streaming_transport_key\":\"messenger-mux-v2\",\"initial_credit\":8}}");
        assertThat(new String(peer.nextTo("_anchor_abort_attach").payload(), UTF_8))
                .isEqualTo("{\"handle\":" + RawPeer.halves(peer.id.workerId(), 7) + ",\"stream_cancel_handle\":"
                        + RawPeer.halves(self, 1) + "}");
    }

    @Test
    void aDrainAdmitsWhatServesAcceptedWorkAndRefusesWhatStartsMore() throws Exception {
        List<String> system =
                Json.parse(peer.ask("_list_handlers", "")).get("handlers").list(JsonValue::string);
        node.beginDrain();
        List<String> refused = new ArrayList<>();
        for (String handler : system) {
            if (peer.call(handler, "{}").type() == Frame.Type.SHUTTING_DOWN) {
                refused.add(handler);
            }
        }
        assertThat(refused)
                .containsExactlyInAnyOrder(
                        "_anchor_attach", "_mpsc_anchor_attach", "_rv_metadata", "_rv_ref", "_list_handlers");
        assertThat(system)
                .contains("_stream_batch", "_stream_batch.1", "_stream_batch.15", "_stream_cancel", "_stream_stop")
                .contains("_anchor_detach", "_anchor_finalize", "_anchor_cancel", "_anchor_renew")
                .contains("_anchor_abort_attach", "_mpsc_anchor_detach", "_mpsc_anchor_cancel")
                .contains("_rv_acquire", "_rv_pull", "_rv_detach", "_rv_release", "_rv_lease_renew")
                .contains("_event_subscribe", "_event_trigger", "_event_trigger_request");
    }

    @Test
    void aLeaseExpiresUnlessRenewedAndItsLateReleaseStillCounts() throws Exception {
        String handle = "{\"handle\":"
                + RawPeer.halves(
                        self, node.rendezvous().stage("data".getBytes(UTF_8)).number());
        String lease = handle + ",\"lease_id\":1}";
        String pull = "{\"transfer_id\":1,\"chunk_index\":0}";
        assertThat(peer.ask("_rv_acquire", handle + ",\"rdma\":{\"backends\":[\"ucx\"]}}"))
                .startsWith("{\"Ready\":{\"lease_id\":1,");
        nanos.addAndGet(SECONDS.toNanos(20));
        peer.ask("_rv_lease_renew", lease);
        nanos.addAndGet(SECONDS.toNanos(20));
        await().during(MOMENT)
                .until(() -> peer.ask("_rv_pull", pull.replace(":0", ":1")).contains("no chunk 1"));
        assertThat(peer.ask("_rv_pull", pull)).isEqualTo("data");

        await().pollInterval(MOMENT).until(() -> {
            boolean ended = peer.ask("_rv_pull", pull).contains("has ended");
            nanos.addAndGet(SECONDS.toNanos(31));
            return ended;
        });
        assertThat(node.rendezvous().stagedBytes()).isPositive();
        peer.ask("_rv_release", lease);
        assertThat(node.rendezvous().stagedBytes()).isZero();
    }

    @Test
    void aRequestToCompleteAnEventIsAcknowledgedToTheIdThatItNames() throws Exception {
        Event event = node.events().create();
        String request = "{\"handle\":%s,\"requester_worker\":%s,\"poisoned\":\"no\",\"response_id\":%s}"
                .formatted(
                        event.handle(),
                        peer.id.workerId(),
                        new DataHandle(new WorkerId(9), peer.id.workerId().bits()));
        for (String flag : List.of("00", "02")) {
            peer.send(0, "_event_trigger_request", request.getBytes(UTF_8));
            assertThat(new String(peer.nextTo("_event_trigger").payload(), UTF_8))
                    .endsWith("\"poisoned\":\"no\"}");
            assertThat(HEX.formatHex(
                            peer.next(frame -> frame.type() == Frame.Type.ACK).header()))
                    .isEqualTo(flag
                            + HEX.toHexDigits(
                                    Long.reverseBytes(peer.id.workerId().bits())) + "0900000000000000");
        }
    }

    @Test
    void aPeerThatStopsAnsweringEndsTheWaitsOnIt() throws Exception {
        Future<Void> wait = node.events().whenTriggered(new EventHandle(peer.id.workerId(), 1));
        await().pollInterval(Duration.ofMillis(50)).until(() -> {
            nanos.addAndGet(SECONDS.toNanos(5));
            return wait.isDone();
        });
        assertThatThrownBy(wait::get).hasMessageContaining("was lost");
    }
}
