package dev.muster.cli.demo;

import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.client.HubClient;
import dev.muster.node.runtime.Node;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Locale;

/** Starts three hubs and three providers, calls those from this process, replaces each, and kills the leading hub. */
public final class Demo {
    static final String SERVICE = "orders";

    private static final int PROVIDERS = 3;
    private static final int STEPS = PROVIDERS + 2;

    private final PrintWriter out;
    private final int calls;
    private final int concurrency;
    private final long startNanos = System.nanoTime();
    private final Deque<Member> providers = new ArrayDeque<>();
    private final Records records = new Records();
    private int steps;
    private int replaced;

    public Demo(PrintWriter out, int calls) {
        this.out = out;
        this.calls = calls;
        // A short run leaves the processor some room to start the replacements.
        this.concurrency = Math.clamp(calls / 2000, 16, 256);
    }

    /** Returns whether every call was answered, and ran exactly once. */
    public boolean run() throws IOException, InterruptedException {
        try (Fleet fleet = Fleet.create()) {
            Hubs hubs = Hubs.start(fleet);
            say("started a cluster of 3 hubs at " + hubs.uri());
            for (int i = 0; i < PROVIDERS; i++) {
                startProvider(fleet, hubs);
            }
            try (HubClient client = HubClient.connect(hubs.uri());
                    Node caller =
                            Node.builder().tcp("127.0.0.1", 0).join(client).start()) {
                for (Member provider : providers) {
                    provider.nextLine();
                }
                Load load = new Load(caller.service(SERVICE), concurrency);
                say("started " + PROVIDERS + " providers, and a caller that keeps " + concurrency + " calls in flight");
                replaceProvider(fleet, hubs, load);
                String killed = killLeader(hubs, client, load);
                replaceProvider(fleet, hubs, load);
                awaitNextStep(load);
                hubs.restart(killed);
                progress(load, "started hub " + killed + " again, and it has caught up");
                replaceProvider(fleet, hubs, load);
                load.awaitSent(calls);
                load.stop();
                for (Member provider : providers) {
                    retire(provider);
                }
                return report(load);
            }
        }
    }

    private Member startProvider(Fleet fleet, Hubs hubs) throws IOException {
        providers.add(fleet.start("provider", List.of(hubs.uri())));
        return providers.getLast();
    }

    private void replaceProvider(Fleet fleet, Hubs hubs, Load load) throws IOException, InterruptedException {
        awaitNextStep(load);
        startProvider(fleet, hubs).nextLine();
        String withdrawal = retire(providers.remove());
        replaced++;
        progress(load, "replaced provider " + replaced + " of " + PROVIDERS + " (" + withdrawal + ")");
    }

    /** Returns the killed hub's name, once another leads. */
    private String killLeader(Hubs hubs, HubClient client, Load load) throws IOException, InterruptedException {
        awaitNextStep(load);
        String leader = hubs.awaitLeader(client);
        hubs.kill(leader);
        progress(load, "killed the leader, hub " + leader + ", with -9");
        progress(load, "hub " + hubs.awaitLeader(client) + " is the new leader");
        return leader;
    }

    /** Spreads the steps evenly over the calls. */
    private void awaitNextStep(Load load) throws InterruptedException {
        steps++;
        load.awaitSent((int) ((long) calls * steps / (STEPS + 1)));
    }

    /** Sends SIGTERM, as a deploy would. Returns how the provider's withdrawal ended. */
    private String retire(Member provider) throws IOException, InterruptedException {
        provider.stop();
        String withdrawal = provider.nextLine();
        records.add(provider.nextLine());
        return withdrawal;
    }

    private boolean report(Load load) {
        int lost = records.missingFrom(load.answered());
        out.println();
        out.println("sent " + load.sent() + ", answered " + load.answered().cardinality() + ", failed " + load.failed()
                + ", run twice " + records.runTwice());
        out.println("the providers' own records show " + records.run() + " calls run"
                + (lost == 0 ? "" : ", and lack " + lost + " that were answered"));
        load.firstFailure().ifPresent(failure -> out.println("the first failure: " + Text.describe(failure)));
        return load.failed() == 0 && records.runTwice() == 0 && lost == 0;
    }

    private void progress(Load load, String event) {
        say(event + ": " + load.sent() + " calls so far, " + load.failed() + " failed");
    }

    private void say(String event) {
        out.printf(Locale.ROOT, "%5.1fs  %s%n", (System.nanoTime() - startNanos) / 1e9, event);
    }
}
