package dev.muster.cli;

import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.client.HubClient;
import dev.muster.hub.protocol.ServiceCallers;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "callers",
        description = "Shows who follows a service, and who is away or silent.",
        footer = {"  muster callers web", "  muster callers web --forget checkout-7"})
final class CallersCommand extends OperatorCommand {
    @Parameters(paramLabel = "SERVICE", description = "The service's name.")
    String service = "";

    @Option(names = "--json", description = "Prints the answer of GET /v1/services/SERVICE/callers.")
    boolean json;

    @Option(
            names = "--forget",
            paramLabel = "NAME",
            description = "Stops counting a caller that you know to have ended.")
    @Nullable
    String ended;

    @Mixin
    AuthorOptions author = new AuthorOptions();

    @Override
    int run(HubClient hub) {
        if (ended != null) {
            author.operator(hub).forget(service, ended);
            log("forgot " + Text.quote(ended));
        }
        ServiceCallers callers = hub.operator().callers(service);
        if (json) {
            out().println(callers.toJson());
        } else if (callers.total() == 0) {
            log(service + " has no callers");
        } else {
            Table table = new Table("NAME", "PROTOCOL", "STATE");
            callers.callers()
                    .forEach(caller -> table.row(
                            caller.name(),
                            caller.protocol(),
                            caller.state()
                                    + caller.forgottenIn()
                                            .map(time -> ", forgotten in " + time.toSeconds() + "s")
                                            .orElse("")));
            table.print(out());
        }
        if (callers.total() > callers.callers().size()) {
            log("and " + (callers.total() - callers.callers().size()) + " more");
        }
        return 0;
    }
}
