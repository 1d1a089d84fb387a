package dev.muster.tests.operators;

import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Hold;
import dev.muster.discovery.Pick;
import dev.muster.discovery.View;
import dev.muster.hub.client.HubClient;
import dev.muster.tests.support.HubFixture;
import java.time.Duration;
import java.util.List;

/** A hub with things happening on it. */
abstract class OperatorFixture extends HubFixture {
    static String endpoint(String host, int port) {
        return "'host':'" + host + "','port':" + port;
    }

    /** Starts a withdrawal that waits until the pick is closed. */
    Pick holdUpWithdrawal(String service, String caller) throws InterruptedException {
        Hold hold = Hold.builder(client(), service, Endpoint.parse("10.0.2.17:8080"))
                .ttl(Duration.ofHours(1))
                .withdrawalTimeout(Duration.ofSeconds(50))
                .start();
        HubClient named = closing(HubClient.builder(uri()).name(caller).connect());
        Pick pick = closing(View.follow(named, service))
                .awaitLoaded(PATIENCE)
                .where(listed -> listed.id().equals(hold.endpoint().id()))
                .pick();
        var unused = async(hold::withdraw);
        await().until(() -> !open.get("/v1/status").json().get("withdrawals").isEmpty());
        return closing(pick);
    }

    List<String> recent() {
        return open.get("/v1/status")
                .json()
                .get("recent")
                .valueStream()
                .map(change -> change.get("service").asString() + " "
                        + change.get("reason").asString())
                .toList()
                .reversed();
    }

    /** A meter's value, by the text of its name and labels. */
    double meter(String series) {
        return open.get("/metrics")
                .is(200)
                .text()
                .lines()
                .filter(line -> line.startsWith(series + " "))
                .map(line -> Double.parseDouble(line.substring(series.length())))
                .findAny()
                .orElseThrow(() -> new AssertionError("no " + series));
    }
}
