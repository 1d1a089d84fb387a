package dev.muster.cli;

import dev.muster.hub.client.HubClient;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
        name = "remove",
        description = "Removes an endpoint that 'muster add' listed, and waits for its callers to let go.",
        footer = "  muster remove db 10.0.0.9:5432")
final class RemoveCommand extends OperatorCommand {
    @Parameters(index = "0", paramLabel = "SERVICE", description = "The service's name.")
    String service = "";

    @Parameters(index = "1", paramLabel = "ID", description = "The endpoint's id, which by default is its address.")
    String id = "";

    @Mixin
    AuthorOptions author = new AuthorOptions();

    @Mixin
    WaitOptions wait = new WaitOptions();

    @Override
    int run(HubClient hub) {
        return wait.report(
                this,
                "removed",
                wait.await(
                        this,
                        hub,
                        Optional.of(service),
                        author.operator(hub),
                        operator -> operator.remove(service, id)));
    }
}
