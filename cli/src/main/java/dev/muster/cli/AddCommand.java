package dev.muster.cli;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.client.HubClient;
import dev.muster.hub.protocol.Check;
import dev.muster.hub.protocol.ServiceStatus;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "add",
        description = "Lists an endpoint that has no owner and no TTL, such as a database. The hub can check it.",
        customSynopsis = "muster add SERVICE HOST:PORT [OPTIONS]",
        footer = {
            "  muster add db 10.0.0.9:5432 --check tcp",
            "  muster add legacy 10.0.0.8:80 --check http://10.0.0.8/health"
        })
final class AddCommand extends OperatorCommand {
    @Parameters(index = "0", paramLabel = "SERVICE", description = "The service's name.")
    String service = "";

    @Parameters(index = "1", paramLabel = "HOST:PORT", description = "The address that callers dial.")
    String address = "";

    @Mixin
    EndpointOptions details = new EndpointOptions();

    @Option(
            names = "--check",
            paramLabel = "tcp|URL",
            description = "List it only while its port accepts, or a GET on its host answers 2xx.")
    @Nullable
    String target;

    @Option(names = "--check-interval", paramLabel = "TIME", description = "The pause between tries (default 5s).")
    Duration interval = Check.tcp().interval();

    @Option(names = "--check-timeout", paramLabel = "TIME", description = "The longest wait for one try (default 2s).")
    Duration timeout = Check.tcp().timeout();

    @Option(names = "--check-failures", paramLabel = "N", description = "Failures in a row that unlist it (default 3).")
    int failures = Check.tcp().failures();

    @Option(
            names = "--check-successes",
            paramLabel = "N",
            description = "Passes in a row that list it again (default 2).")
    int successes = Check.tcp().successes();

    @Option(names = "--check-insecure", description = "Accept any certificate for that URL.")
    boolean insecure;

    @Mixin
    AuthorOptions author = new AuthorOptions();

    @Override
    int run(HubClient hub) throws InterruptedException {
        Endpoint endpoint = details.at(address);
        if (target != null) {
            author.operator(hub).add(service, endpoint, tuned(Check.of(target)));
        } else if (tuned(Check.tcp()).equals(Check.tcp())) {
            author.operator(hub).add(service, endpoint);
        } else {
            throw new MalformedException("the --check-* options need --check");
        }
        out().println("added " + endpoint + " to " + service);
        advise(() -> awaitFirstResult(hub, endpoint.id())
                .flatMap(ServiceStatus.Entry::unlisted)
                .ifPresent(why -> log("it is not listed: " + Text.escape(why))));
        return 0;
    }

    private Check tuned(Check check) {
        return check.withInterval(interval)
                .withTimeout(timeout)
                .withThresholds(failures, successes)
                .withInsecure(insecure);
    }

    private Optional<ServiceStatus.Entry> awaitFirstResult(HubClient hub, String id) throws InterruptedException {
        Deadline deadline = Deadline.after(timeout.plusSeconds(3));
        while (true) {
            Optional<ServiceStatus.Entry> entry = hub.operator().endpoints(service).endpoints().stream()
                    .filter(each -> each.endpoint().id().equals(id))
                    .findAny();
            if (entry.filter(ServiceStatus.Entry::isUnchecked).isEmpty() || deadline.hasPassed()) {
                return entry;
            }
            Thread.sleep(100);
        }
    }
}
