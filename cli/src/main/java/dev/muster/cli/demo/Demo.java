package dev.muster.cli.demo;

import dev.muster.discovery.Watcher;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.client.HubClient;
import dev.muster.node.runtime.Node;
import java.io.IOException;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Locale;

/** Starts a hub and its providers, calls them from this process, and replaces each in turn. */
public final class Demo {
    static final String SERVICE = "orders";

    private static final int PROVIDERS = 3;
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    private final PrintWriter out;
    private final int calls;
    private final int concurrency;
    private final long startNanos = System.nanoTime();
    private final List<Member> started = new ArrayList<>();

    public Demo(PrintWriter out, int calls) {
        this.out = out;
        this.calls = calls;
        // A short run leaves the processor some room to start the replacements.
        this.concurrency = Math.clamp(calls / 2000, 16, 256);
    }

    /** Returns whether every call was answered, and ran exactly once. */
    public boolean run() throws IOException, InterruptedException {
        try {
            Member hub = start("hub", "0", "0");
            String[] ports = hub.nextLine().split(" ", 2);
            String uri = "hub://127.0.0.1:" + ports[0];
            say("started a hub at " + uri);
            Deque<Member> providers = new ArrayDeque<>();
            for (int i = 0; i < PROVIDERS; i++) {
                providers.add(start("provider", uri));
            }
            try (HubClient client = HubClient.connect(uri);
                    Node caller =
                            Node.builder().tcp("127.0.0.1", 0).join(client).start()) {
                for (Member provider : providers) {
                    provider.nextLine();
                }
                Load load = new Load(caller.service(SERVICE), concurrency);
                Records records = new Records();
                say("started " + PROVIDERS + " providers, and a caller that keeps " + concurrency + " calls in flight");
                for (int step = 1; step <= PROVIDERS; step++) {
                    awaitShare(load, step);
                    providers.add(start("provider", uri));
                    providers.getLast().nextLine();
                    progress(
                            load,
                            "replaced provider " + step + " of " + PROVIDERS + " ("
                                    + retire(providers.remove(), records) + ")");
                }
                awaitShare(load, PROVIDERS + 1);
                hub.stop();
                progress(load, "stopped the hub; calls go on from the caller's last list");
                start("hub", ports).nextLine();
                awaitReturn(client);
                progress(load, "started a new, empty hub; every provider is back by itself");
                awaitShare(load, PROVIDERS + 2);
                load.stop();
                for (Member provider : providers) {
                    retire(provider, records);
                }
                return report(load, records);
            }
        } finally {
            started.forEach(Member::kill);
        }
    }

    private Member start(String role, String... args) throws IOException {
        started.add(Member.start(role, args));
        return started.getLast();
    }

    /** Spreads the steps evenly over the calls. */
    private void awaitShare(Load load, int step) throws InterruptedException {
        load.awaitSent((int) ((long) calls * step / (PROVIDERS + 2)));
    }

    /** Sends SIGTERM, as a deploy would. Returns how the provider's withdrawal ended. */
    private static String retire(Member provider, Records records) throws IOException, InterruptedException {
        provider.stop();
        String withdrawal = provider.nextLine();
        records.add(provider.nextLine());
        return withdrawal;
    }

    private static void awaitReturn(HubClient client) throws InterruptedException, IOException {
        Deadline deadline = Deadline.after(PATIENCE);
        try (Watcher watcher = client.watch(SERVICE)) {
            while (watcher.next(deadline.remaining())
                    .map(update -> update.endpoints().size() < PROVIDERS)
                    .orElse(true)) {
                if (deadline.hasPassed()) {
                    throw new IOException("the providers did not return to the new hub");
                }
            }
        }
    }

    private boolean report(Load load, Records records) {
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
