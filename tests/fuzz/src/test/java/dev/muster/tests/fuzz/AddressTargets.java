package dev.muster.tests.fuzz;

import static dev.muster.tests.fuzz.Target.require;
import static dev.muster.tests.fuzz.Target.requireSame;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.json.Json;
import dev.muster.node.PeerInfo;
import dev.muster.node.StreamHandle;
import dev.muster.node.WorkerAddress;
import dev.muster.node.WorkerId;
import dev.muster.node.internal.AddressCodec;
import dev.muster.node.internal.Peers;
import dev.muster.node.internal.QuicEntry;
import dev.muster.node.internal.StreamTerms;
import dev.muster.node.internal.Uuids;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Pattern;

/** The addresses, ids and tickets of {@code node/api}. */
final class AddressTargets {
    private static final String GROUPS = "\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}";
    private static final Pattern UUID_FORMS =
            Pattern.compile("(urn:uuid:)?" + GROUPS + "|\\{" + GROUPS + "}|\\p{XDigit}{32}");

    private AddressTargets() {}

    static List<Target<?>> all() {
        return List.of(
                Target.ofBytes("node/worker-address", AddressCodec::decodeEntries)
                        .writtenBy(AddressCodec::encodeEntries)
                        .comparedBy(entries ->
                                new Object[] {entries.keySet(), entries.values().toArray()})
                        .obeying((input, entries) -> checkListing(input))
                        .fromBytes(Samples.PEER.address().toBytes())
                        .from(Map.of("quic", Samples.QUIC.encode())),
                Target.ofBytes("node/listen-addresses", AddressCodec::decodeListenAddresses)
                        .writtenBy(AddressCodec::encodeListenAddresses)
                        .from(Samples.LISTENING)
                        .fromText("tcp://192.0.2.1:7000", "[::1]:1"),
                Target.ofBytes("node/quic-entry", QuicEntry::decode)
                        .writtenBy(QuicEntry::encode)
                        .from(Samples.QUIC),
                Target.ofText("node/uuid", AddressTargets::readUuid)
                        .printedBy(UUID::toString)
                        .from(UUID.fromString("01234567-89ab-cdef-fedc-ba9876543210"))
                        .fromText(
                                "{" + Samples.ID + "}",
                                "urn:uuid:" + Samples.ID,
                                Samples.ID.toString().replace("-", "")),
                Target.ofText("node/worker-id", WorkerId::parse)
                        .printedBy(WorkerId::toString)
                        .from(new WorkerId(-2)),
                Target.ofText("node/handle", StreamHandle::parse)
                        .printedBy(StreamHandle::toString)
                        .from(new StreamHandle(new WorkerId(-2), 3)),
                Target.ofJson("node/stream-terms", StreamTerms::read, StreamTerms::tree)
                        .fromBytes(Json.bytes(
                                new StreamTerms("tcp-stream", StreamTerms.DEFAULT_HEARTBEAT, -1, 8, 64, 4096, 2)
                                        .tree())));
    }

    private static UUID readUuid(String text) {
        UUID uuid;
        try {
            uuid = Uuids.parse("it", text);
        } catch (MalformedException e) {
            require(!UUID_FORMS.matcher(text).matches(), "each of the four forms is read");
            throw e;
        }
        require(UUID_FORMS.matcher(text).matches(), "no other form is read");
        requireSame(
                text.replaceAll("urn:uuid:|[-{}]", "").toLowerCase(Locale.ROOT),
                uuid.toString().replace("-", ""),
                "each digit keeps its place");
        return uuid;
    }

    /** Whatever its entries hold, a peer can be listed in a service and found there again. */
    private static void checkListing(byte[] address) {
        PeerInfo peer = PeerInfo.of(Samples.PEER.instanceId(), WorkerAddress.fromBytes(address));
        requireSame(Optional.of(peer), Peers.of(Peers.endpoint(peer)), "an endpoint carries its peer");
    }
}
