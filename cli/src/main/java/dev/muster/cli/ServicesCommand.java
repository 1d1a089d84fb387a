package dev.muster.cli;

import dev.muster.discovery.Registry;
import picocli.CommandLine.Command;

@Command(name = "services", description = "Lists the services that have an endpoint.", footer = "  muster services")
final class ServicesCommand extends Subcommand {
    @Override
    public Integer call() {
        try (Registry registry = shared.openRegistry()) {
            registry.services().forEach(out()::println);
            return 0;
        }
    }
}
