package dev.muster.discovery.consul.internal;

import static dev.muster.tests.fuzz.Target.requireSame;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Lease;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.tests.fuzz.Samples;
import dev.muster.tests.fuzz.Target;
import java.util.List;
import java.util.Optional;

public final class ConsulTargets {
    private ConsulTargets() {}

    public static List<Target<?>> all() {
        Object stored = Json.parse(Target.fixture("tests/backends", "consul-service-v1.json"))
                .tree();
        return List.of(
                Target.ofJson("discovery/consul-entry", ConsulTargets::read, ConsulTargets::entryOf)
                        // For this exception, an entry is reported and left out of its service.
                        .refusingWith(IllegalArgumentException.class)
                        .fromBytes(Json.bytes(entry(stored)))
                        .fromBytes(Json.bytes(entry(Json.object("ID", "foreign", "Port", 81))))
                        .from(Samples.ENDPOINT.withMetadata("long", "x".repeat(520))),
                Target.ofText("discovery/consul-id", ServiceId::parse)
                        .obeying((input, parsed) -> parsed.ifPresent(
                                id -> requireSame(Optional.of(id), ServiceId.parse(id.toString()), "an id reads back")))
                        .fromText(id(Samples.ENDPOINT.withId("é [::1]:1")).toString()));
    }

    private static Endpoint read(JsonValue entry) {
        ConsulEntries.isLive(entry);
        return ConsulEntries.endpoint(entry);
    }

    private static ServiceId id(Endpoint endpoint) {
        return new ServiceId("s", endpoint.id(), new ServiceId.Rank(3, "00112233445566ff"));
    }

    private static Object entryOf(Endpoint endpoint) {
        Lease lease = Lease.of("s", endpoint, Lease.DEFAULT_TTL, "");
        return entry(ConsulEntries.registration(id(endpoint), lease, Lease.DEFAULT_TTL));
    }

    /** What an agent answers for a registration. */
    private static Object entry(Object service) {
        return Json.object(
                "Node", Json.object("Node", "agent0", "Address", "192.0.2.9"),
                "Service", service,
                "Checks", List.of(Json.object("Status", "passing")));
    }
}
