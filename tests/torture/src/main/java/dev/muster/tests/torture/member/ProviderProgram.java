package dev.muster.tests.torture.member;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Hold;
import dev.muster.discovery.Withdrawal;
import dev.muster.hub.client.HubClient;
import dev.muster.node.runtime.Node;
import dev.muster.tests.torture.history.Kind;
import dev.muster.tests.torture.history.Services;
import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Serves calls, and leaves on SIGTERM. Arguments: name, hub URI, door, port. */
public final class ProviderProgram {
    static final Duration TTL = Duration.ofSeconds(8);

    /** Long enough that a fault always finds calls under way. */
    private static final Duration WORK_TIME = Duration.ofMillis(150);

    private ProviderProgram() {}

    public static void main(String[] args) throws InterruptedException {
        String name = args[0];
        Console console = new Console(name);
        Endpoint endpoint = Endpoint.parse("127.0.0.1:" + args[2]).withId(name).withMetadata(Services.LABEL, name);
        Churn churn = new Churn(name, args[1], endpoint, console);
        console.on("work", churn::start);
        console.on("rest", churn::stop);
        console.inReports("busy", churn::isBusy);
        HubClient hub = HubClient.builder(args[1]).name(name).connect();
        Node node = Nodes.onceTheHubAnswers(
                () -> Nodes.behind(args[2], args[3]).join(hub).start());
        node.handle(Nodes.WORK, request -> {
            console.tell(Kind.RAN, "call", request.body());
            Thread.sleep(WORK_TIME);
            console.tell(Kind.FINISHED, "call", request.body());
            return request.body();
        });
        Hold hold = Hold.builder(hub, Services.HOLDS, endpoint)
                .ttl(TTL)
                .waitForRegistry()
                .start();
        Hold membership = Nodes.onceTheHubAnswers(() -> node.serve(Services.NODES, 100, endpoint.metadata()));
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            try (hub;
                    ExecutorService leaving = Executors.newVirtualThreadPerTaskExecutor()) {
                leaving.execute(churn::close);
                leaving.execute(() -> withdraw(hold, console));
                // This joins the node's own withdrawal, whose report would come too late to tell when it ended.
                leaving.execute(() -> withdraw(membership, console));
                node.close();
            }
        }));
        console.tell(Kind.SERVING);
    }

    /** Records the outcome once it is known, so a caller had at least until the recorded time to let go. */
    static void withdraw(Hold hold, Console console) {
        long from = System.nanoTime();
        Withdrawal result = hold.withdraw();
        Endpoint endpoint = hold.endpoint();
        console.tell(
                Kind.WITHDRAWAL,
                "from",
                from,
                "service",
                hold.service(),
                "id",
                endpoint.id(),
                "label",
                Services.label(endpoint),
                "outcome",
                result.outcome(),
                "detail",
                result);
    }
}
