package dev.muster.cli;

import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.client.HubClient;
import dev.muster.hub.protocol.HubStatus;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "status",
        description = "Shows a hub's state, withdrawals and recent changes, and fails unless the hub is ready.",
        footer = "  muster status --registry hub://hub.example")
final class StatusCommand extends Subcommand {
    private static final int SHOWN_CHANGES = 20;

    @Option(names = "--json", description = "Prints the answer of GET /v1/status.")
    boolean json;

    @Override
    public Integer call() {
        try (HubClient hub = shared.openHub("only a hub has a status")) {
            HubStatus status = hub.status();
            if (json) {
                out().println(status.toJson());
            } else {
                row("hub", status.hubId());
                row("state", status.isReady() ? "ready" : "not ready");
                row("uptime", status.uptime().toSeconds() + "s");
                row("store", status.store() + ", " + status.continuity());
                row("locking", status.locking().replace('_', ' '));
                row("registrations", status.registrations());
                row("services", status.services());
                row("endpoints", status.endpoints());
                row("watches", status.watches());
                details(status);
            }
            return status.isReady() ? 0 : 1;
        }
    }

    private void details(HubStatus status) {
        section(
                "largest services",
                status.largestServices().entrySet().stream()
                        .map(service -> service.getKey() + "  " + service.getValue()));
        section("withdrawing", status.withdrawals().stream().map(StatusCommand::line));
        section("recent", status.recent().stream().limit(SHOWN_CHANGES).map(StatusCommand::line));
    }

    private static String line(HubStatus.Leaving leaving) {
        int unnamed = leaving.callers() - leaving.waitingFor().size();
        return leaving.service() + "  " + Lines.word(leaving.id()) + "  has waited "
                + leaving.waited().toSeconds() + "s for "
                + leaving.waitingFor().stream().map(Lines::word).collect(Collectors.joining(", "))
                + (unnamed > 0 ? " and " + unnamed + " more" : "");
    }

    private static String line(HubStatus.Change change) {
        return Lines.time(change.time()) + (change.isArrival() ? "  + " : "  - ") + change.service()
                + "  " + change.address()
                + (change.id().equals(change.address()) ? "" : " id=" + Lines.word(change.id())) + "  "
                + change.reason().replace('_', ' ');
    }

    private void section(String title, Stream<String> lines) {
        String body = lines.map(line -> "  " + Text.escape(line) + System.lineSeparator())
                .collect(Collectors.joining());
        if (!body.isEmpty()) {
            out().printf("%n%s%n%s", title, body);
        }
    }

    private void row(String name, Object value) {
        out().printf("%-14s %s%n", name, value);
    }
}
