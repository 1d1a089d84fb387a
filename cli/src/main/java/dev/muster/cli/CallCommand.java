package dev.muster.cli;

import dev.muster.discovery.Registry;
import dev.muster.node.Operation;
import dev.muster.node.runtime.Node;
import java.time.Duration;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "call",
        description = "Calls a handler on one node of a service, and prints the reply.",
        footer = {"  muster call greeter echo hello", "  muster call lobby greet '{\"name\":\"world\"}'"})
final class CallCommand extends Subcommand {
    @Parameters(index = "0", paramLabel = "SERVICE", description = "The service to call.")
    String service = "";

    @Parameters(index = "1", paramLabel = "HANDLER", description = "The handler's name.")
    String handler = "";

    @Parameters(
            index = "2",
            arity = "0..1",
            paramLabel = "PAYLOAD",
            description = "The request, as text (default: empty).")
    String payload = "";

    @Option(names = "--timeout", paramLabel = "TIME", description = "How long to wait for the reply (default 30s).")
    Duration timeout = Duration.ofSeconds(30);

    @Mixin
    NodeOptions options = new NodeOptions();

    @Override
    public Integer call() {
        Operation<String, String> operation = Operation.text(handler);
        try (Registry registry = shared.openRegistry();
                Node node = options.builder(shared, 0).discover(registry).start()) {
            // A registry that is down is found out here, and not at the call's deadline.
            registry.resolve(service);
            out().println(node.service(service).withTimeout(timeout).call(operation, payload));
            return 0;
        }
    }
}
