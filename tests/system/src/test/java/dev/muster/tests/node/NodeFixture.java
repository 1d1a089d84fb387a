package dev.muster.tests.node;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.muster.hub.client.HubClient;
import dev.muster.hub.testkit.FaultStore;
import dev.muster.hub.testkit.Gate;
import dev.muster.node.CallException;
import dev.muster.node.Operation;
import dev.muster.node.PeerInfo;
import dev.muster.node.runtime.Node;
import dev.muster.tests.support.Answer;
import dev.muster.tests.support.HubFixture;
import dev.muster.tests.support.Owner;
import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;

/** A hub that runs its node, and nodes on loopback that join it. */
abstract class NodeFixture extends HubFixture {
    static final Operation<String, String> WORK = Operation.text("work");

    NodeFixture() {
        set("node_port", 0);
    }

    static Node.Builder loopback() {
        return Node.builder().tcp("127.0.0.1", 0);
    }

    Node joined(HubClient client) {
        return closing(loopback().join(client).start());
    }

    Owner register(PeerInfo peer, String credential) {
        Answer answer = control.post("/v1/instances", "{'peer':" + peer.toJson() + "}", Owner.HEADER, credential)
                .is(200);
        return new Owner(control, peer.instanceId().toString(), answer.field("credential"));
    }

    static Answer probe(Owner owner) {
        return owner.send("POST", "/v1/instances/" + owner.id() + "/probe");
    }

    /** Passes more than a TTL in two steps, after each of which the hub has to renew the owner by a probe. */
    void outliveTheTtl(Owner owner) throws InterruptedException {
        for (int step = 0; step < 2; step++) {
            pass(Duration.ofSeconds(25));
            // The second renewal shows that the first has been made.
            for (int renewal = 0; renewal < 2; renewal++) {
                try (Gate renewing = store.gateNext(FaultStore.Call.TOUCH)) {
                    renewing.awaitReached();
                }
            }
        }
        store.reap();
        owner.lookUp().is(200);
    }

    static CallException failure(CallException.Outcome expected, Future<?> call) {
        CallException failure = (CallException)
                catchThrowableOfType(ExecutionException.class, call::get).getCause();
        assertThat(failure.outcome()).as(failure.getMessage()).isEqualTo(expected);
        return failure;
    }
}
