package dev.muster.cli;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.Registry;
import dev.muster.hub.client.HubClient;
import dev.muster.hub.protocol.HubStatus;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "status",
        description = "Shows a hub's state, and fails unless the hub is ready.",
        footer = "  muster status --registry hub://hub.example")
final class StatusCommand extends Subcommand {
    @Option(names = "--json", description = "Prints the answer of GET /v1/status.")
    boolean json;

    @Override
    public Integer call() {
        try (Registry registry = shared.openRegistry()) {
            if (!(registry instanceof HubClient hub)) {
                throw new MalformedException("only a hub has a status: give a hub:// URI with --registry");
            }
            HubStatus status = hub.status();
            if (json) {
                out().println(status.toJson());
            } else {
                row("hub", status.hubId());
                row("state", status.ready() ? "ready" : "not ready");
                row("uptime", status.uptime().toSeconds() + "s");
                row("store", status.store() + ", " + status.continuity());
                row("locking", status.locking().replace('_', ' '));
                row("registrations", status.registrations());
                row("services", status.services());
                row("watches", status.watches());
            }
            return status.ready() ? 0 : 1;
        }
    }

    private void row(String name, Object value) {
        out().printf("%-14s %s%n", name, value);
    }
}
