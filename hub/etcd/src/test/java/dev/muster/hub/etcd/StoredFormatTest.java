package dev.muster.hub.etcd;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.discovery.Endpoint;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.server.spi.HubStore;
import dev.muster.hub.server.spi.StoreEntry;
import dev.muster.hub.server.spi.StoreRecord;
import dev.muster.node.InstanceId;
import dev.muster.node.PeerInfo;
import dev.muster.node.WorkerAddress;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Future;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What is in etcd, as earlier releases and the Rust hub leave it. */
class StoredFormatTest extends StoreFixture {
    private static final InstanceId ONE = InstanceId.parse("11111111-1111-4111-8111-111111111111");
    private static final InstanceId TWO = InstanceId.parse("22222222-2222-4222-8222-222222222222");
    private static final Map<String, Endpoint> LATE = Map.of("late", Endpoint.parse("10.0.0.2:81"));
    private static final StoreRecord FULL = StoreRecord.builder(
                    PeerInfo.of(ONE, WorkerAddress.EMPTY),
                    UUID.fromString("aaaaaaaa-aaaa-4aaa-8aaa-aaaaaaaaaaaa"),
                    Duration.ofSeconds(12))
            .epoch(UUID.fromString("eeeeeeee-eeee-4eee-8eee-eeeeeeeeeeee"))
            .digests("a1", "b2")
            .attempt("c3", 7)
            .extensions(Map.of("quota", "{\"slots\":4}"))
            .plainId("web-1")
            .services(Map.of(
                    "web",
                    Endpoint.parse("10.0.0.1:80").withId("web-1").withWeight(5).withMetadata("zone", "é")))
            .build();
    private static final StoreRecord BARE = StoreRecord.builder(
                    PeerInfo.of(TWO, WorkerAddress.EMPTY), UUID.fromString("bbbbbbbb-bbbb-4bbb-8bbb-bbbbbbbbbbbb"), TTL)
            .build();

    private static Map<String, String> fixture() throws IOException {
        return Files.readAllLines(Path.of("src/test/resources/prefix-v1.txt")).stream()
                .map(line -> line.split(" ", 2))
                .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1]));
    }

    private static String rustRecord(InstanceId id, boolean pinned) {
        return """
                {"peer":{"instance_id":"%s","worker_address":[128]},"op":"%s","epoch":null,"accepted":null,"pending":"d4",
                 "extensions":{"services":["math"]},"pinned":%s}""".formatted(id, UUID.randomUUID(), pinned);
    }

    @Test
    void theFirstFormatOpensWhole() throws Exception {
        // As an escape, since a command line's encoding is the machine's.
        fixture().forEach((key, value) -> etcd.ctl("put", "/p/" + key, value.replace("é", "\\u00e9")));

        HubStore store = open(uri(""));

        assertThat(store.list())
                .extracting(StoreEntry::record)
                .containsExactlyInAnyOrder(FULL, BARE.toBuilder().services(LATE).build());
        assertThat(store.generation()).startsWith(fixture().get("g"));
    }

    @Test
    void theFirstFormatIsWhatIsWrittenAndAnIncarnationIsItsKeysRevision() throws Exception {
        HubStore store = open(uri(""));
        long incarnation = add(store, FULL).incarnation();
        store.setServices(TWO, add(store, BARE).incarnation(), LATE);

        for (String key : List.of("i/" + ONE, "i/" + TWO, "s/" + TWO)) {
            assertThat(etcd.ctl("get", "/p/" + key, "--print-value-only"))
                    .isEqualTo(fixture().get(key));
        }
        assertThat(etcd.ctl("get", "/p/i/" + ONE, "-w", "json")).contains("\"mod_revision\":" + incarnation + ",");
        assertThat(etcd.ctl("get", "/p/hub", "--print-value-only")).startsWith("velo-hub store ");
    }

    @Test
    void aRecordOfAnotherNamespaceHasTheSecondFormatSoThatAnOlderHubLeavesItOut() throws Exception {
        InstanceId three = InstanceId.parse("33333333-3333-4333-8333-333333333333");
        add(
                open(uri("")),
                StoreRecord.builder(three, BARE.op(), TTL)
                        .namespace("staging")
                        .services(Map.of(
                                "web", Endpoint.parse("10.0.0.1:80").withId("a").withMetadata("zone", "b")))
                        .build());

        assertThat(Files.readAllLines(Path.of("src/test/resources/prefix-v2.txt")))
                .contains("i/" + three + " " + etcd.ctl("get", "/p/i/" + three, "--print-value-only"));
    }

    @Test
    void aRustHubsPrefixOpensWithItsServicesAndWithoutThatHubsOwnEntry() throws Exception {
        etcd.ctl("put", "/velo-hub/default/i/" + ONE, rustRecord(ONE, false));
        etcd.ctl("put", "/velo-hub/default/i/" + TWO, rustRecord(TWO, true));

        HubStore store = open("etcd://" + etcd.hosts());

        assertThat(store.list()).singleElement().extracting(StoreEntry::record).satisfies(record -> {
            assertThat(record.services().get("math").id()).isEqualTo(ONE.toString());
            assertThat(record.pendingDigest()).hasValue("d4");
            assertThat(record.ttl()).hasSeconds(30);
        });
        assertThat(etcd.ctl("get", "/velo-hub/default/i/" + TWO)).isEmpty();
    }

    @Test
    void anUnreadableRecordIsReportedKeptAndHidesNoOther() throws Exception {
        InstanceId newer = InstanceId.random();
        etcd.ctl("put", "/p/i/" + ONE, "{broken");
        etcd.ctl(
                "put",
                "/p/i/" + newer,
                fixture()
                        .get("i/" + TWO)
                        .replace(TWO.toString(), newer.toString())
                        .replace("\"format\":1", "\"format\":3"));
        etcd.ctl("put", "/p/i/nonsense", "{}");
        etcd.ctl("put", "/p/i/" + TWO, rustRecord(TWO, false));

        HubStore store = open(uri(""));

        assertThat(store.list()).extracting(StoreEntry::instanceId).containsExactly(TWO);
        assertThat(log())
                .contains(
                        "/p/i/" + ONE + " is unreadable",
                        "/p/i/" + newer + " is unreadable",
                        "muster.format",
                        "/p/i/nonsense is unreadable");
        assertThat(etcd.ctl("get", "/p/i/" + ONE)).contains("{broken");

        assertThat(add(store, FULL)).isEqualTo(store.get(ONE));
        assertThat(log()).contains("record of " + ONE + " gives way");
    }

    @Test
    void aRecordThatEtcdWouldRefuseIsRefusedByNameAndHarmsNothing() throws Exception {
        HubStore store = open(uri(""));
        IntFunction<StoreRecord> ofSize = size -> record(InstanceId.random()).toBuilder()
                .extensions(Map.of("blob", '"' + "x".repeat(size) + '"'))
                .build();

        assertThatThrownBy(() -> add(store, ofSize.apply(1 << 20)))
                .isInstanceOf(HubException.class)
                .hasMessageContaining("1 MiB");

        List<Future<StoreEntry>> large = IntStream.range(0, 6)
                .mapToObj(i -> async(() -> add(store, ofSize.apply(900_000))))
                .toList();
        for (Future<StoreEntry> each : large) {
            each.get();
        }
        store.close();
        assertThat(open(uri("")).size()).as("past gRPC's usual 4 MiB").isEqualTo(6);
    }
}
