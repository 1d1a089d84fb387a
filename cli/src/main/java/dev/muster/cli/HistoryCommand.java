package dev.muster.cli;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.hub.client.HubClient;
import dev.muster.hub.protocol.HubHistory;
import java.time.Duration;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "history",
        description = "Shows arrivals, departures, withdrawals, checks and operators' actions, the oldest first.",
        footer = "  muster history web --since 1h")
final class HistoryCommand extends OperatorCommand {
    @Parameters(arity = "0..1", paramLabel = "SERVICE", description = "The service's name (default: every service).")
    @Nullable
    String service;

    @Option(names = "--since", paramLabel = "TIME", description = "How far back to go (default: all that the hub has).")
    Duration age = Deadline.FOREVER;

    @Option(names = "--json", description = "Prints the answer of GET /v1/history, the newest first.")
    boolean json;

    @Override
    int run(HubClient hub) {
        HubHistory history =
                service == null ? hub.operator().history(age) : hub.operator().history(service, age);
        if (json) {
            out().println(history.toJson());
        } else if (history.events().isEmpty()) {
            log("the hub has no such history");
        } else {
            Table table = new Table("TIME", "SERVICE", "EVENT", "ABOUT");
            history.events()
                    .reversed()
                    .forEach(event -> table.row(
                            Lines.time(event.time()),
                            event.service().orElse("*"),
                            event.kind().replace('_', ' '),
                            about(event)));
            table.print(out());
        }
        return 0;
    }

    private static String about(HubHistory.Event event) {
        return Stream.of(
                        event.id().map(Lines::word),
                        event.address()
                                .filter(address -> !event.id().equals(Optional.of(address)))
                                .map(address -> "at " + address),
                        event.detail(),
                        event.by()
                                .map(name -> "by " + name
                                        + event.reason().map(why -> ": " + why).orElse("")))
                .flatMap(Optional::stream)
                .collect(Collectors.joining("  "));
    }
}
