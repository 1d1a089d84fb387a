package dev.muster.cli;

import dev.muster.discovery.Registry;
import dev.muster.discovery.internal.registry.Rules;
import dev.muster.node.Message;
import dev.muster.node.Operation;
import dev.muster.node.runtime.Node;
import dev.muster.node.runtime.ShutdownPolicy;
import dev.muster.node.runtime.ShutdownReport;
import java.util.concurrent.CompletableFuture;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "echo",
        description =
                "Runs a sample node until stopped: \"echo\" returns its payload, and \"sleep\" waits that many milliseconds.",
        footer = {"  muster echo greeter", "  muster call greeter echo hello"})
final class EchoCommand extends Subcommand {
    @Parameters(paramLabel = "SERVICE", description = "The service to join.")
    String service = "";

    @Option(names = "--port", paramLabel = "N", description = "The TCP port (default: a free one).")
    int port;

    @Mixin
    NodeOptions options = new NodeOptions();

    @Override
    public Integer call() throws InterruptedException {
        Rules.checkService(service);
        CompletableFuture<Boolean> stop = Termination.requested();
        try (Registry registry = shared.openRegistry();
                Node node = options.builder(shared, port).join(registry).start()) {
            node.handle(Operation.bytes("echo"), Message::body);
            node.handle(Operation.text("sleep"), request -> {
                Thread.sleep(Long.parseLong(request.body().strip()));
                return request.body();
            });
            out().println("serving " + service + " as " + node.serve(service).endpoint());
            stop.join();
            ShutdownReport report = node.shutdown(ShutdownPolicy.standard());
            out().println("stopped: " + report);
            return report.abandoned().isEmpty() ? 0 : 1;
        }
    }
}
