package dev.muster.tests.hub;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Endpoint;
import dev.muster.hub.server.spi.HubStore;
import dev.muster.hub.server.spi.StoreRecord;
import dev.muster.node.InstanceId;
import dev.muster.node.PeerInfo;
import dev.muster.node.WorkerAddress;
import dev.muster.tests.support.Events;
import dev.muster.tests.support.HubFixture;
import dev.muster.tests.support.Owner;
import dev.muster.tests.support.Port;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The directory's view of instances, and the base protocol's watch. */
class ServicesTest extends HubFixture {
    @Test
    void namesAndInstancesAreSorted() {
        start();
        Owner high =
                new Owner(control, "f0000000-0000-4000-8000-000000000000", null).register("{'services':['b','a','b']}");
        Owner low = new Owner(control, "10000000-0000-4000-8000-000000000000", null).register("{'services':['b']}");
        for (Port port : List.of(open, control)) {
            port.get("/v1/services").isJson("{'services':['a','b']}");
            port.get("/v1/services/b").isJson("{'instances':['" + low.id() + "','" + high.id() + "']}");
            port.get("/v1/services/B").isJson("{'instances':[]}");
        }
    }

    @Test
    void aReplacementKeepsItsServicesUnlessItNamesOthers() {
        start();
        Owner owner = newOwner().register("{'services':['a']}");
        owner.membership("PUT", "b").is(204);
        owner = owner.register();
        open.get("/v1/services").isJson("{'services':['a','b']}");
        owner.register("{'services':[]}");
        open.get("/v1/services").isJson("{'services':[]}");
    }

    @Test
    void aMembershipIsCheckedForIdsThenCredentialThenName() {
        start();
        Owner owner = newOwner().register();
        new Owner(control, "nonsense", null)
                .membership("PUT", "a%2Fb")
                .isError(400, "bad_request")
                .says("instance id");
        owner.with(null).membership("PUT", "a%2Fb").isError(401, "unauthorized");
        owner.membership("PUT", "a%2Fb").isError(400, "bad_request").says("service name");
        owner.membership("PUT", "x".repeat(129)).is(400);
        owner.membership("PUT", "%61").is(204);
        open.get("/v1/services").isJson("{'services':['a']}");
    }

    @Test
    void aWatchSendsExactFramesForRealChangesOnly() throws IOException {
        start();
        Owner early = newOwner().register("{'services':['s']}");
        Events empty = closing(control.events("/v1/services/none/watch"));
        Events events = closing(open.events("/v1/services/s/watch"));
        assertThat(events.head()).contains(" 200 ", "content-type: text/event-stream\n", "cache-control: no-cache\n");
        assertThat(empty.frame()).isEqualTo("event: initial\ndata: []\n\n");
        assertThat(events.frame()).isEqualTo("event: initial\ndata: [\"" + early.id() + "\"]\n\n");
        open.get("/v1/services").isJson("{'services':['s']}");

        Owner late = newOwner().register();
        late.membership("DELETE", "s").is(204);
        late.membership("PUT", "s").is(204);
        late.membership("PUT", "s").is(204);
        late.register("{'services':['s']}");
        expire(early);
        assertThat(events.frame()).isEqualTo("event: added\ndata: \"" + late.id() + "\"\n\n");
        assertThat(events.frame()).isEqualTo("event: removed\ndata: \"" + early.id() + "\"\n\n");

        hub.close();
        assertThat(events.frame()).isNull();
    }

    @Test
    void aQuietWatchGetsKeepAlives() throws IOException {
        set("keep_alive_ms", 50);
        start();
        Events events = closing(open.events("/v1/services/s/watch"));
        events.next("initial");
        assertThat(List.of(events.frameOrKeepAlive(), events.frameOrKeepAlive()))
                .containsOnly(":\n\n");
    }

    @Test
    @Tag("one-store")
    void aWatchOpenedAmidChangesMissesNoneAndSeesNoneTwice() throws Exception {
        startEmpty();
        Future<List<String>> writer = async(() -> Stream.generate(
                        () -> newOwner().register("{'services':['s']}").id())
                .limit(300)
                .toList());
        List<Events> watches = new ArrayList<>();
        while (!writer.isDone() && watches.size() < 100) {
            watches.add(closing(open.quickEvents("/v1/services/s/watch")));
        }
        for (Events events : watches) {
            List<String> seen = new ArrayList<>();
            events.next("initial").forEach(id -> seen.add(id.asString()));
            while (seen.size() < 300) {
                seen.add(events.next("added").asString());
            }
            assertThat(seen).containsExactlyInAnyOrderElementsOf(writer.get());
        }
    }

    @Test
    @Tag("one-store")
    @Tag("long")
    void aWatcherThatFallsFarBehindIsToldAndCutOff() throws Exception {
        // An opening frame of 6 MB fills every buffer between the hub and a reader that does not read.
        for (int i = 0; i < 160_000; i++) {
            PeerInfo peer = PeerInfo.of(InstanceId.of(new UUID(i, i)), WorkerAddress.EMPTY);
            Map<String, Endpoint> services = Map.of("s", Endpoint.of("a", 1).withId("e" + i));
            records()
                    .put(
                            StoreRecord.builder(peer, new UUID(0, i), PATIENCE)
                                    .services(services)
                                    .build(),
                            HubStore.ABSENT);
        }
        start();
        Owner owner = newOwner().register();
        Events withinLimit = closing(open.events("/v1/services/s/watch"));
        Events beyondLimit = closing(open.events("/v1/services/s/watch"));
        for (int i = 0; i < 128; i++) {
            owner.membership(i % 2 == 0 ? "PUT" : "DELETE", "s").is(204);
        }
        assertThat(withinLimit.next("initial")).hasSize(160_000);
        for (int i = 0; i < 128; i++) {
            withinLimit.next(i % 2 == 0 ? "added" : "removed");
        }
        // The connection's own queue takes a few frames before the hub starts to count.
        for (int i = 0; i < 32; i++) {
            owner.membership(i % 2 == 0 ? "PUT" : "DELETE", "s").is(204);
            withinLimit.next(i % 2 == 0 ? "added" : "removed");
        }
        await().until(() -> open.get("/v1/status").field("watches").equals("1"));
        beyondLimit.next("initial");
        List<String> rest = new ArrayList<>();
        for (String frame = beyondLimit.frame(); frame != null; frame = beyondLimit.frame()) {
            rest.add(frame);
        }
        assertThat(rest).hasSizeLessThan(32).endsWith("event: disconnected\ndata: null\n\n");
    }
}
