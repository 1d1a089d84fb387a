package dev.muster.tests.node;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.muster.hub.client.HubClient;
import dev.muster.node.CallException;
import dev.muster.node.Operation;
import dev.muster.node.runtime.Node;
import dev.muster.tests.support.HubFixture;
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

    static CallException failure(CallException.Outcome expected, Future<?> call) {
        CallException failure = (CallException)
                catchThrowableOfType(ExecutionException.class, call::get).getCause();
        assertThat(failure.outcome()).as(failure.getMessage()).isEqualTo(expected);
        return failure;
    }
}
