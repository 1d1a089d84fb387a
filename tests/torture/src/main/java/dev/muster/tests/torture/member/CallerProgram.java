package dev.muster.tests.torture.member;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.muster.discovery.View;
import dev.muster.hub.client.HubClient;
import dev.muster.node.CallException;
import dev.muster.node.Target;
import dev.muster.node.runtime.Node;
import dev.muster.tests.torture.history.Kind;
import dev.muster.tests.torture.history.Services;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/**
 * Follows every service. While it is told to work, it calls the providers through its node and picks from plain Views.
 * Arguments: name, hub URI, door, port.
 */
public final class CallerProgram {
    private static final Duration PERIOD = Duration.ofMillis(20);
    private static final Duration PICK_PERIOD = Duration.ofMillis(40);
    private static final Duration TIMEOUT = Duration.ofSeconds(8);
    private static final Duration GRACE = Duration.ofSeconds(15);

    private final String name;
    private final Console console;
    private final AtomicInteger open = new AtomicInteger();
    private volatile boolean resting = true;
    private boolean exiting;
    private long calls;

    private CallerProgram(String name) {
        this.name = name;
        this.console = new Console(name);
    }

    public static void main(String[] args) throws InterruptedException {
        HubClient hub = HubClient.builder(args[1]).name(args[0]).connect();
        new CallerProgram(args[0]).run(hub, Nodes.behind(args[2], args[3]));
    }

    private void run(HubClient hub, Node.Builder builder) {
        console.on("rest", () -> resting = true);
        console.on("work", () -> resting = false);
        console.inReports("busy", () -> open.get() > 0);
        follow(hub, Services.LEDGER);
        List<View> views = new ArrayList<>(List.of(follow(hub, Services.NODES), follow(hub, Services.HOLDS)));
        views.addAll(Collections.nCopies(8, view(hub, Services.CHURN).follow()));
        Picker picker = new Picker(console, views, new Random(name.hashCode()));
        Node node = builder.discover(hub).start();
        Target providers = node.service(Services.NODES).withTimeout(TIMEOUT);
        ScheduledExecutorService pace = Executors.newSingleThreadScheduledExecutor();
        Runnable closeAll = () -> {
            try (hub;
                    node;
                    picker) {
                pace.close();
            }
        };
        // Every other process of a caller, the first included, exits with its client open and its picks going on.
        boolean closes = name.matches(".*[02468]");
        Runtime.getRuntime().addShutdownHook(new Thread(closes ? closeAll : this::finishCalls));
        var unused = pace.scheduleWithFixedDelay(() -> call(providers), 0, PERIOD.toMillis(), MILLISECONDS);
        unused = pace.scheduleWithFixedDelay(() -> pick(picker), 0, PICK_PERIOD.toMillis(), MILLISECONDS);
        console.tell(Kind.SERVING);
    }

    private void finishCalls() {
        synchronized (this) {
            exiting = true;
        }
        while (open.get() > 0) {
            LockSupport.parkNanos(PERIOD.toNanos());
        }
    }

    private static View.Builder view(HubClient hub, String service) {
        return View.builder(hub, service).grace(GRACE).ttl(ProviderProgram.TTL);
    }

    private View follow(HubClient hub, String service) {
        View view = view(hub, service)
                .onChange(changed -> {
                    if (!service.equals(Services.LEDGER) && changed.status() != View.Status.CLOSED) {
                        console.tell(Kind.VIEW, "service", service, "labels", Services.labels(changed.endpoints()));
                    }
                })
                .follow();
        console.inReports(
                service,
                () -> view.status() == View.Status.CURRENT ? Services.labels(view.endpoints()) : view.status());
        return view;
    }

    private void pick(Picker picker) {
        if (!resting) {
            picker.pick();
        }
    }

    private synchronized void call(Target providers) {
        if (resting || exiting) {
            return;
        }
        String call = name + "/" + ++calls;
        open.incrementAndGet();
        console.tell(Kind.CALL, "call", call);
        var unused = providers.callAsync(Nodes.WORK, call).whenComplete((reply, thrown) -> {
            Throwable failure = thrown instanceof CompletionException ? thrown.getCause() : thrown;
            Object outcome = failure instanceof CallException failed
                    ? failed.outcome()
                    : call.equals(reply) ? "ANSWERED" : "WRONG";
            console.tell(Kind.ANSWER, "call", call, "outcome", outcome, "detail", failure == null ? reply : failure);
            open.decrementAndGet();
        });
    }
}
