package dev.muster.cli;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.Registry;
import dev.muster.discovery.RegistryException;
import dev.muster.discovery.Update;
import dev.muster.discovery.View;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.client.HubClient;
import dev.muster.hub.protocol.ServiceStatus;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "resolve",
        description = "Prints a service's endpoints, one a line, the address first.",
        footer = {"  muster resolve greeter", "  muster resolve greeter --wait 10s --json"})
final class ResolveCommand extends Subcommand {
    @Parameters(paramLabel = "SERVICE", description = "The service's name.")
    String service = "";

    @Option(names = "--json", description = "Prints {generation, revision, endpoints}.")
    boolean json;

    @Option(
            names = "--wait",
            paramLabel = "TIME",
            description = "Waits this long for an endpoint, and fails without one.")
    @Nullable
    Duration wait;

    @Option(names = "--all", description = "On a hub, also prints the endpoints that are unlisted, and why.")
    boolean all;

    @Override
    public Integer call() throws InterruptedException {
        if (all) {
            return printAll();
        }
        try (Registry registry = shared.openRegistry()) {
            Update update = wait == null ? registry.resolve(service) : awaitEndpoint(registry, wait);
            if (json) {
                out().println(update.toJson());
            } else if (update.endpoints().isEmpty()) {
                log(service + " has no endpoints");
            } else {
                update.endpoints().forEach(endpoint -> out().println(Lines.of(endpoint)));
            }
            return 0;
        }
    }

    private int printAll() {
        if (wait != null) {
            throw new MalformedException("give --all or --wait, but not both");
        }
        try (HubClient hub = shared.openHub("only a hub has endpoints that are unlisted")) {
            ServiceStatus status = hub.operator().endpoints(service);
            if (json) {
                out().println(status.toJson());
            } else {
                status.endpoints()
                        .forEach(entry -> out().println(entry.unlisted()
                                .map(why -> Lines.of(entry.endpoint()) + "  (" + Text.escape(why) + ")")
                                .orElseGet(() -> Lines.of(entry.endpoint().withWeight(entry.listedWeight())))));
            }
            return 0;
        }
    }

    private Update awaitEndpoint(Registry registry, Duration timeout) throws InterruptedException {
        BlockingQueue<Update> found = new ArrayBlockingQueue<>(1);
        View.Builder following = View.builder(registry, service)
                .onError(failure -> {})
                .onChange(view -> {
                    if (view.status() == View.Status.CURRENT
                            && !view.endpoints().isEmpty()) {
                        found.offer(view.current());
                    }
                });
        try (View view = following.follow()) {
            // A last lookup also tells an empty service from a registry that is down.
            Update update = Optional.ofNullable(found.poll(timeout.toMillis(), MILLISECONDS))
                    .orElseGet(() -> registry.resolve(service));
            if (update.endpoints().isEmpty()) {
                throw new RegistryException(service + " has no endpoints after " + Text.duration(timeout));
            }
            return update;
        }
    }
}
