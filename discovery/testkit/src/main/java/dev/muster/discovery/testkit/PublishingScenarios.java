package dev.muster.discovery.testkit;

import static dev.muster.discovery.testkit.BehaviourContext.expectThrows;
import static dev.muster.discovery.testkit.ScenarioContext.A;
import static dev.muster.discovery.testkit.ScenarioContext.LONG_TTL;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Lease;
import dev.muster.discovery.MalformedException;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** What an endpoint may hold, which is the same on every backend. */
final class PublishingScenarios {
    private PublishingScenarios() {}

    static List<Scenario> all() {
        return List.of(
                new Scenario(
                        "metadata and weights come back exactly, or are refused early", PublishingScenarios::values),
                new Scenario(
                        "an address that nobody could dial is refused, in an update too",
                        PublishingScenarios::addresses));
    }

    private static Map<String, String> pairs(int count) {
        return IntStream.range(0, count).boxed().collect(Collectors.toMap(i -> "k" + i, i -> "v" + i));
    }

    private static void values(ScenarioContext stage) throws Exception {
        List<Endpoint> endpoints = List.of(
                A.withMetadata(Map.of(
                        "a.b",
                        "1",
                        "a_b",
                        "2",
                        "app.kubernetes.io/name",
                        "3",
                        "consul-x",
                        "4",
                        "muster_meta_0",
                        "5",
                        "",
                        "6",
                        "long",
                        "v".repeat(600))),
                A.withMetadata(pairs(64)),
                A.withMetadata(pairs(64)).withWeight(0),
                A.withMetadata("k", "\0".repeat(8191)),
                A.withMetadata("k", "🌍".repeat(129)).withWeight(65_535),
                A.withId("../..//%2F~\\\" " + "🌍".repeat(240)));
        for (Endpoint endpoint : endpoints) {
            Lease lease = stage.observer.register(stage.service, endpoint, LONG_TTL);
            stage.awaitListed(endpoint);
            stage.observer.renew(lease);
            stage.observer.deregister(lease);
        }
        expectThrows(
                MalformedException.class,
                "65 pairs",
                () -> stage.observer.register(stage.service, A.withMetadata(pairs(65)), LONG_TTL));
        expectThrows(
                MalformedException.class,
                "a weight of 70,000",
                () -> stage.observer.register(stage.service, A.withWeight(70_000), LONG_TTL));
        stage.awaitListed();
    }

    private static void addresses(ScenarioContext stage) throws Exception {
        Lease lease = stage.observer.register(stage.service, A, LONG_TTL);
        for (String address : List.of("0.0.0.0:80", "[::]:80", "192.0.2.1:0")) {
            Endpoint bad = Endpoint.parse(address).withId(A.id());
            expectThrows(
                    MalformedException.class,
                    "registering " + address,
                    () -> stage.observer.register(stage.service, bad, LONG_TTL));
            expectThrows(MalformedException.class, "updating to " + address, () -> stage.observer.update(lease, bad));
        }
        stage.awaitListed(A);
        Endpoint respelled = Endpoint.parse("[2001:DB8:0:0:0:0:0:1]:80").withWeight(7);
        stage.observer.register(stage.service, Endpoint.parse("[2001:db8::1]:80"), LONG_TTL);
        stage.observer.register(stage.service, respelled, LONG_TTL);
        stage.awaitListed(respelled, A);
    }
}
